"""Ctrl-C at any line of a step or a frame loses nothing. Run this module to try every line."""

import sys
from pathlib import Path

import numpy as np
import pytest

import cubelet
from cubelet import (
    Animator,
    App,
    Camera,
    Collider,
    CubeBox,
    CubeObject,
    Joint,
    Light,
    Material,
    MeshRenderer,
    PhysicsSettings,
    RigidBody,
    Transform,
)
from cubelet_core.physics.backends import installed_engines

PROJECT = str(Path(cubelet.__file__).parents[1])
EXPLORER = f"{PROJECT}/scenes/samples/assets/models/explorer.glb"
PACKAGES = tuple(f"{PROJECT}/{name}" for name in ("cubelet", "ecs", "systems", "components"))


def changed_app(engine):
    """Nothing in it moves, and its next step and frame have one of each kind of change to take in."""
    app = App(size=(96, 32), physics=engine, threads=1)
    world = app.world
    world.resource(PhysicsSettings).gravity = (0, 0, 0)
    world.spawn(Camera(projection_type="orthographic", orthographic_size=3), Transform((0, 0, -10)))
    world.spawn(Light())
    app.materials["paint"] = Material(color="#ff0000")
    moved, doomed, adopted = (
        world.spawn(Transform((x, 2, 0)), MeshRenderer(), Collider()) for x in (0, 2, 4)
    )
    world.spawn(Transform((6, 2, 0)), MeshRenderer(material_id="paint"))
    box = CubeBox.from_dense(np.full((4, 4, 4), 0xFF00FF00, np.uint32))
    world.spawn(Transform((-8, -2, 0)), CubeObject(box=box, voxel_size=0.5), Collider())
    figure = world.spawn(Transform((4, -3, 0)), MeshRenderer(model_path=EXPLORER), Animator("Wave", 0.5, 0))
    hand = app.node(figure, "hand.r")
    app.step()
    app.render()

    world.get(figure, Animator).clip = "Run"
    world.get(hand, Transform).scale = 5
    world.get(moved, Transform).position[0] = -2
    world.despawn(doomed)
    world.set_parent(adopted, world.spawn(Transform((0, -2, 0))))
    app.materials["paint"].color = "#0000ff"
    box.fill_box((0, 2, 0), (2, 4, 4), 0)
    world.spawn_batch(2, Transform(), MeshRenderer("sphere"), position=[(0, 0, 0), (2, 0, 0)])
    world.spawn(Transform((-5.2, -1, 0)), MeshRenderer(), RigidBody(), Joint("ball"))
    return app


def advance(app, interrupt_at=0):
    """Returns how many of the engine's lines were run."""
    lines = 0

    def trace(frame, event, argument):
        nonlocal lines
        lines += event == "line"
        if event == "line" and lines == interrupt_at:
            raise KeyboardInterrupt
        return trace if frame.f_code.co_filename.startswith(PACKAGES) else None

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        app.step()
        app.render()
    except KeyboardInterrupt:
        pass
    finally:
        sys.settrace(before)
    return lines


def outcome(app):
    with app:
        app.step()
        frame = app.render()
        starts = [(x, y, -5) for x in np.arange(-7.9, 7, 0.5) for y in (-1.1, 0, 2)]
        hit = app.physics.raycast_batch(starts, (0, 0, 1)).entities.tolist()
        return frame.ids.tolist(), frame.color.tolist(), hit, app.warnings


def failing_lines(engine, stride):
    advance(changed_app(engine))  # so that imports and caches are the same for every later run
    lines = advance(app := changed_app(engine))
    expected = outcome(app)
    assert len(np.unique(expected[0])) == 9  # eight entities and the background
    failing = []
    for line in range(1, lines, stride):
        advance(app := changed_app(engine), line)
        if outcome(app) != expected:
            failing.append(line)
    return failing


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")  # one may land in a finaliser
@pytest.mark.parametrize("engine", installed_engines())
def test_the_next_frame_and_query_are_as_if_nothing_had_happened(engine):
    assert failing_lines(engine, 101) == []


if __name__ == "__main__":
    for name in installed_engines():
        print(name, "fails at", failing_lines(name, int(sys.argv[1]) if sys.argv[1:] else 1))
