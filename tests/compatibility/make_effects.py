"""Saves the components that came with 0.2.0: `python -m tests.compatibility.make_effects FOLDER`."""

import sys
from pathlib import Path

import cubelet as cb


def save_effects(folder):
    with cb.App(physics="rapier") as app:
        world = app.world
        eyes = cb.Stereo("anaglyph", eye_distance=0.1, convergence=4)
        world.spawn(
            cb.Transform((0, 1, -6)), cb.Camera(stereo=eyes, environment=cb.Environment()), name="Eye"
        )
        world.spawn(cb.Transform(), cb.MeshRenderer(), cb.Tween("Transform.position.y", 4, 2), name="Lift")
        world.spawn(cb.Transform((2, 0, 0)), cb.ParticleEmitter(rate=40, lifetime=3), name="Sparks")
        world.spawn(cb.Transform((-2, 0, 0)), cb.Billboard(size=2), name="Glow")
        world.spawn(cb.UiNode(), cb.UiText("Score: 7"), name="Score")
        motor = cb.Joint("hinge", motor_target=30, motor_torque=500)
        world.spawn(cb.Transform((9, 0, 0)), cb.MeshRenderer(), cb.RigidBody(), motor, name="Arm")
        app.step(30)
        app.save(folder / "effects.json")


if __name__ == "__main__":
    save_effects(Path(sys.argv[1]))
