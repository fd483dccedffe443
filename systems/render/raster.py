"""Draws the draw list from one view."""

from dataclasses import dataclass, field, replace

from cubelet_core.arrays import Floats
from cubelet_core.frame import Frame, Outputs, check_outputs
from cubelet_core.raster.draw_list import DrawList
from cubelet_core.raster.rasterizer import Rasterizer
from cubelet_core.raster.renderer import Renderer, open_renderer
from cubelet_core.raster.settings import RenderSettings
from cubelet_core.raster.view import Previous, View
from cubelet_core.raster.view_queue import ViewQueue
from ecs.schedule import Rebuildable
from ecs.warnings import Warnings
from ecs.world import World
from systems.bounds import scene_bounds
from systems.camera import CameraView
from systems.interpolation import Interpolation


@dataclass(frozen=True)
class ActiveRenderer:
    """A resource."""

    renderer: Renderer = field(default_factory=open_renderer)


class Rasterize(Rebuildable):
    def __init__(self, world: World) -> None:
        self._world, self._renderer = world, world.ensure_resource(ActiveRenderer).renderer
        self._draws, self._poses = (
            world.ensure_resource(DrawList),
            world.ensure_resource(Interpolation, world),
        )
        self._first = True

    @property
    def can_queue(self) -> bool:
        return isinstance(self._renderer, Rasterizer)

    def __call__(
        self, seen: CameraView, settings: RenderSettings, outputs: Outputs, previous: Previous | None
    ) -> Frame:
        """The frame may have more planes than `outputs`."""
        # Only in the first frame: later on, looking at the sky is no mistake.
        may_miss = self._first and not seen.is_fitted
        if may_miss:
            outputs = check_outputs((*outputs, "ids"))
        frame = self._renderer.render(
            self._draws, self._poses.matrices(), self._view(seen), settings, seen.size, outputs, previous
        )
        if may_miss and frame.ids.max() < 0 and scene_bounds(self._world):
            self._world.ensure_resource(Warnings).add(
                "the camera sees nothing. It looks along its +Z; give it a lookAt, or use --camera fit"
            )
        self._first = False
        return frame

    def enqueue(
        self,
        queue: ViewQueue,
        seen: CameraView,
        settings: RenderSettings,
        previous: Previous | None,
        camera_poses: Floats | None = None,
    ) -> View:
        assert isinstance(self._renderer, Rasterizer)
        view = self._view(seen)
        queue.add(self._renderer, self._draws, self._poses.matrices(), view, settings, previous, camera_poses)
        return view

    def rebuild(self) -> None:
        self._renderer.close()

    def _view(self, seen: CameraView) -> View:
        if seen.hidden is None:
            return seen.view
        return replace(seen.view, hidden=(seen.hidden, *self._world.descendants(seen.hidden)))
