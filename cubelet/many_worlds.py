"""Steps and draws many worlds."""

from collections.abc import Iterable

from cubelet.app import App
from cubelet_core.errors import InvalidValueError
from cubelet_core.frame import check_size
from cubelet_core.frames import Frames, Out


def step_many(apps: Iterable[App], count: int = 1) -> None:
    """Run `count` fixed steps of each App, in order and on this thread, with the same results as `App.step`.

    If the list is faulty, none is stepped. If a system raises, the Apps before its own have been stepped and
    those after it have not; a note on the error gives the index.
    """
    # A step holds the GIL, so threads gain nothing. An App's steps run together, while its data is in cache.
    for index, app in enumerate(_listed(apps, "step_many")):
        try:
            app.step(count)
        except Exception as error:
            error.add_note(f"while stepping apps[{index}]")
            raise


def render_many(
    apps: Iterable[App],
    size: tuple[int, int] | None = None,
    outputs: Iterable[str] | None = None,
    *,
    out: Out | None = None,
) -> Frames:
    """A picture of each App, with the very pixels that its `render` gives. The first App's threads draw them.

    `size` may be left out if all have the same. `outputs` and `out` are as in `App.render_many`.
    """
    listed = _listed(apps, "render_many")
    if not listed:
        raise InvalidValueError("render_many needs at least one App")
    if size is None and len({app.size for app in listed}) > 1:
        raise InvalidValueError("the Apps' sizes differ; give render_many one size for all")
    queue = listed[0]._view_queue(
        len(listed), check_size(listed[0].size if size is None else size), outputs, out
    )
    views = []
    for index, app in enumerate(listed):
        try:
            app._open_schedule()
            views.append(app._viewports.enqueue(queue))
        except Exception as error:
            error.add_note(f"while drawing apps[{index}]")
            raise
    return queue.finish(views)


def _listed(apps: Iterable[App], function: str) -> list[App]:
    listed = list(apps) if isinstance(apps, Iterable) else None
    if listed is None or not all(isinstance(app, App) for app in listed):
        raise InvalidValueError(f"{function} takes a list of Apps, not {apps!r:.80}")
    if len(set(map(id, listed))) < len(listed):
        raise InvalidValueError("an App is in the list twice")
    for index, app in enumerate(listed):
        if app._closed:
            raise InvalidValueError(f"apps[{index}] is closed")
    return listed
