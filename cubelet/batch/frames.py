"""Sets a file up for a shot, and takes its frames."""

import os
from collections.abc import Iterator
from contextlib import nullcontext
from typing import NamedTuple

from components.camera import FRAMING_FOV, KEEPS_WHAT_IS_UNDER, Camera
from cubelet.app import App
from cubelet.batch.shot import Shot
from cubelet.batch.turntable_camera import TurntableCamera
from cubelet_core.assets.color_names import parse_color
from cubelet_core.frame import Frame
from ecs.clock import Clock
from systems.camera.state import main_camera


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
    """All views of one moment, and then those of the next."""
    _apply_settings(app, shot)
    clock = app.world.resource(Clock)
    first = clock.steps  # a saved scene does not start at 0

    def advance_to(seconds: float) -> None:
        app.step(first + round(seconds / clock.timestep) - clock.steps)

    advance_to(shot.time)
    alone = main_camera(app.world) if shot.labels else None  # labels are for one camera, without viewports
    with TurntableCamera(app) if shot.views > 1 or shot.turntable else nullcontext() as camera:
        for number in range(shot.frames):
            if shot.duration:
                advance_to(shot.time + number / shot.fps)
            for view in range(shot.views):
                turns = view / shot.views + shot.turntable * number / shot.frames
                yield ShotFrame(
                    view, number, camera.render(360 * turns) if camera else app.render(camera=alone)
                )


def labelled(app: App, frame: Frame) -> Frame:
    """The frame with the text of its overlays."""
    if "times" not in app.overlays:
        return frame
    from cubelet_core.display import labels

    return labels.labelled(frame, app.hud.texts())


def _apply_settings(app: App, shot: Shot) -> None:
    app.overlays = shot.overlays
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
