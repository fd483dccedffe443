"""The interface as one display shows it: what to draw, and what is under the pointer."""

from typing import NamedTuple

import numpy as np

from components.transform import Transform
from components.ui import UiButton, UiPanel
from cubelet_core.display.elements import Canvas, Element
from cubelet_core.frame import Frame
from cubelet_core.sensors import Projection, intrinsics, world_from_camera
from ecs.world import World
from systems.interface.assets import UiAssets
from systems.interface.layout import Layout, Pair, Placed, Rect
from systems.interface.shapes import Highlight, elements_of
from systems.interface.tree import Tree
from systems.interpolation import Interpolation
from systems.render.viewports import Viewports

_NEAREST = 1e-3  # metres ahead of the camera


class Viewport(NamedTuple):
    """The view through which followers are seen, and its pixels in the frame."""

    view: Projection
    area: Rect


def viewport_of(world: World, frame: Frame) -> Viewport | None:
    """Of a frame that was just drawn. Where cameras share it, the main one counts."""
    view, area = frame.view, (0, 0, *frame.size)
    if view is None and (main := world.resource(Viewports).main_viewport):
        view, area = main
    return None if view is None else Viewport(view, Rect(*area))


class _Drawn(NamedTuple):
    placed: list[Placed]
    highlight: Highlight
    elements: list[Element]


class Screen:
    def __init__(self, world: World, canvas: Canvas, frame_size: Pair, assets: UiAssets) -> None:
        self.canvas, self.frame_size = canvas, frame_size
        self._world, self._layout = world, Layout(canvas, frame_size[0] / frame_size[1], assets)
        self._trees: list[Tree] = []
        self._highlight = Highlight()
        self._drawn: dict[Tree, _Drawn] = {}
        self._followers: list[Tree] = []
        self._shown: list[tuple[Tree, int, int]] = []  # from the bottom up, each with where its (0, 0) is
        self._elements: list[Element] = []

    def update(self, trees: list[Tree], highlight: Highlight, view: Viewport | None) -> list[Element]:
        """It is the same list for as long as nothing changes. Without a `view`, followers are left out."""
        is_new = trees is not self._trees or highlight != self._highlight
        if is_new:
            self._drawn = {tree: self._draw(tree, highlight) for tree in trees}
            self._followers = [tree for tree in trees if tree.root.settings.world_offset is not None]
        if is_new or self._followers:
            shown = self._stacked(trees, view)
            if is_new or shown != self._shown:
                self._elements = [
                    (left + x, top + y, shape)
                    for tree, x, y in shown
                    for left, top, shape in self._drawn[tree].elements
                ]
            self._shown, self._trees, self._highlight = shown, trees, highlight
        return self._elements

    def box(self, entity: int) -> Rect | None:
        for tree, x, y in self._shown:
            for node, (left, top, width, height), _, _ in self._drawn[tree].placed:
                if node.entity == entity:
                    return Rect(left + x, top + y, width, height)
        return None

    def node_at(self, x: float, y: float) -> int | None:
        """The topmost button or panel at these fractions of the frame. A button beats a panel within it."""
        if not (0 <= x < 1 and 0 <= y < 1):
            return None
        x, y = x * self.canvas.size[0], y * self.canvas.size[1]
        for tree, across, down in reversed(self._shown):
            under = [
                node
                for node, (left, top, width, height), _, _ in self._drawn[tree].placed
                if 0 <= x - across - left < width and 0 <= y - down - top < height
            ]
            for kind in (UiButton, UiPanel):
                if found := [node.entity for node in under if kind in node.components]:
                    return found[-1]
        return None

    def _draw(self, tree: Tree, highlight: Highlight) -> _Drawn:
        known = self._drawn.get(tree)
        highlight = highlight if highlight.button in tree.buttons else Highlight()
        if known and known.highlight == highlight:
            return known
        placed = known.placed if known else self._layout.place(tree.root)
        return _Drawn(placed, highlight, elements_of(placed, self._layout, highlight))

    def _stacked(self, trees: list[Tree], view: Viewport | None) -> list[tuple[Tree, int, int]]:
        """Of followers with one `order`, the nearer are on top."""
        shown = [(tree, 0, 0) for tree in trees if tree.root.settings.world_offset is None]
        if self._followers and view:
            shown = sorted(self._projected(view) + shown, key=lambda each: each[0].rank[:3])
        return shown

    def _projected(self, viewport: Viewport) -> list[tuple[Tree, int, int]]:
        """The followers that may be in sight, the farthest first."""
        rows = [self._row(tree.root.entity) for tree in self._followers]
        points = np.array([tree.root.settings.world_offset for tree in self._followers], np.float64)
        placed = [index for index, row in enumerate(rows) if row is not None]
        matrices = self._world.resource(Interpolation).matrices()
        view, size = viewport.view, viewport.area[2:]
        pose, lens = world_from_camera(view), intrinsics(view, size)
        # From the middle; none may lie in a neighbour's viewport.
        reach = 1 if size == self.frame_size else 0.5
        with np.errstate(all="ignore"):
            points[placed] += matrices[[row for row in rows if row is not None], :3, 3]
            points = (points - pose[:3, 3]) @ pose[:3, :3]
            flat = points[:, :2] / points[:, 2:] if view.perspective else points[:, :2]
            fractions = (flat * lens.diagonal()[:2] + lens[:2, 2] + 0.5) / size
            seen = ((points[:, 2] > _NEAREST) & (np.abs(fractions - 0.5) < reach).all(axis=1)).nonzero()[0]
        seen = seen[np.argsort(-points[seen, 2], kind="stable")]
        in_frame = (fractions[seen] * size + viewport.area[:2]) / self.frame_size
        dots = np.rint(in_frame * self.canvas.size).astype(int).tolist()
        return [(self._followers[index], x, y) for index, (x, y) in zip(seen.tolist(), dots, strict=True)]

    def _row(self, entity: int | None) -> int | None:
        """Of the nearest Transform upwards."""
        while entity is not None:
            if transform := self._world.try_get(entity, Transform):
                return transform.row
            entity = self._world.parent(entity)
        return None
