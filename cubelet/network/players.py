"""Who is in a shared world, and what they steer."""

from dataclasses import dataclass

from components.character import CharacterController
from components.drone import Drone
from components.physics import Joint, RigidBody
from components.transform import Transform
from components.vehicle import Vehicle
from ecs.world import World
from systems.input import PlayerInput

Controller = CharacterController | Drone | Vehicle
RUNNING: dict[type, tuple[str, ...]] = {
    CharacterController: ("look_pitch", "look_yaw", "is_grounded", "stagger"),
    Drone: ("look_pitch",),
    Vehicle: ("steer_angle", "speed"),
}
"""The fields in which each controller carries its state from one step to the next."""


@dataclass(eq=False)
class Player:
    """Someone in a shared world. `id` is never used again, and `name` is printable text that may repeat.

    `entity` obeys their `input`, and their camera follows it. It is None for a spectator. On the server it
    can be assigned, and it is despawned when they leave. A client knows no input but its own.
    """

    id: int
    name: str
    input: PlayerInput
    entity: int | None = None


@dataclass(frozen=True)
class PlayerJoined:
    """An event, on the server and on the other clients. The player has their entity already."""

    player: Player


@dataclass(frozen=True)
class PlayerLeft:
    """An event, on the server and on the other clients. On the server, their entity is still there."""

    player: Player


def controller_of(world: World, entity: int) -> Controller | None:
    """The component by which an entity obeys a player."""
    parts = world.table.get(entity, {})
    for kind in RUNNING:
        controller: Controller | None = parts.get(kind)
        if controller is not None and controller.control_mode == "auto":
            return controller
    return None


def predictable_controller(world: World, entity: int) -> Controller | None:
    """That of an entity which moves by its input and by what it touches, and nothing else."""
    parts = world.table.get(entity, {})
    body = parts.get(RigidBody)
    is_free = body and body.enabled and body.body_type == "dynamic" and Joint not in parts
    return (
        controller_of(world, entity) if is_free and Transform in parts and not world.parent(entity) else None
    )
