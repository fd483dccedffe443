"""The components that a scene can hold. A new built-in component needs one line here."""

from collections.abc import Iterable
from functools import cache

from components.animation import Animator, ImportFromModel, ModelNode
from components.camera import Camera
from components.character import CharacterController
from components.drone import Drone
from components.fields import Fabric
from components.light import Light
from components.material import Material
from components.meshes import LOD, GeometryAsset, Instanced, MeshRenderer, Terrain
from components.navigation import NavigationAgent
from components.physics import Collider, Joint, RigidBody
from components.sound import Sound
from components.sprites import Billboard, ParticleEmitter
from components.transform import Transform
from components.tween import Tween
from components.ui import (
    UI_COMPONENTS,
)
from components.vehicle import Vehicle, Wheel
from components.voxels import CubeObject
from cubelet_core.errors import InvalidValueError
from scenes.fields import fields_of, folded

BUILT_IN: tuple[type, ...] = (
    Transform,
    MeshRenderer,
    GeometryAsset,
    Instanced,
    Terrain,
    LOD,
    Animator,
    ModelNode,
    ImportFromModel,
    CubeObject,
    Fabric,
    Camera,
    Light,
    RigidBody,
    Collider,
    Joint,
    Drone,
    CharacterController,
    Vehicle,
    Wheel,
    Billboard,
    ParticleEmitter,
    Tween,
    Sound,
    *UI_COMPONENTS,
    NavigationAgent,
)


# Version 0.1.0 took these names for a game's own, or kept them unread. So a game's class of such a name
# still wins, and a value that does not fit one of these only warns.
NEWER_COMPONENTS = frozenset(
    {Animator, ModelNode, ImportFromModel, Vehicle, Wheel, Sound, NavigationAgent, *UI_COMPONENTS}
)
NEWER_COMPONENTS |= {Billboard, ParticleEmitter, Tween}
_FIRST_NEWER_FIELDS: dict[type, str] = {
    Camera: "hideTarget",
    CharacterController: "acceleration",
    Joint: "motorTarget",
    Light: "followRotation",
    Material: "transmission",
    MeshRenderer: "up",
}


@cache
def newer_fields(kind: type) -> frozenset[str]:
    """The same for the keys of an older component. New fields come after all others."""
    keys = list(fields_of(kind))
    return frozenset(keys[keys.index(first) :] if (first := _FIRST_NEWER_FIELDS.get(kind)) in keys else ())


class Catalog:
    """A resource: the component classes of one world's scenes. Each is written under its class's name."""

    def __init__(self, own: Iterable[type] = ()) -> None:
        self.kinds = {kind.__name__: kind for kind in BUILT_IN}
        self._by_spelling = {folded(name): kind for name, kind in self.kinds.items()} | {
            "meshcollider": Collider
        }
        for kind in own:
            self.register(kind)

    def register(self, kind: type) -> None:
        if not isinstance(kind, type):
            raise InvalidValueError(f"a scene component is registered as a class, not as {kind!r}")
        fields_of(kind)
        if (older := self._by_spelling.get(folded(kind.__name__))) in NEWER_COMPONENTS:
            del self._by_spelling[folded(kind.__name__)], self.kinds[older.__name__]
        if self._by_spelling.setdefault(folded(kind.__name__), kind) is not kind:
            raise InvalidValueError(f"another component is already called {kind.__name__}")
        self.kinds[kind.__name__] = kind

    def find(self, name: str) -> type | None:
        return self.kinds.get(name) or self._by_spelling.get(folded(name))
