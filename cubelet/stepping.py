"""Steps many worlds."""

from collections.abc import Iterable

from cubelet.app import App
from cubelet_core.errors import InvalidValueError


def step_many(apps: Iterable[App], count: int = 1) -> None:
    """Run `count` fixed steps of each App, in order and on this thread, with the same results as `App.step`.

    If the list is faulty, none is stepped. If a system raises, the Apps before its own have been stepped and
    those after it have not; a note on the error gives the index.
    """
    listed = list(apps) if isinstance(apps, Iterable) else None
    if listed is None or not all(isinstance(app, App) for app in listed):
        raise InvalidValueError(f"step_many takes a list of Apps, not {apps!r:.80}")
    if len(set(map(id, listed))) < len(listed):
        raise InvalidValueError("an App is in the list twice, so it would run ahead of the others")
    for index, app in enumerate(listed):
        if app._closed:
            raise InvalidValueError(f"apps[{index}] is closed")
    # A step holds the GIL, so threads gain nothing. An App's steps run together, while its data is in cache.
    for index, app in enumerate(listed):
        try:
            app.step(count)
        except Exception as error:
            error.add_note(f"while stepping apps[{index}]")
            raise
