"""Draws the draw list from one view."""

from dataclasses import dataclass, field, replace

from cubelet_core.frame import Frame, Outputs, check_outputs
from cubelet_core.raster.draw_list import DrawList
from cubelet_core.raster.renderer import Renderer, open_renderer
from cubelet_core.raster.settings import RenderSettings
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

    def __call__(self, seen: CameraView, settings: RenderSettings, outputs: Outputs) -> Frame:
        """The frame may have more planes than `outputs`."""
        # Only in the first frame: later on, looking at the sky is no mistake.
        view, may_miss = seen.view, self._first and not seen.is_fitted
        if may_miss:
            outputs = check_outputs((*outputs, "ids"))
        if seen.hidden is not None:
            view = replace(view, hidden=(seen.hidden, *self._world.descendants(seen.hidden)))
        frame = self._renderer.render(self._draws, self._poses.matrices(), view, settings, seen.size, outputs)
        if may_miss and frame.ids.max() < 0 and scene_bounds(self._world):
            self._world.ensure_resource(Warnings).add(
                "the camera sees nothing. It looks along its +Z; give it a lookAt, or use --camera fit"
            )
        self._first = False
        return frame

    def rebuild(self) -> None:
        self._renderer.close()
