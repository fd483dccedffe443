"""Gathers the views of one world or many, and has the kernels draw them in one call."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from cubelet_core.arrays import Floats, Floats32
from cubelet_core.errors import LimitError
from cubelet_core.frame import Frame, Planes
from cubelet_core.frames import Frames, Out, wanted_planes
from cubelet_core.raster.draw_list import DrawList
from cubelet_core.raster.frame_memory import FrameMemory
from cubelet_core.raster.rasterizer import Rasterizer, out_of_memory
from cubelet_core.raster.settings import RenderSettings
from cubelet_core.raster.view import Previous, View
from cubelet_core.sensors import Projection


class ViewQueue:
    """Each view takes the next place in the stacked `planes`. The threads are those of the first renderer.

    A world's waiting views are drawn early when its draw list, poses or shadow maps change, so that it never
    has many copies of those.
    """

    def __init__(
        self,
        memory: FrameMemory,
        count: int,
        size: tuple[int, int],
        outputs: Iterable[str] | None,
        out: Out | None,
    ) -> None:
        shape = (count, size[1], size[0])
        self.size, (self.outputs, given) = size, wanted_planes(outputs, out, shape)
        try:
            planes = given | memory.planes(tuple(name for name in self.outputs if name not in given), shape)
        except MemoryError:
            raise LimitError(
                f"there is not enough memory for {count:,} frames of {size[0]}x{size[1]}"
            ) from None
        self.planes: Planes = {name: planes[name] for name in self.outputs}
        self._out, self._count, self._next = out, count, 0
        self._views: list[Any] = []
        self._places: list[int] = []
        self._waiting: dict[Rasterizer, tuple[int, Floats32]] = {}  # the draw list's version, and its poses
        self._first: Rasterizer | None = None

    def add(
        self,
        rasterizer: Rasterizer,
        draws: DrawList,
        world_from_rows: Floats,
        view: View,
        settings: RenderSettings,
        previous: Previous | None = None,
        camera_poses: Floats | None = None,
    ) -> None:
        """With (N, 3, 4) `camera_poses`, the view's lens from each. No light may then cast shadows."""
        first = self._first = self._first or rasterizer

        def pool() -> Any:
            if rasterizer in self._waiting:
                self._draw_waiting()
            return first.pool()

        version, poses = self._waiting.get(rasterizer) or (None, draws.poses)
        if version != draws.version or (len(draws.poses) and not np.array_equal(poses, draws.poses)):
            if version is not None:
                self._draw_waiting()
            poses = draws.poses.copy()
        try:
            camera = rasterizer.compile_view(draws, world_from_rows, poses, view, self.size, previous)
            if "color" in self.planes:
                rasterizer.light(camera, view, settings, self.size, pool)
        except MemoryError:
            raise out_of_memory(self.size) from None
        if camera_poses is not None:
            camera.set_poses(camera_poses)
        self._waiting[rasterizer] = draws.version, poses
        self._views.append(camera)
        self._places.append(self._next)
        self._next += camera.pose_count

    def add_drawn(self, frame: Frame) -> None:
        for name, plane in self.planes.items():
            plane[self._next] = getattr(frame, name)
        self._next += 1

    def finish(self, views: Sequence[Projection | None]) -> Frames:
        self._draw_waiting()
        if isinstance(self._out, Frames):  # its arrays now show these
            self._out.views = views
        return Frames(self.planes, views)

    def _draw_waiting(self) -> None:
        views, places = self._views, self._places
        self._views, self._places, self._waiting = [], [], {}
        if self._first and views:
            try:
                self._first.pool().draw(views, places, self._count, self.planes)
            except MemoryError:
                raise out_of_memory(self.size) from None
