"""Roll the ball over every coin with W, A, S and D. docs/tutorial.md builds this step by step."""

import math
from dataclasses import dataclass

import cubelet as cb

app = cb.App(size=(640, 400))
world = app.world


def painted(shape: str, color: str) -> cb.MeshRenderer:
    return cb.MeshRenderer(shape, material=cb.Material(color=color))


world.spawn(cb.Transform((0, 9, 11)), cb.Camera(look_at=(0, -1, 1), background_color=(0.6, 0.78, 0.92)))
world.spawn(cb.Light(intensity=2.2, direction_x=0.6, direction_z=0.3))
world.spawn(cb.Light("ambient", intensity=1.2))
floor = world.spawn(cb.Transform((0, -0.5, 0), scale=(14, 1, 14)), painted("cube", "#6fa85a"), cb.Collider())

ball = world.spawn(
    cb.Transform((0, 1, 0)),
    painted("sphere", "#d8452f"),
    cb.Collider("sphere"),
    cb.RigidBody(mass=1, linear_damping=1),
)


def steer(world: cb.World, dt: float) -> None:
    x, z = app.input.axis("left", "right"), app.input.axis("forward", "backward")
    app.physics.apply_force(ball, (10 * x, 0, 10 * z))
    transform = world.get(ball, cb.Transform)
    if transform.position[1] < -5:  # it fell off the edge
        transform.position = (0, 3, 0)
        app.physics.set_velocity(ball, linear=(0, 0, 0), angular=(0, 0, 0))


app.add_system(steer)


class Coin(cb.Component):
    worth: int = 10
    spin: float = 180  # degrees a second


def spin_coins(world: cb.World, dt: float) -> None:
    for _, coin, transform in world.query(Coin, cb.Transform):
        transform.rotate((0, 1, 0), coin.spin * dt)


app.add_system(spin_coins)
for index in range(8):
    angle = index * math.tau / 8
    place = cb.Transform((5 * math.cos(angle), 0.8, 5 * math.sin(angle)))
    world.spawn(place, painted("torus", "#ffc928"), cb.Collider("sphere", is_trigger=True), Coin())


@dataclass
class Score:
    points: int = 0


def add_points(points: int) -> None:
    score = world.ensure_resource(Score)
    score.points += points
    app.hud.write("score", f"Score {score.points}", at="top_right")


def collect(event: cb.TriggerBegan) -> None:
    if event.other == ball and (coin := world.try_get(event.trigger, Coin)):
        add_points(coin.worth)
        world.despawn(event.trigger)
        if not any(world.query(Coin)):
            app.hud.write("won", f"All coins in {app.time:.1f} s!", at="center")


add_points(0)
world.events.subscribe(cb.TriggerBegan, collect)


def crash(event: cb.ContactBegan) -> None:
    if ball in (event.a, event.b) and floor not in (event.a, event.b) and event.impulse > 0.5:
        add_points(-5)


world.events.subscribe(cb.ContactBegan, crash)
for x, z in ((-2, -2), (2, -2), (-2, 2), (2, 2)):
    world.spawn(cb.Transform((x, 0.5, z)), painted("cube", "#c99a5b"), cb.RigidBody(mass=2))

with app:
    app.run()
