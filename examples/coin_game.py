"""Run over every coin with W, A, S and D. docs/tutorial.md builds this step by step."""

import math
from dataclasses import dataclass

import cubelet as cb

app = cb.App(size=(960, 600), assets=cb.SAMPLE_ASSETS, physics="rapier")
world = app.world


def painted(shape: str, color: str) -> cb.MeshRenderer:
    return cb.MeshRenderer(shape, material=cb.Material(color=color))


world.spawn(cb.Transform((0, 9, 11)), cb.Camera(look_at=(0, -1, 1), background_color=(0.6, 0.78, 0.92)))
world.spawn(cb.Light(intensity=2.2, direction_x=0.6, direction_z=0.3))
world.spawn(cb.Light("ambient", intensity=1.2))
floor = world.spawn(cb.Transform((0, -0.5, 0), scale=(14, 1, 14)), painted("cube", "#6fa85a"), cb.Collider())

walker, animator = cb.CharacterController(camera_relative=True, face_movement=True), cb.Animator("Idle")
hero = world.spawn(cb.MeshRenderer(model_path="models/explorer.glb"), walker, animator, name="Hero")


def animate(world: cb.World, dt: float) -> None:
    is_running = app.input.axis("left", "right") or app.input.axis("backward", "forward")
    animator.play("Jump" if not walker.is_grounded else "Run" if is_running else "Idle", fade=0.15)
    transform = world.get(hero, cb.Transform)
    if transform.position[1] < -5:  # he fell off the edge
        transform.position = (0, 3, 0)


app.add_system(animate)


class Coin(cb.Component):
    worth: int = 10
    spin: float = 180  # degrees a second


def spin_coins(world: cb.World, dt: float) -> None:
    for _, coin, transform in world.query(Coin, cb.Transform):
        transform.rotate((0, 1, 0), coin.spin * dt)


def lay_coins() -> None:
    for index in range(8):
        angle = index * math.tau / 8
        place = cb.Transform((5 * math.cos(angle), 0.8, 5 * math.sin(angle)))
        world.spawn(place, painted("torus", "#ffc928"), cb.Collider("sphere", is_trigger=True), Coin())


app.add_system(spin_coins)
lay_coins()


@dataclass
class Score:
    points: int = 0


label = cb.UiText("Score 0", size=40, bold=True)
world.spawn(cb.UiNode("top_right"), label)


def add_points(points: int) -> None:
    score = world.ensure_resource(Score)
    score.points += points
    label.text = f"Score {score.points}"


def collect(event: cb.TriggerBegan) -> None:
    if event.other == hero and (coin := world.try_get(event.trigger, Coin)):
        add_points(coin.worth)
        place = world.get(event.trigger, cb.Transform).position.copy()
        world.spawn(
            cb.Transform(place), cb.ParticleEmitter(burst=60, size=0.3, color="#ffe680", despawn=True)
        )
        app.audio.play("sounds/gem.wav", at=place, min_distance=15)
        world.despawn(event.trigger)


world.events.subscribe(cb.TriggerBegan, collect)
app.audio.play_music("sounds/music.ogg", volume=0.4)


def crash(event: cb.ContactBegan) -> None:
    if hero in (event.a, event.b) and floor not in (event.a, event.b) and event.impulse > 5:
        add_points(-5)


world.events.subscribe(cb.ContactBegan, crash)
for x, z in ((-2, -2), (2, -2), (-2, 2), (2, 2)):
    world.spawn(cb.Transform((x, 0.5, z)), painted("cube", "#c99a5b"), cb.RigidBody(mass=10))


def show_menu(title: str) -> None:
    app.paused = True
    app.ui.menu(title, {"Play": play, "Quit": app.quit}, back="Play")


def play() -> None:
    app.paused = False
    if not any(world.query(Coin)):
        lay_coins()


def referee(world: cb.World, dt: float) -> None:
    if not any(world.query(Coin)):
        app.audio.play("sounds/fanfare.wav")
        show_menu("You have them all!")
    elif app.input.pressed("menu"):
        show_menu("Paused")


app.input.bind("menu", "escape", "pad_start")
app.add_system(referee)
show_menu("Coins")

with app:
    app.run()
