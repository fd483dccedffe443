"""Ctrl-C at a line of these systems loses nothing. Run this module to try every line."""

import sys

from cubelet import App, Billboard, Camera, ParticleEmitter, Transform, Tween
from tests.app.test_interruptions import advance


def changed_app():
    app = App(size=(48, 16), threads=1)
    world = app.world
    world.spawn(Camera(projection_type="orthographic", orthographic_size=2), Transform((0, 0, -10)))
    still = {"burst": 1, "speed": 0, "size": 1, "opacity": 1, "lifetime": 9}
    doomed = world.spawn(Transform((-4, 0, 0)), Billboard(), ParticleEmitter(**still))
    world.spawn(Transform((-2, 0, 0)), emitter := ParticleEmitter(**still))
    world.spawn(Transform(), Billboard(), Tween("Billboard.opacity", 0, 2 / 60, despawn=True))
    world.spawn(Transform((0, 1, 0)), ParticleEmitter(burst=1, lifetime=1.5 / 60, despawn=True))
    app.step()
    app.render()
    world.despawn(doomed)
    emitter.color = "#00ff00"
    world.spawn(Transform((2, 0, 0)), Billboard(), Tween("Billboard.color", "#ff0000", 1 / 60))
    return app


def outcome(app):
    app.step(2)
    return app.render().color.tobytes(), app.world.entities(), app.warnings


def failing_lines(stride):
    advance(changed_app())
    lines = advance(app := changed_app())
    expected = outcome(app)
    assert len(expected[1]) == 3
    apps = ((line, changed_app()) for line in range(1, lines, stride))
    return [line for line, app in apps if advance(app, line) and outcome(app) != expected]


def test_later_frames_are_as_if_nothing_had_happened():
    assert failing_lines(53) == []


if __name__ == "__main__":
    print("fails at", failing_lines(int(sys.argv[1]) if sys.argv[1:] else 1))
