"""Takes a picture: runs the stages of a view once for each camera that shows, and joins their frames."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from components.camera import KEEPS_WHAT_IS_UNDER, Camera, Rect
from components.transform import Transform
from cubelet_core.arrays import Array
from cubelet_core.frame import OUTPUTS, Frame, Outputs, check_outputs, frame_of
from cubelet_core.raster.settings import RenderSettings
from ecs.schedule import Schedule
from ecs.world import World
from systems.camera import Cameras, CameraView
from systems.camera.state import main_camera
from systems.render.draws import ListDraws
from systems.render.lights import GatherLights
from systems.render.raster import Rasterize

_WHOLE = Rect()
_NOTHING: dict[str, Array] = {  # a pixel that no camera draws
    "color": np.array((0, 0, 0, 255), np.uint8),
    "depth": np.array(np.inf, np.float32),
    "ids": np.array(-1, np.int32),
}


class Viewports:
    """A resource."""

    def __init__(self, world: World, schedule: Schedule) -> None:
        self.overlay: Callable[[Frame, CameraView], None] | None = None
        """Draws over each view's colours."""
        self.pose: Callable[[CameraView, RenderSettings], None] | None = None
        """Poses the animated models that a view may show."""
        self._world, self._schedule, self._cameras = world, schedule, world.ensure_resource(Cameras, world)
        self._gather_lights, self._list_draws = GatherLights(world), ListDraws(world)
        self._rasterize = Rasterize(world)
        self._changed = world.track(Camera, Transform, among=(Camera,))
        self._layers: list[tuple[int, Camera]] = []  # lowest first; empty if the main camera is all there is

    def render(
        self,
        size: tuple[int, int],
        dt: float,
        camera: int | None = None,
        outputs: Outputs = OUTPUTS,
        intrinsics: ArrayLike | None = None,
        world_from_camera: ArrayLike | None = None,
    ) -> Frame:
        """With a `camera`, `intrinsics` or a pose, one camera alone fills the frame."""
        self._schedule.run(("frame",), dt)
        self._schedule.settle(dt)
        if self._changed:
            self._changed.peek()
            self._layers = _layers(self._world)
            self._changed.clear()
        if not self._layers or any(given is not None for given in (camera, intrinsics, world_from_camera)):
            seen = self._schedule.call(self._cameras.view, camera, size, intrinsics, world_from_camera)
            return _only(self._draw(seen, dt, outputs), outputs)

        whole = frame_of(
            {name: np.full((*size[::-1], *_NOTHING[name].shape), _NOTHING[name]) for name in outputs}
        )
        for entity, layer in self._layers:
            rows, columns = _area(layer.viewport_rect, size)
            if rows.stop > rows.start and columns.stop > columns.start:
                see_through = layer.clear_flags in KEEPS_WHAT_IS_UNDER
                needed = check_outputs((*outputs, "ids")) if see_through else outputs
                area = (columns.stop - columns.start, rows.stop - rows.start)
                part = self._draw(self._schedule.call(self._cameras.view, entity, area), dt, needed)
                shows = part.ids >= 0 if see_through else ...
                for name in outputs:
                    getattr(whole, name)[rows, columns][shows] = getattr(part, name)[shows]
        return whole

    def _draw(self, seen: CameraView, dt: float, outputs: Outputs) -> Frame:
        """The three phases here hold only users' systems."""
        run, call = self._schedule.run, self._schedule.call
        run(("camera", "draws"), dt)
        settings = call(self._gather_lights, seen)
        call(self._list_draws, seen, settings)
        if self.pose:
            call(self.pose, seen, settings)
        overlay = self.overlay if "color" in outputs else None
        frame = call(
            self._rasterize, seen, settings, check_outputs((*outputs, "depth")) if overlay else outputs
        )
        if overlay:
            call(overlay, frame, seen)
        run(("raster",), dt)
        return frame


def _only(frame: Frame, outputs: Outputs) -> Frame:
    if frame.outputs == outputs:
        return frame
    return frame_of({name: getattr(frame, name) for name in outputs}, frame.view)


def _layers(world: World) -> list[tuple[int, Camera]]:
    """The main camera and those with a viewport of their own. Other cameras draw only when asked for."""
    main = main_camera(world)
    cameras = [(entity, camera) for entity, camera, _ in world.query(Camera, Transform)]
    if all(camera.viewport_rect == _WHOLE for _, camera in cameras):
        return []
    shown = [
        (entity, camera) for entity, camera in cameras if entity == main or camera.viewport_rect != _WHOLE
    ]
    return sorted(shown, key=lambda pair: (pair[1].depth, pair[0] != main))


def _area(rect: Rect, size: tuple[int, int]) -> tuple[slice, slice]:
    """Rows and columns. Edges are rounded one by one, so that neighbours meet without a gap."""
    width, height = size
    left, right = (round(min(edge, 1) * width) for edge in (rect.x, rect.x + rect.width))
    top, bottom = (height - round(min(edge, 1) * height) for edge in (rect.y + rect.height, rect.y))
    return slice(top, bottom), slice(left, right)
