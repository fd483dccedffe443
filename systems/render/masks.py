"""Amodal masks: each object is drawn once more, alone, from the view of the last frame."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import product
from numbers import Integral

import numpy as np

from components.geometry import Bounds, Geometry
from components.transform import Transform
from cubelet_core.arrays import Floats
from cubelet_core.errors import InvalidValueError
from cubelet_core.frame import Frame
from cubelet_core.masks import Mask, ObjectMasks, box_around
from cubelet_core.raster.draw_list import DrawList
from cubelet_core.raster.settings import RenderSettings
from cubelet_core.raster.view import View
from cubelet_core.voxel.chunks import chunks_in_size
from ecs.schedule import Rebuildable, Schedule
from ecs.world import World
from systems.interpolation import Interpolation
from systems.render.raster import ActiveRenderer
from systems.render.voxels import MAX_LISTED_WHOLE
from systems.voxels import VoxelModel

Objects = dict[int, list[int]]
"""For each object, the drawn entities that make it up."""

_Tile = tuple[int, int]  # a picture that lies so many widths to the right, and so many heights down
_AROUND = [(across, down) for across, down in product((-1, 0, 1), repeat=2) if across or down]
_MARGIN = 2  # pixels by which a point or a line may reach past its bounds
_UNLIT = RenderSettings()


def group_objects(world: World, entities: Iterable[int] | None) -> Objects:
    """Each drawn entity goes to the nearest of itself and its ancestors that is among the `entities`."""
    items = world.resource(DrawList).items
    drawn: list[int] = np.unique(items["entity"][items["part"] >= 0]).tolist()
    if entities is None:
        return {entity: [entity] for entity in drawn}
    chosen = list(entities) if isinstance(entities, Iterable) else None
    if chosen is None or not all(isinstance(entity, Integral) for entity in chosen):
        raise InvalidValueError(f"entities are a list of ids, not {entities!r:.80}")
    for entity in chosen:
        world.components(entity)  # raises for one that is not there
    wanted, objects = set(chosen), defaultdict(list)
    for entity in drawn:
        if owner := next((each for each in (entity, *world.ancestors(entity)) if each in wanted), None):
            objects[owner].append(entity)
    return dict(sorted(objects.items()))


def draw_masks(world: World, frame: Frame, objects: Objects) -> dict[int, ObjectMasks]:
    """For the objects that lie in the `frame`, hidden or not. It must be the one that was drawn last."""
    if not isinstance(frame.view, View):
        raise InvalidValueError(
            "several cameras share the frame, or two eyes; give one plain camera as the camera"
        )
    return world.resource(Schedule).call(_DrawAlone(world, frame, frame.view), objects)


class _DrawAlone(Rebuildable):
    """The draw list stays as it is. All other entities are shrunk to a point behind the camera."""

    def __init__(self, world: World, frame: Frame, view: View) -> None:
        self._world, self._frame, self._view = world, frame, view
        self._renderer, self._draws = world.resource(ActiveRenderer).renderer, world.resource(DrawList)
        self._draws.sprites = None  # they would show in every silhouette. The next view lists them again
        self._matrices = world.resource(Interpolation).matrices()
        self._away = np.zeros((4, 4))
        self._away[:, 3] = view.world_from_view @ (0, 0, min(view.near, 0) - abs(view.far), 1)
        self._alone = np.tile(self._away, (len(self._matrices), 1, 1))
        # Rows of x, y and w, such that x / w and y / w count pixels from the picture's top left corner.
        lens = frame.intrinsics + np.array([(0, 0, 0.5), (0, 0, 0.5), (0, 0, 0)])
        camera_from_world = view.view_from_world * np.array([[1], [-1], [1]])
        if not view.perspective:
            camera_from_world[2] = (0, 0, 0, 1)
        self._pixel_from_world = lens @ camera_from_world

    def __call__(self, objects: Objects) -> dict[int, ObjectMasks]:
        shown = set(np.unique(self._frame.ids).tolist())
        found = {}
        for entity, members in objects.items():
            reach = self._reach(members)
            if not (reach[1, 1] or shown.intersection(members)):
                continue
            rows = [self._world.get(member, Transform).row for member in members]
            self._alone[rows] = self._matrices[rows]
            tiles = [] if self._is_streamed(members) else [(x, y) for x, y in _AROUND if reach[y + 1, x + 1]]
            if masks := self._masks(members, tiles):
                found[entity] = masks
            self._alone[rows] = self._away
        return found

    def rebuild(self) -> None:
        self._renderer.close()

    def _masks(self, members: list[int], tiles: list[_Tile]) -> ObjectMasks | None:
        ids, (width, height) = self._frame.ids, self._frame.size
        amodal = self._silhouette(0, 0)
        if (box := box_around(amodal)) is None:
            return None
        crop = slice(box[1], box[3]), slice(box[0], box[2])
        boxes, area = [box], np.count_nonzero(amodal[crop])
        for across, down in tiles:
            outside = self._silhouette(across, down)
            if box := box_around(outside, across * width, down * height):
                boxes.append(box)
                area += np.count_nonzero(outside)
        lefts, tops, rights, bottoms = zip(*boxes, strict=True)
        whole = min(lefts), min(tops), max(rights), max(bottoms)
        visible = ids[crop] == members[0] if len(members) == 1 else np.isin(ids[crop], members)
        return ObjectMasks(whole, int(area), (height, width), crop, amodal[crop].copy(), visible)

    def _silhouette(self, across: int, down: int) -> Mask:
        x, y = self._view.shift
        view = replace(self._view, shift=(x - 2 * across, y + 2 * down))
        return (
            self._renderer.render(self._draws, self._alone, view, _UNLIT, self._frame.size, ("ids",)).ids >= 0
        )

    def _reach(self, members: list[int]) -> Mask:
        """(3, 3): whether their boxes may reach into the picture, in the middle, and into those around."""
        bounds = [box for member in members if (box := self._world.try_get(member, Bounds))]
        if not bounds:
            return np.zeros((3, 3), np.bool_)
        ends = np.min([box.min for box in bounds], axis=0), np.max([box.max for box in bounds], axis=0)
        corners = np.array([(*corner, 1) for corner in product(*zip(*ends, strict=True))])
        with np.errstate(all="ignore"):
            x, y, w = self._pixel_from_world @ corners.T
            columns, rows = (
                list(_spans_reached(place, w, side))
                for place, side in zip((x, y), self._frame.size, strict=True)
            )
        return np.outer(rows, columns)

    def _is_streamed(self, members: list[int]) -> bool:
        """Of a large voxel model, what is listed outside the view depends on where the camera has been."""
        models = (self._world.get(member, Geometry).model for member in members)
        return any(
            isinstance(model, VoxelModel) and chunks_in_size(model.box) > MAX_LISTED_WHOLE for model in models
        )


def _spans_reached(place: Floats, w: Floats, side: int) -> Iterator[bool]:
    """A box misses a span if all its corners are outside one of the two planes that bound it."""
    for start in (-side, 0, side):
        yield bool((place >= (start - _MARGIN) * w).any() and (place <= (start + side + _MARGIN) * w).any())
