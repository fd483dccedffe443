"""A Gymnasium vector environment: many drones, each in a room of its own, in one process.

The task is that of drone_env.py. Needs `pip install gymnasium`. Run as a script, it steers towards green.
"""

from typing import Any, ClassVar

import gymnasium
import numpy as np

from cubelet import App, Drone, Material, MeshRenderer, Transform, render_many, step_many

SIDE = 84  # pixels
STEPS_PER_ACTION = 4
REACHED = 0.6  # metres


class Room:
    def __init__(self) -> None:
        self.app = app = App.load("drone", size=(SIDE, SIDE), camera="first_person")
        glow = MeshRenderer("sphere", material=Material(shader="unlit", color="#00ff40"))
        self.target = app.world.get(app.world.spawn(glow, Transform(scale=0.5)), Transform)
        self.drone, self.pose = (app.world.get(app.find("Drone"), kind) for kind in (Drone, Transform))
        self.drone.control_mode = "manual"
        self._start = app.snapshot()

    def reset(self, random: np.random.Generator) -> None:
        self.app.restore(self._start)
        self.target.position = random.uniform((-3, 1.6, 0), (3, 2.2, 3))
        self.pose.rotation = (0, random.uniform(-180, 180), 0)


class DroneVectorEnv(gymnasium.vector.VectorEnv):
    """An action is (right, up, forward, turn), each from -1 to 1. The reward is the metres gained.

    A room whose episode has ended is reset by the next `step`, which ignores its action.
    """

    metadata: ClassVar = {"autoreset_mode": gymnasium.vector.AutoresetMode.NEXT_STEP}

    def __init__(self, num_envs: int = 8, max_episode_steps: int = 300) -> None:
        self.num_envs, self._longest = num_envs, max_episode_steps
        self.single_observation_space = gymnasium.spaces.Box(0, 255, (SIDE, SIDE, 3), np.uint8)
        self.single_action_space = gymnasium.spaces.Box(-1, 1, (4,), np.float32)
        self.observation_space = gymnasium.vector.utils.batch_space(self.single_observation_space, num_envs)
        self.action_space = gymnasium.vector.utils.batch_space(self.single_action_space, num_envs)
        self._rooms = [Room() for _ in range(num_envs)]

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        for room in self._rooms:
            room.reset(self.np_random)
        self._ages, self._ended = np.zeros(self.num_envs, int), np.zeros(self.num_envs, bool)
        return self._observe(), {}

    def step(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict]:
        flying, clipped = [], np.clip(actions, -1, 1).tolist()
        for room, ended, (*move, turn) in zip(self._rooms, self._ended, clipped, strict=True):
            if ended:
                room.reset(self.np_random)
            else:
                room.drone.move, room.drone.turn = move, turn
                flying.append(room.app)
        before = self._distances()
        step_many(flying, STEPS_PER_ACTION)
        after, self._ages = self._distances(), np.where(self._ended, 0, self._ages + 1)
        reached, late = (after < REACHED) & ~self._ended, self._ages >= self._longest
        self._ended = reached | late
        return self._observe(), before - after, reached, late, {}

    def close_extras(self, **options: Any) -> None:
        for room in self._rooms:
            room.app.close()

    def _observe(self) -> np.ndarray:
        return render_many([room.app for room in self._rooms], outputs=("color",)).color[..., :3]

    def _distances(self) -> np.ndarray:
        return np.linalg.norm([room.target.position - room.pose.position for room in self._rooms], axis=1)


gymnasium.register("CubeletDrones-v0", vector_entry_point=DroneVectorEnv, max_episode_steps=300)


def towards_green(pixels: np.ndarray) -> np.ndarray:
    """Each drone turns until its ball shows, and then flies at it."""
    green, across = (pixels[..., 1] == 255) & (pixels[..., 0] == 0), np.linspace(-1, 1, SIDE)
    count = green.sum(axis=(1, 2))
    right, down = (green.sum(axis=axis) @ across / np.maximum(count, 1) for axis in (1, 2))
    return np.stack(
        [0 * down, -down, 0.6 * (count > 0), np.where(count, right, 0.7)], axis=1, dtype=np.float32
    )


if __name__ == "__main__":
    envs = gymnasium.make_vec("CubeletDrones-v0", num_envs=4)
    (pixels, _), balls = envs.reset(seed=0), 0
    for _ in range(100):
        pixels, _, reached, _, _ = envs.step(towards_green(pixels))
        balls += reached.sum()
    print(f"{envs.num_envs} drones reached {balls} balls in 100 actions each")
    envs.close()
