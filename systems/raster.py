"""Draws the draw list from the camera's view, and leaves the `Frame` as a resource."""

from dataclasses import dataclass, field

from cubelet_core.frame import Frame
from cubelet_core.raster.draw_list import DrawList
from cubelet_core.raster.renderer import Renderer, open_renderer
from cubelet_core.raster.setting import Setting
from ecs.schedule import Schedule
from ecs.warnings import Warnings
from ecs.world import World
from systems.bounds import scene_bounds
from systems.camera import Viewpoint
from systems.interpolation import Poses


@dataclass(frozen=True)
class Drawing:
    """A resource: the renderer in use."""

    renderer: Renderer = field(default_factory=open_renderer)


class Rasterize:
    def __init__(self, world: World) -> None:
        self._renderer, self._draws = world.ensure_resource(Drawing).renderer, world.ensure_resource(DrawList)
        self._viewpoint, self._poses = world.ensure_resource(Viewpoint), world.ensure_resource(Poses, world)
        self._first = True

    def __call__(self, world: World, dt: float) -> None:
        view, size = self._viewpoint.view, self._viewpoint.size
        world.remove_resource(Frame)  # so that its memory can serve this one
        frame = self._renderer.render(
            self._draws, self._poses.matrices(), view, world.resource(Setting), size
        )
        world.set_resource(frame)
        # Only in the first frame: later on, looking at the sky is no mistake.
        if self._first and frame.ids.max() < 0 and not self._viewpoint.fitted and scene_bounds(world):
            world.ensure_resource(Warnings).add(
                "the camera sees nothing. It looks along its +Z; give it a lookAt, or use --camera fit"
            )
        self._first = False


def install(world: World, schedule: Schedule) -> None:
    schedule.add(Rasterize(world), "raster")
