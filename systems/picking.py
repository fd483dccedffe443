"""What a point of the frame shows. It goes by the last step and by no picture, so it replays."""

import math
from collections.abc import Iterable, Iterator
from numbers import Integral, Real
from typing import NamedTuple

import numpy as np

from components.camera import KEEPS_WHAT_IS_UNDER, Rect
from components.geometry import Appearance, Bounds, Geometry, Pivot, Posed
from components.material import Materials
from components.transform import Transform
from cubelet_core.assets.model import Part
from cubelet_core.errors import InvalidValueError
from cubelet_core.geometry.rays import Ray, box_entries, cast_at_mesh
from cubelet_core.geometry.rotations import compose
from ecs.schedule import Schedule
from ecs.world import World
from systems.animation import Animation
from systems.camera import Cameras, CameraView
from systems.camera.stereo import eye_views
from systems.input import Input
from systems.physics import RayHit
from systems.render.viewports import layered_cameras
from systems.sprites import SpriteSystems
from systems.voxels import VoxelModel, Voxels

Size = tuple[int, int]


class _Sight(NamedTuple):
    seen: CameraView
    ray: Ray
    near: float  # metres along the ray between which the camera draws
    far: float


def pointer_ray(world: World, size: Size, x: float | None, y: float | None) -> Ray:
    """See `App.pointer_ray`."""
    x, y = _point(world, x, y)
    return (next(_sights(world, size, x, y), None) or _sight(world, None, Rect(), size, x, y)).ray


def pick(world: World, size: Size, x: float | None, y: float | None, ignore: Iterable[int]) -> RayHit | None:
    """See `App.pick`."""
    x, y = _point(world, x, y)
    ignored = [int(ignore)] if isinstance(ignore, Integral) else list(ignore)
    for sight in _sights(world, size, x, y):
        roots = filter(world.alive, ignored if sight.seen.hidden is None else [*ignored, sight.seen.hidden])
        with np.errstate(all="ignore"):
            hit = _nearest(
                world, sight, {each for root in roots for each in (root, *world.descendants(root))}
            )
        if hit or sight.seen.camera.clear_flags not in KEEPS_WHAT_IS_UNDER:
            return hit
    return None


def _point(world: World, x: float | None, y: float | None) -> tuple[float, float]:
    if x is None and y is None:
        return world.resource(Input).pointer[:2]
    if not all(isinstance(part, Real) and abs(part) <= 1e6 for part in (x, y)):
        raise InvalidValueError(f"a point of the frame is two fractions of it, not {x!r:.40} and {y!r:.40}")
    return float(x or 0), float(y or 0)


def _sights(world: World, size: Size, x: float, y: float) -> Iterator[_Sight]:
    """For each camera whose viewport holds the point, the topmost first."""
    world.resource(Schedule).settle()
    layers: list[tuple[int | None, Rect]] = [
        (e, camera.viewport_rect) for e, camera in layered_cameras(world)
    ]
    for entity, rect in layers[::-1] or [(None, Rect())]:
        if 0 <= x - rect.x <= rect.width > 0 and 0 <= 1 - y - rect.y <= rect.height > 0:
            yield _sight(world, entity, rect, size, x, y)


def _sight(world: World, camera: int | None, rect: Rect, size: Size, x: float, y: float) -> _Sight:
    width, height = min(rect.width, 1 - rect.x) or 1, min(rect.height, 1 - rect.y) or 1
    area = max(round(size[0] * width), 1), max(round(size[1] * height), 1)
    seen = world.resource(Cameras).view(camera, area, interpolated=False)
    across, upwards = (x - rect.x) / width, (1 - y - rect.y) / height
    # The very middle, where a crosshair and a captured pointer are, is seen from between the eyes.
    if seen.eyes and (across, upwards) != (0.5, 0.5):
        seen, across = _eye_at(seen, across)
    view, matrix = seen.view, seen.view.world_from_view
    right = (2 * across - 1 - view.shift[0]) * view.half_width(seen.aspect)
    up = (2 * upwards - 1 - view.shift[1]) * view.half_height
    origin, way = ((0, 0, 0), (right, up, 1)) if view.perspective else ((right, up, 0), (0, 0, 1))
    length = math.hypot(*way)
    start, direction = matrix[:3] @ (*origin, 1), matrix[:3, :3] @ way / length
    ray = Ray(tuple(start.tolist()), tuple(direction.tolist()))
    return _Sight(seen, ray, view.near * length, view.far * length)


def _eye_at(head: CameraView, across: float) -> tuple[CameraView, float]:
    """The eye whose ids lie at that fraction of the width, and the fraction of its own width."""
    left, right = eye_views(head)
    assert head.eyes
    widths = head.eyes.size[0] / head.size[0]
    if head.eyes.layout == "anaglyph" or across < 0.5:
        return left, across * widths
    return right, 1 - (1 - across) * widths


def _nearest(world: World, sight: _Sight, left_out: set[int]) -> RayHit | None:
    _, ray, near, far = sight
    bounds, nearest = world.columns(Bounds), None
    entries = box_entries(ray, bounds.min, bounds.max, near, far)
    met = np.isfinite(entries) & (bounds.entities >= 0)
    for entry, entity in sorted(zip(entries[met].tolist(), bounds.entities[met].tolist(), strict=True)):
        if entry > far:
            break
        if entity not in left_out and (hit := _cast(world, entity, ray, near, far)):
            nearest, far = hit, hit.distance
    if (billboards := world.resource(SpriteSystems).billboards()) is not None:
        from systems.sprites.picking import cast_at_sprites

        nearest = cast_at_sprites(billboards, sight.seen.view, ray, near, far, left_out) or nearest
    return nearest


def _cast(world: World, entity: int, ray: Ray, near: float, far: float) -> RayHit | None:
    geometry, found = world.get(entity, Geometry), None
    if not geometry.appearance.visible:
        return None
    if isinstance(geometry.model, VoxelModel):
        cell = world.resource(Voxels).raycast(ray.at(near), ray.direction, far - near, entity)
        found = (near + cell.distance, cell.normal) if cell and cell.normal.any() else None
    else:
        world_from_local = world.columns(Transform).world_from_local[world.get(entity, Transform).row]
        world_from_model = world_from_local @ compose(world.get(entity, Pivot).offset)
        for part, double_sided in _parts(world, entity, geometry):
            matrices = world_from_model @ part.model_from_mesh
            if hit := cast_at_mesh(ray, part.mesh, matrices, near, far, double_sided=double_sided):
                found, far = hit, hit[0]
    if found is None:
        return None
    return RayHit(entity, found[0], ray.at(found[0]), tuple((found[1] + 0.0).tolist()))


def _parts(world: World, entity: int, geometry: Geometry) -> Iterator[tuple[Part, bool]]:
    """Those that show, as they are posed now, and whether each is double-sided."""
    animate, rig = world.resource(Animation).system, world.has(entity, Posed) and geometry.model.rig
    if animate and rig:
        posed = zip(
            animate.present_parts(entity), rig.parts, world.get(entity, Posed).appearances, strict=True
        )
        listed = [(part, own.index, look) for part, own, look in posed if look.visible]
    else:
        listed = [(part, index, geometry.appearance) for index, part in enumerate(geometry.model.parts)]
    for part, index, look in listed:
        yield part, _is_double_sided(world, part, index, look)


def _is_double_sided(world: World, part: Part, index: int, look: Appearance) -> bool:
    ids, double_sided = look.part_material_ids, part.surface.double_sided
    if (material_id := (0 <= index < len(ids) and ids[index]) or look.material_id) is not None:
        material = world.resource(Materials).get(material_id)
        double_sided = bool(material and material.double_sided)
    return bool(dict(look.overrides).get("double_sided", double_sided))
