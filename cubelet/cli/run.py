"""Play a scene, or show a model."""

import argparse
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from cubelet import opening
from cubelet.app import App
from cubelet.cli import options
from cubelet.cli.messages import remark
from cubelet.play.displays import open_display
from cubelet.play.loop import Reload, play
from cubelet.play.viewer import unused_picture_name
from cubelet_core.errors import DisplayError
from scenes import samples


def configure(parser: argparse.ArgumentParser) -> None:
    names = ", ".join(samples.sample_scenes())
    parser.add_argument(
        "file", nargs="?", default=samples.DEFAULT, help=f"a scene, a model, or a sample: {names}"
    )
    options.add_playing(parser)
    either = parser.add_mutually_exclusive_group()
    either.add_argument("--watch", action="store_true", help="reload when the scene or an asset changes")
    either.add_argument("--record", type=Path, metavar="FILE", help="write each step's input to a file")
    either.add_argument("--replay", type=Path, metavar="FILE", help="take the input from such a file")
    options.add_model_options(parser)
    options.add_looks(parser)
    options.add_stereo(parser)
    options.add_listening(parser)
    options.add_shared(parser)


def execute(arguments: argparse.Namespace) -> int:
    load = partial(_load, arguments)
    options.check_listening(arguments)
    with ExitStack() as stack:
        reloader = None
        if arguments.watch:
            from cubelet.cli.reloading import Reloader

            reloader = stack.enter_context(Reloader(load))
        app = reloader.app if reloader else stack.enter_context(load())
        if arguments.record:
            from cubelet.cli.recordings import recording

            stack.enter_context(recording(app, arguments.record))
        if arguments.replay:
            from cubelet.cli.recordings import replaying

            steps = stack.enter_context(replaying(app, arguments.replay))
            if arguments.frames is None and arguments.display == "none":
                arguments.frames = steps
        play_on_display(app, arguments, reloader.poll if reloader else None)
    return 0


def play_on_display(
    app: App, arguments: argparse.Namespace, reload: Reload | None = None, picture: Path | None = None
) -> None:
    """The last frame is saved as `picture`. Where there is no display, it is saved in any case."""
    app.overlays, app.fullscreen = arguments.overlay, arguments.fullscreen
    looks = arguments.style, arguments.colors, options.listening(arguments)
    with ExitStack() as stack:
        try:
            display = stack.enter_context(open_display(arguments.display, app.size, app.title, *looks))
        except DisplayError as error:
            if arguments.display != "auto":
                raise
            app.step(arguments.frames or 0)
            app.render().save(picture := picture or unused_picture_name())
            remark(f"{error}. Wrote a picture to {picture} instead; `cubelet render` has more options.")
            return
        held = arguments.dynamic_resolution
        play(app, display, arguments.frames, arguments.fps, reload, dynamic_resolution=held)
    if picture:
        app.render(ui=True).save(picture)


def _load(arguments: argparse.Namespace) -> App:
    app, is_model = options.load_app(arguments.file, arguments), opening.is_model(Path(arguments.file))
    app.stereo = options.stereo(arguments)
    if is_model or arguments.clip is not None or arguments.use:
        from cubelet import clips

        if arguments.use:
            clips.import_objects(app, arguments.use)
        if arguments.clip is not None:
            clips.play_clip(app, arguments.clip)
        if is_model:
            clips.ClipBrowser.add_to(app)
    return app
