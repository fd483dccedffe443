"""`run --record` and `run --replay`."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from components.transform import Transform
from cubelet.app import App
from cubelet.cli.messages import remark
from cubelet_core.errors import InvalidValueError
from ecs.schedule import Schedule
from ecs.world import World
from systems.input import Recording

# Raise it in any release whose physics gives other bits. The outcomes of 0.1.0 have none.
_SIMULATION_VERSION = "2"


@contextmanager
def recording(app: App, path: Path) -> Iterator[None]:
    """The file is written however the run ends."""
    made, schedule = app.input.record(), app.world.resource(Schedule)
    before = schedule.finished_steps
    made.save(path)  # so that a bad path shows before anyone has played
    try:
        yield
    finally:
        if made.steps == schedule.finished_steps - before:  # not if it was interrupted within a step
            made.outcome = f"{_SIMULATION_VERSION}:{_outcome(app.world)}"
        made.save(path)


@contextmanager
def replaying(app: App, path: Path) -> Iterator[int]:
    """Gives the number of steps. Afterwards, tells whether the last one ended as it did when recorded."""
    played, outcomes = Recording.load(path), []

    def note_the_end(world: World, dt: float) -> None:
        if not app.input.replaying:
            world.resource(Schedule).put_off(lambda: outcomes.append(_outcome(world)))
            app.remove_system(note_the_end)
            app.hud.clear("replay")

    app.input.replay(played)
    if played.steps:
        app.hud.write("replay", "Replaying", "top_right")
        app.add_system(note_the_end, "input")  # which runs in a paused step too
    yield played.steps
    if outcomes and played.outcome:
        version, _, checksum = played.outcome.rpartition(":")
        if outcomes == [checksum]:
            remark(f"{path}: {played.steps} steps ended as they did when recorded")
        elif version != _SIMULATION_VERSION:
            remark(f"warning: {path}: the replay ended differently; another release of Cubelet recorded it")
        else:
            raise InvalidValueError(
                f"{path}: the replay ended differently; it needs the same scene, engine and kind of machine"
            )


def _outcome(world: World) -> str:
    """A checksum of where everything is."""
    columns, rows = world.columns(Transform), world.rows(Transform)
    return f"{zlib.crc32(columns.position[rows].tobytes() + columns.rotation[rows].tobytes()):08x}"
