"""What entities cost: moving them through columns beside an esper loop, and leaving them alone."""

import sys
from dataclasses import dataclass

import esper
import numpy as np

from benchmarks.timing import print_table, race
from cubelet import App, Camera, Collider, Column, ColumnComponent, MeshRenderer, Transform

COUNT, DT = 100_000, 1 / 60


class Velocity(ColumnComponent):
    linear = Column((0, 0, 0))


@dataclass(slots=True)
class PlainPosition:
    x: float
    y: float
    z: float


@dataclass(slots=True)
class PlainVelocity:
    x: float
    y: float
    z: float


def moving() -> None:
    app = App()
    velocities = np.random.default_rng(0).normal(size=(COUNT, 3)).tolist()
    for velocity in velocities:  # on their own, so that esper's objects lie close together
        esper.create_entity(PlainPosition(0, 0, 0), PlainVelocity(*velocity))
    for velocity in velocities:
        app.world.spawn(Transform(), Velocity(linear=velocity))

    def esper_loop(frame: int) -> None:
        for _, (position, velocity) in esper.get_components(PlainPosition, PlainVelocity):
            position.x += velocity.x * DT
            position.y += velocity.y * DT
            position.z += velocity.z * DT

    def columns(frame: int) -> None:
        app.world.columns(Transform).position += app.world.columns(Velocity).linear * DT

    def whole_step(frame: int) -> None:
        columns(frame)
        app.step()

    times = race(
        {"esper loop": esper_loop, "columns": columns, "columns, then a step's world matrices": whole_step}
    )
    rows = [(name, taken, f"{times['esper loop'] / taken:.0f}x") for name, taken in times.items()]
    print_table(f"Moving {COUNT:,} entities", ["How", "ms", "As fast as esper"], rows)


def calls_in_a_frame(unchanged: int) -> int:
    """Python and built-in calls in a step and a render, with the camera and one entity moving."""
    with App() as app:
        camera = app.world.spawn(Camera(look_at=(0, 0, 0)), Transform((0, 9, 20)))
        mover = app.world.spawn(MeshRenderer("sphere"))
        for number, position in enumerate(np.random.default_rng(0).uniform(-9, 9, (unchanged, 3))):
            app.world.spawn(Transform(position), MeshRenderer("cube"), *[Collider()] * (number % 10 == 0))
        calls = []
        for frame in range(4):
            app.world.get(camera, Transform).position[0] += 0.1
            app.world.get(mover, Transform).position[1] += 0.1
            sys.setprofile((lambda _, event, __: calls.append(event)) if frame == 3 else None)
            app.step()
            app.render()
            sys.setprofile(None)
    return calls.count("call") + calls.count("c_call")


def main() -> None:
    moving()
    rows = ((f"{count:,}", calls_in_a_frame(count)) for count in (100, 1_000, 10_000))
    print_table("Calls in one step and one render", ["Unchanged entities", "Calls"], rows)


if __name__ == "__main__":
    main()
