"""Makes a player's view follow their own entity."""

from components.camera import Camera
from components.transform import Transform
from cubelet.network.extent import extent_of
from ecs.world import World
from systems.camera import Cameras
from systems.camera.state import own_mode


def follow(world: World, own: int | None, others: list[int]) -> None:
    """A camera at or under their entity comes first, and else the main one. It can be repeated."""
    mine = _cameras_under(world, own)
    for other in others:
        for entity in _cameras_under(world, other):
            _assign(world.get(entity, Camera), is_main=False)
    if own is None or not world.has(own, Transform):
        return
    if mine:
        chosen = min(mine, key=lambda entity: (not world.get(entity, Camera).is_main, entity))
        for entity, camera in world.query(Camera):
            _assign(camera, is_main=entity == chosen)
        if (camera := world.get(chosen, Camera)).mode in ("first_person", "third_person"):
            _assign(camera, follow_target=own)
        return
    main = world.resource(Cameras).main
    if main is None or any(main in _cameras_under(world, other) for other in others):
        main = world.spawn(Camera(is_main=True), name="Camera")
    camera = world.get(main, Camera)
    had_target = camera.follow_target is not None
    _assign(camera, follow_target=own)
    if camera.mode in ("first_person", "third_person") or (had_target and own_mode(world, camera)):
        return
    size = max(2 * extent_of(world, own), 0.5)
    camera.mode, camera.follow_rotation, camera.look_at = "third_person", True, None
    camera.follow_offset, camera.focus_offset = (0, 0.9 * size, -2.2 * size), (0, 0.35 * size, 0)


def _cameras_under(world: World, root: int | None) -> list[int]:
    family = [root, *world.descendants(root)] if root is not None and world.alive(root) else []
    return [entity for entity in family if world.has(entity, Camera)]


def _assign(camera: Camera, **fields: object) -> None:
    for name, value in fields.items():
        if getattr(camera, name) != value:
            setattr(camera, name, value)
