"""Sets a file up for a shot, and takes its frames."""

import os
from collections.abc import Iterator
from contextlib import nullcontext
from typing import NamedTuple

from components.camera import FRAMING_FOV, KEEPS_WHAT_IS_UNDER, Camera, Stereo
from cubelet.app import App
from cubelet.batch.shot import ArrayName, Shot
from cubelet.batch.turntable_camera import TurntableCamera
from cubelet.play.showing import with_interface
from cubelet_core.arrays import Array
from cubelet_core.assets.color_names import parse_color
from cubelet_core.frame import OUTPUTS, Frame, check_outputs
from ecs.clock import Clock
from systems.camera.state import main_camera
from systems.render.flow import FlowHistory

_DRAWN = {"shading_normals": "normals", "part_ids": "part_ids", "flow": "flow"}  # the outputs, by array


class ShotFrame(NamedTuple):
    view: int
    number: int  # of the frame, within its view
    frame: Frame


def load(source: str | os.PathLike[str], shot: Shot, threads: int | None) -> App:
    return App.load(
        source,
        size=shot.size,
        physics=shot.physics,
        assets=shot.assets,
        up=shot.up,
        camera=shot.camera,
        renderer=shot.renderer,
        threads=threads,
    )


def render_frames(app: App, shot: Shot) -> Iterator[ShotFrame]:
    """All views of one moment, and then those of the next.

    Flow is measured from a frame earlier, in the first too. So a video can be made in pieces.
    """
    _apply_settings(app, shot)
    clock = app.world.resource(Clock)
    first = clock.steps  # a saved scene does not start at 0

    def advance_to(seconds: float) -> None:
        app.step(first + round(seconds / clock.timestep) - clock.steps)

    def degrees(view: int, number: int) -> float:
        return 360 * (view / shot.views + shot.turntable * number / shot.frames)

    outputs = check_outputs((*OUTPUTS, *(_DRAWN[name] for name in shot.arrays if name in _DRAWN)))
    alone = main_camera(app.world) if shot.labels else None  # labels are for one camera, without viewports
    history, earlier = app.world.resource(FlowHistory), None
    if "flow" in outputs:
        advance_to(max(shot.time - 1 / shot.fps, 0))
        app.render(camera=alone, outputs=("flow",))
        earlier = history.moment()
    advance_to(shot.time)
    with TurntableCamera(app) if shot.views > 1 or shot.turntable else nullcontext() as camera:
        if camera and earlier:  # it is placed by the first frame, so it was not there to see that moment
            for view in range(shot.views):
                camera.render(degrees(view, -1), ("flow",), view)
            history.backdate(earlier)
        for number in range(shot.frames):
            if shot.duration:
                advance_to(shot.time + number / shot.fps)
            for view in range(shot.views):
                if camera:
                    yield ShotFrame(view, number, camera.render(degrees(view, number), outputs, view))
                else:
                    yield ShotFrame(view, number, app.render(None, alone, outputs))


def array_of(frame: Frame, name: ArrayName) -> Array:
    if name == "normals":  # the frame's own may be the shading normals
        return Frame(frame.color, frame.depth, frame.ids, frame.view).normals
    array: Array = getattr(frame, _DRAWN.get(name, name))
    return array


def labelled(app: App, frame: Frame, shot: Shot) -> Frame:
    """The frame with the text of its overlays, and the interface if the shot asks for that."""
    if shot.ui:
        return with_interface(app.world, frame, app.hud.texts())
    if "times" not in app.overlays:
        return frame
    from cubelet_core.display import labels

    return labels.labelled(frame, app.hud.texts())


def _apply_settings(app: App, shot: Shot) -> None:
    app.overlays = shot.overlays
    if shot.stereo:
        app.stereo = Stereo(shot.stereo, shot.eye_distance, shot.convergence)
    if shot.use or shot.clip is not None:
        from cubelet import clips

        if shot.use:
            clips.import_objects(app, shot.use)
        if shot.clip is not None:
            clips.play_clip(app, shot.clip)
    if not shot.antialias and shot.background is None:
        return
    if main_camera(app.world) is None:
        app.world.spawn(Camera(fov=FRAMING_FOV, mode="fit"))
        app.camera_mode = None
    main = main_camera(app.world)
    for entity, camera in app.world.query(Camera):
        camera.antialias |= shot.antialias
        lies_over_another = entity != main and camera.clear_flags in KEEPS_WHAT_IS_UNDER
        if shot.background is not None and not lies_over_another:
            camera.clear_flags, camera.background_color = "solidColor", parse_color(shot.background)
            if camera.environment:
                camera.environment.background = False
