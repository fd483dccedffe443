"""A step and a frame of particles and of fading billboards, beside the 1,000 cubes of `render`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import workloads
from benchmarks.timing import print_table, race
from benchmarks.workloads import Workload
from cubelet import App, Billboard, Material, MeshRenderer, ParticleEmitter, Transform, Tween
from cubelet_core.assets.images import save_image

SIZE = (1280, 720)
LIFETIME = 2.0  # seconds
THREADS = (2, 1)


def particles(threads: int, count: int = 20_000, emitters: int = 1, **look: object) -> App:
    """They are 0.1 m across, and drift, fade and change colour in the space that the cubes fill."""
    app = workloads.stage(threads)
    for _ in range(emitters):
        emitter = ParticleEmitter(
            rate=count / emitters / LIFETIME,
            lifetime=LIFETIME,
            speed=(0.2, 0.5),
            gravity=(0, -0.1, 0),
            box=(18, 6, 18),
            color=("#ffee88", "#ff4400"),
            opacity=(1, 0),
            time=LIFETIME,
        )
        for name, value in look.items():
            setattr(emitter, name, value)
        app.world.spawn(Transform((0, 3.3, 0)), emitter)
    return app


def fading(threads: int, field: str, make: Callable[[], object]) -> App:
    """500 quads of 0.3 m, each with a tween of its own."""
    app, random = workloads.stage(threads), np.random.default_rng(1)
    for position in random.uniform((-9, 0.3, -9), (9, 6.3, 9), (500, 3)):
        fade = Tween(field, 0, random.uniform(0.5, 2), "sine_in_out", repeat=-1, yoyo=True)
        app.world.spawn(Transform(position, scale=0.3), make(), fade)
    return app


def _spark() -> np.ndarray:
    alpha = np.clip(1 - np.abs(np.linspace(-1, 1, 32))[:, None] - np.abs(np.linspace(-1, 1, 32)), 0, 1)
    return np.dstack([np.ones((32, 32, 3)), np.sqrt(alpha)])


SCENES: dict[str, Callable[[int], App]] = {
    "1,000 cubes": lambda threads: workloads.cubes(threads=threads).app,
    "The floor alone": workloads.stage,
    "20,000 particles": particles,
    "20,000 particles of 200 emitters": partial(particles, emitters=200),
    "20,000 additive particles": partial(particles, blend="additive"),
    "20,000 textured, spinning particles": partial(particles, texture=_spark(), spin=(-90, 90)),
    "2,000 particles of 1 m": partial(particles, count=2000, size=1),
    "500 fading billboards": partial(fading, field="Billboard.opacity", make=Billboard),
    "500 fading meshes": partial(
        fading,
        field="MeshRenderer.material.opacity",
        make=lambda: MeshRenderer("plane", material=Material(shader="unlit")),
    ),
}


def step_and_draw(workload: Workload, frame: int) -> None:
    workload.app.step()
    workload.render(frame, outputs=("color",))


def measure(threads: int) -> dict[str, float]:
    scenes = {name: Workload(build(threads)) for name, build in SCENES.items()}
    for workload in scenes.values():
        workload.app.size = SIZE
    times = race({name: partial(step_and_draw, workload) for name, workload in scenes.items()})
    save_image(Path("out/bench/particles.png"), scenes["20,000 particles"].render(0))
    for workload in scenes.values():
        workload.app.close()
    return times


def main() -> None:
    runs = [measure(threads) for threads in THREADS]
    header = ["Scene", "2 threads", "Against the cubes", "1 thread", "Against the cubes"]
    rows = (
        [name, *(cell for run in runs for cell in (run[name], run[name] / run["1,000 cubes"]))]
        for name in SCENES
    )
    print_table("A step and a frame at 1280x720: ms", header, rows)


if __name__ == "__main__":
    main()
