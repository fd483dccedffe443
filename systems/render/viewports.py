"""Takes a picture: runs the stages of a view once for each camera that shows, and joins their frames."""

from collections.abc import Callable, Hashable, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from components.camera import KEEPS_WHAT_IS_UNDER, Camera, Rect
from components.transform import Transform
from cubelet_core.arrays import Floats
from cubelet_core.errors import InvalidValueError
from cubelet_core.frame import EMPTY_PIXEL, OUTPUTS, Frame, Outputs, check_outputs, frame_of
from cubelet_core.frames import Frames
from cubelet_core.raster.calibration import PosedViews, naming_view
from cubelet_core.raster.frame_memory import FrameMemory
from cubelet_core.raster.settings import RenderSettings
from cubelet_core.raster.stereo import anaglyph, side_by_side
from cubelet_core.raster.view import Previous
from cubelet_core.raster.view_queue import ViewQueue
from cubelet_core.sensors import Projection
from ecs.schedule import Phase, Schedule
from ecs.world import World
from systems.camera import Cameras, CameraView
from systems.camera.state import main_camera
from systems.camera.stereo import eye_views
from systems.render.draws import ListDraws
from systems.render.flow import FlowHistory
from systems.render.lights import GatherLights
from systems.render.raster import Rasterize

_WHOLE = Rect()
_VIEW_PHASES: tuple[Phase, ...] = ("camera", "draws", "raster")  # they hold only users' systems


class Pose(Protocol):
    def __call__(self, seen: CameraView | None, settings: RenderSettings) -> None:
        """Pose the animated models that a view may show; without one, all."""


class Viewports:
    """A resource."""

    def __init__(self, world: World, schedule: Schedule) -> None:
        self.overlay: Callable[[Frame, CameraView], None] | None = None
        """Draws over each view's colours."""
        self.pose: Pose | None = None
        self.main_viewport: tuple[Projection | None, tuple[int, int, int, int]] | None = None
        """The main camera's view, and its left, top, width and height, in the last frame that it shared.

        Of two eyes side by side, it is the left one's.
        """
        self.list_sprites: Callable[[], None] | None = None
        self._world, self._schedule, self._cameras = world, schedule, world.ensure_resource(Cameras, world)
        self._gather_lights, self._list_draws = GatherLights(world), ListDraws(world)
        self._rasterize, self._history = Rasterize(world), world.ensure_resource(FlowHistory, world)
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
        place: int | None = None,
    ) -> Frame:
        """With a `camera`, `intrinsics` or a pose, one camera alone fills the frame.

        `place` tells the views of one camera apart, for flow.
        """
        self._begin(dt, outputs)
        if self._layers and camera is None and intrinsics is None and world_from_camera is None:
            return self._draw_layers(size, dt, outputs)
        seen = self._schedule.call(self._cameras.view, camera, size, intrinsics, world_from_camera)
        frame = _only(self._draw(seen, dt, outputs, place), outputs)
        if seen.eyes:
            self._note_main_viewport(seen, frame, 0, 0)
        return frame

    def render_eyes(self, size: tuple[int, int], camera: int | None, outputs: Outputs) -> Frames:
        """The two pictures that a stereo camera would join into one of this size."""
        self._begin(0.0, outputs)
        head = self._schedule.call(self._cameras.view, camera, size)
        if head.eyes is None:
            raise InvalidValueError("the camera has one eye; give it a Stereo, or assign one to app.stereo")
        return self._draw_eyes(head, 0.0, outputs, None)

    def enqueue(self, queue: ViewQueue) -> Projection | None:
        """As `render` with no arguments. Gives the view, unless several cameras share the frame."""
        self._begin(0.0, queue.outputs)
        if self._layers:
            queue.add_drawn(self._draw_layers(queue.size, 0.0, queue.outputs))
            return None
        return self._enqueue(queue, self._schedule.call(self._cameras.view, None, queue.size))

    def enqueue_many(
        self,
        queue: ViewQueue,
        cameras: Sequence[int | None],
        intrinsics: Sequence[ArrayLike | None],
        poses: Floats | None,
        count: int,
    ) -> Sequence[Projection | None]:
        """`cameras` and `intrinsics` have one for each view, or one for all. Gives the views."""
        call, outputs = self._schedule.call, queue.outputs
        self._begin(0.0, outputs)

        def view(index: int) -> CameraView:
            camera, lens = cameras[index % len(cameras)], intrinsics[index % len(intrinsics)]
            with naming_view(index):
                return call(
                    self._cameras.view, camera, queue.size, lens, None if poses is None else poses[index]
                )

        has_one_lens = len(cameras) == len(intrinsics) == 1
        if (
            count
            and poses is not None
            and has_one_lens
            and "flow" not in outputs
            and self._can_queue(outputs)
        ):
            seen = view(0)
            settings = self._prepare(seen, outputs)
            has_shadows = "color" in outputs and any(light.shadow_size for light in settings.lights)
            # Without any of these, the kernels can go from pose to pose.
            if not (has_shadows or self._list_draws.follows_view or seen.eyes):
                views = PosedViews(seen.view, poses)
                if self.pose:
                    call(self.pose, None, settings)
                call(self._rasterize.enqueue, queue, seen, settings, None, views.matrices())
                return views
        seens = [view(index) for index in range(count)]  # a faulty one is refused before any is drawn
        return [self._enqueue(queue, seen, index) for index, seen in enumerate(seens)]

    def _begin(self, dt: float, outputs: Outputs) -> None:
        self._schedule.run(("frame",), dt)
        self._schedule.catch_up()
        self._schedule.settle(dt)
        if self._changed:
            self._changed.peek()
            self._layers = layered_cameras(self._world)
            self._changed.clear()
        if "flow" in outputs:
            self._history.begin()

    def _can_queue(self, outputs: Outputs) -> bool:
        """Overlays and users' systems expect each view to be drawn before the next begins."""
        has_overlay = self.overlay is not None and "color" in outputs
        return self._rasterize.can_queue and not has_overlay and not self._schedule.has_systems(_VIEW_PHASES)

    def _enqueue(
        self, queue: ViewQueue, seen: CameraView, place: Hashable = None, dt: float = 0.0
    ) -> Projection | None:
        if seen.eyes or not self._can_queue(queue.outputs):
            queue.add_drawn(frame := self._draw(seen, dt, queue.outputs, place))
            return frame.view
        settings = self._prepare(seen, queue.outputs)
        previous = self._previous(seen, queue.outputs, place)
        return self._schedule.call(self._rasterize.enqueue, queue, seen, settings, previous)

    def _draw_layers(self, size: tuple[int, int], dt: float, outputs: Outputs) -> Frame:
        whole = frame_of(
            {name: np.full((*size[::-1], *EMPTY_PIXEL[name].shape), EMPTY_PIXEL[name]) for name in outputs}
        )
        main, self.main_viewport = main_camera(self._world), None
        for entity, layer in self._layers:
            rows, columns = _area(layer.viewport_rect, size)
            if rows.stop > rows.start and columns.stop > columns.start:
                see_through = layer.clear_flags in KEEPS_WHAT_IS_UNDER
                needed = check_outputs((*outputs, "ids")) if see_through else outputs
                area = (columns.stop - columns.start, rows.stop - rows.start)
                part = self._draw(seen := self._schedule.call(self._cameras.view, entity, area), dt, needed)
                if entity == main:
                    self._note_main_viewport(seen, part, columns.start, rows.start)
                shows = part.ids >= 0 if see_through else ...
                for name in outputs:
                    getattr(whole, name)[rows, columns][shows] = getattr(part, name)[shows]
        return whole

    def _note_main_viewport(self, seen: CameraView, drawn: Frame, left: int, top: int) -> None:
        self.main_viewport = drawn.view or eye_views(seen)[0].view, (left, top, *seen.size)

    def _draw_eyes(self, head: CameraView, dt: float, outputs: Outputs, place: Hashable) -> Frames:
        queue = ViewQueue(self._world.ensure_resource(FrameMemory), 2, head.size, outputs, None)
        views = [self._enqueue(queue, eye, (place, side), dt) for side, eye in enumerate(eye_views(head))]
        return queue.finish(views)

    def _draw(self, seen: CameraView, dt: float, outputs: Outputs, place: Hashable = None) -> Frame:
        if seen.eyes:
            eyes = self._draw_eyes(seen, dt, outputs, place)
            return anaglyph(eyes) if seen.eyes.layout == "anaglyph" else side_by_side(eyes, seen.eyes.size[0])
        run, call = self._schedule.run, self._schedule.call
        run(_VIEW_PHASES[:2], dt)
        settings = self._prepare(seen, outputs)
        overlay = self.overlay if "color" in outputs else None
        needed = check_outputs((*outputs, "depth")) if overlay else outputs
        frame = call(self._rasterize, seen, settings, needed, self._previous(seen, outputs, place))
        if overlay:
            call(overlay, frame, seen)
        run(_VIEW_PHASES[2:], dt)
        return frame

    def _prepare(self, seen: CameraView, outputs: Outputs) -> RenderSettings:
        call = self._schedule.call
        settings = call(self._gather_lights, seen)
        call(self._list_draws, seen, settings)
        if self.list_sprites:
            call(self.list_sprites)
        if self.pose:
            if "flow" in outputs:  # it will need the poses of what comes into view later
                call(self.pose, None, settings)
            call(self.pose, seen, settings)
        return settings

    def _previous(self, seen: CameraView, outputs: Outputs, place: Hashable) -> Previous | None:
        return self._history.previous(seen.entity, place, seen.view) if "flow" in outputs else None


def _only(frame: Frame, outputs: Outputs) -> Frame:
    if frame.outputs == outputs:
        return frame
    return frame_of({name: getattr(frame, name) for name in outputs}, frame.view)


def layered_cameras(world: World) -> list[tuple[int, Camera]]:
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
