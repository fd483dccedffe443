"""Small levels for the tests."""

from cubelet import App, CharacterController, Collider, ColliderSize, NavigationAgent, Transform


def block(app, low, high, *more, **collider):
    (x, y, z), middle = (
        (b - a for a, b in zip(low, high, strict=True)),
        [(a + b) / 2 for a, b in zip(low, high, strict=True)],
    )
    shape = Collider("box", size=ColliderSize(width=x, height=y, depth=z), **collider)
    return app.world.spawn(Transform(middle), shape, *more)


def yard(physics="rapier", half=6):
    """A floor whose top is at y = 0."""
    app = App(physics=physics, size=(16, 16), threads=1)
    block(app, (-half, -1, -half), (half, 0, half))
    return app


def wall_with_doorway(app, low_z, high_z):
    """Across the yard at x = 0."""
    block(app, (-0.1, 0, -6), (0.1, 3, low_z))
    block(app, (-0.1, 0, high_z), (0.1, 3, 6))


def walker(app, feet, name="", **agent):
    body = CharacterController(height=1.8, radius=0.3, middle_height=0.9, max_speed=4)
    return app.world.spawn(Transform(feet), body, NavigationAgent(**agent), name=name)
