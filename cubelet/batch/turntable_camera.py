"""A camera that goes round what the main camera looks at."""

from typing import Self

import numpy as np
from msgspec import structs

from components.camera import Rect, Stereo
from components.transform import Transform
from cubelet.app import App
from cubelet_core import sensors
from cubelet_core.arrays import Floats
from cubelet_core.frame import OUTPUTS, Frame, Outputs
from cubelet_core.geometry.aabb import Aabb
from cubelet_core.geometry.rotations import matrix_from_quat, quat_from_axis_angle, quat_from_matrix
from cubelet_core.raster.view import View
from systems.bounds import scene_bounds
from systems.camera import Cameras
from systems.camera.views import framing
from systems.render.viewports import Viewports

_MARGIN = 1.04
_ANGLES = np.arange(0, 360, 3)  # degrees; the margin covers what lies between them


class TurntableCamera:
    """Starts where the main camera is, with its lens, sky and fog. It leaves the world when it is closed.

    A camera that frames everything steps back until that holds from every side, so that all views are
    from one distance.
    """

    def __init__(self, app: App) -> None:
        self._app, world = app, app.world
        cameras = world.resource(Cameras)
        first = app.render(camera=cameras.main)
        seen = cameras.view(None, app.size)
        view, bounds = seen.view, scene_bounds(world)
        self._center = _middle_of(first, view) if seen.focus is None else seen.focus
        self._view = view = _from_any_side(view, bounds, seen.size) if seen.is_fitted and bounds else view
        if stereo := app.stereo or seen.camera.stereo:  # the head's pose is already in the view
            to_center = float(np.linalg.norm(self._center - view.position)) or None
            stereo = Stereo(stereo.layout, stereo.eye_distance, stereo.convergence or to_center)
        camera = structs.replace(
            seen.camera,
            is_main=False,
            mode=None,
            look_at=None,
            follow_target=None,
            viewport_rect=Rect(),
            near=view.near,
            far=view.far,
            orthographic_size=view.half_height,
            intrinsics=seen.camera.intrinsics and sensors.intrinsics(view, seen.size).tolist(),
            image_size=None,
            world_from_camera=None,
            stereo=stereo,
        )
        self._entity = world.spawn(camera)
        self._overrides = app.camera_mode, app.stereo
        if cameras.main == self._entity:  # in a world without cameras, the overrides would change ours
            app.camera_mode = app.stereo = None

    def render(self, degrees: float, outputs: Outputs = OUTPUTS, view: int | None = None) -> Frame:
        """From so far round the vertical: anticlockwise, seen from above.

        With the number of a `view`, flow is measured from the last frame of that number.
        """
        turn, place = _turn(self._view, degrees), self._app.world.get(self._entity, Transform)
        place.position = self._center + turn @ (self._view.position - self._center)
        place.rotation = quat_from_matrix(turn @ self._view.rotation)
        if view is None:
            return self._app.render(None, self._entity, outputs)
        return self._app.world.resource(Viewports).render(
            self._app.size, 0.0, self._entity, outputs, place=view
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._app.world.despawn(self._entity)
        self._app.camera_mode, self._app.stereo = self._overrides


def _turn(view: View, degrees: float | Floats) -> Floats:
    return matrix_from_quat(quat_from_axis_angle(view.up, degrees))


def _middle_of(frame: Frame, view: View) -> Floats:
    """For a camera that names no point: straight ahead, at the median depth of what it sees."""
    depths = frame.depth[frame.ids >= 0]
    ahead: Floats = view.rotation[:, 2] * (float(np.median(depths)) if len(depths) else 0)
    return view.position + ahead


def _from_any_side(view: View, bounds: Aabb, size: tuple[int, int]) -> View:
    corners = (bounds.corners() - bounds.center) @ _turn(view, _ANGLES.astype(float))
    return framing(view, bounds, corners, size[0] / size[1], _MARGIN)
