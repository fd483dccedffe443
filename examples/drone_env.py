"""A Gymnasium environment: fly the drone to a glowing ball, from its camera's pixels alone.

Needs `pip install gymnasium`. Run as a script, it flies a few episodes by steering towards green.
"""

from typing import Any, ClassVar

import gymnasium
import numpy as np

from cubelet import App, Drone, Material, MeshRenderer, Transform

SIDE = 84  # pixels
STEPS_PER_ACTION = 4
REACHED = 0.6  # metres
Observation = np.ndarray


class DroneEnv(gymnasium.Env):
    """An action is (right, up, forward, turn), each from -1 to 1. The reward is the metres gained."""

    metadata: ClassVar = {"render_modes": ["rgb_array"], "render_fps": 60 // STEPS_PER_ACTION}

    def __init__(self, render_mode: str | None = None) -> None:
        self.render_mode = render_mode
        self.observation_space = gymnasium.spaces.Box(0, 255, (SIDE, SIDE, 3), np.uint8)
        self.action_space = gymnasium.spaces.Box(-1, 1, (4,), np.float32)
        # One thread, since vector environments already have a process for each core.
        self._app = app = App.load("drone", size=(SIDE, SIDE), camera="first_person", threads=1)
        glow = MeshRenderer("sphere", material=Material(shader="unlit", color="#00ff40"))
        self._target = app.world.get(app.world.spawn(glow, Transform(scale=0.5)), Transform)
        self._drone = app.world.get(app.find("Drone"), Drone)
        self._pose = app.world.get(app.find("Drone"), Transform)
        self._drone.control_mode = "manual"
        self._start = app.snapshot()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        self._app.restore(self._start)
        self._target.position = self.np_random.uniform((-3, 1.6, 0), (3, 2.2, 3))
        self._pose.rotation = (0, self.np_random.uniform(-180, 180), 0)
        return self._observe(), {}

    def step(self, action: np.ndarray) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        *move, turn = np.clip(action, -1, 1).tolist()
        self._drone.move, self._drone.turn = move, turn
        before = self._distance()
        self._app.step(STEPS_PER_ACTION)
        return self._observe(), before - self._distance(), self._distance() < REACHED, False, {}

    def render(self) -> np.ndarray | None:
        return self._app.render((320, 240)).color[..., :3] if self.render_mode else None

    def close(self) -> None:
        self._app.close()

    def _observe(self) -> Observation:
        return self._app.render().color[..., :3].copy()

    def _distance(self) -> float:
        return float(np.linalg.norm(self._target.position - self._pose.position))


gymnasium.register("CubeletDrone-v0", DroneEnv, max_episode_steps=300)


def towards_green(pixels: Observation) -> np.ndarray:
    """Turn until the ball shows, and then fly at it."""
    found = np.argwhere((pixels[..., 1] == 255) & (pixels[..., 0] == 0))
    if not len(found):
        return np.array([0, 0, 0, 0.7], np.float32)
    down, right = found.mean(axis=0) / SIDE * 2 - 1
    return np.array([0, -down, 0.6, right], np.float32)


if __name__ == "__main__":
    with gymnasium.make("CubeletDrone-v0") as env:
        for episode in range(3):
            (pixels, _), reached, late, actions = env.reset(seed=episode), False, False, 0
            while not (reached or late):
                pixels, _, reached, late, _ = env.step(towards_green(pixels))
                actions += 1
            print(f"episode {episode}: {'reached' if reached else 'missed'} after {actions} actions")
