"""A moment of a running world, to go back to."""

from collections.abc import Iterable
from weakref import ref

from components.material import Materials
from components.physics import PhysicsSettings
from cubelet_core.errors import InvalidValueError
from ecs.clock import Clock
from ecs.snapshot import EntitySnapshot, Restored, copy_of, overwrite
from ecs.world import World
from scenes.read import SceneExtras
from systems.camera import CameraPoses
from systems.character import WalkCharacters
from systems.input import Input
from systems.interpolation import Interpolation
from systems.physics.simulation import Simulation
from systems.regions import Regions
from systems.sprites import SpriteSystems


class Snapshot:
    """Made by `App.snapshot`, for `App.restore` of the same App, any number of times.

    It can be pickled. The copy belongs to no App, so one in another process can restore it.
    """

    def __init__(self, world: World, resources: Iterable[type]) -> None:
        self._world: ref[World] | None = ref(world)
        world.resource(Simulation).sync()
        self._physics = world.resource(Simulation).state()
        self._engine = world.resource(Simulation).engine_state()
        self._regions = self._engine and world.resource(Regions).save()
        self._characters = world.resource(WalkCharacters).shapes()
        self._particles = world.resource(SpriteSystems).save()
        self._entities = EntitySnapshot(world)
        kinds = (Clock, PhysicsSettings, CameraPoses, *resources)
        self._resources = {kind: copy_of(world.resource(kind)) for kind in kinds}
        self._materials = copy_of(dict(world.resource(Materials)))
        self._scene = world.ensure_resource(SceneExtras)  # a change of scene replaces it whole
        self._input = world.resource(Input).now

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_world": None}

    def restore(self, world: World) -> None:
        if self._world and world is not self._world():
            raise InvalidValueError("this snapshot is of another App; `save` and `App.load` move a world")
        self._entities.restore(world)
        for kind, saved in self._resources.items():
            if not overwrite(world.resource(kind), saved):
                world.set_resource(copy_of(saved))
        materials = world.resource(Materials)
        for name in [name for name in materials if name not in self._materials]:
            del materials[name]
        for name, saved in self._materials.items():
            if not overwrite(materials.get(name), saved):
                materials[name] = copy_of(saved)
        world.set_resource(self._scene)
        world.resource(Input).stop()
        world.resource(Input).now = self._input
        world.resource(Interpolation).stop()
        if world.resource(Simulation).restart(self._physics, self._engine) and self._regions:
            world.resource(Regions).load(self._regions)
        world.resource(WalkCharacters).resume(self._characters)
        world.resource(SpriteSystems).load(self._particles)
        world.events.emit(Restored())
