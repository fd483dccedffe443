import numpy as np

from cubelet import Axis, Button, Collider, MeshRenderer, Transform
from systems.camera import Cameras


def block(app, position, size, rotation=None, *more, shape="box"):
    return app.world.spawn(
        Transform(position, rotation, size), MeshRenderer(), Collider(collider_type=shape), *more
    )


def floor(app, shape="box"):
    return block(app, (0, -0.5, 0), (60, 1, 60), shape=shape)


def position(app, entity):
    return app.world.get(entity, Transform).position.copy()


def press(app, *keys, steps=1):
    """Hold keys for so many steps, and let go."""
    for key in keys:
        app.world.events.emit(Button(key, True))
    app.step(steps)
    for key in keys:
        app.world.events.emit(Button(key, False))


def view(app):
    app.render()
    return app.world.resource(Cameras).view(None, app.size).view


def poses(app):
    columns = app.world.columns(Transform)
    return columns.position.tobytes() + columns.rotation.tobytes()


def play_at_random(app, keys, rounds):
    """Keys change and pictures are taken at uneven times, as on a display."""
    chance = np.random.default_rng(2)
    for _ in range(rounds):
        app.world.events.emit(Button(str(chance.choice(keys)), bool(chance.random() < 0.55)))
        app.world.events.emit(Axis("pad_right_x", chance.uniform(-1, 1)))
        app.render()
        app.step(int(chance.integers(0, 12)))
