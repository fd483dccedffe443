"""A hundred animated figures, beside the same standing still and beside other renderers' skinning.

It takes KayKit's Knight from the corpus. Pictures go to out/bench/.
"""

import subprocess
import sys

import numpy as np

from benchmarks import workloads
from benchmarks.peers.skinning import ActorTinydisplay, Crowd, SkinningLlvmpipe
from benchmarks.render import PICTURES
from benchmarks.timing import print_table, race
from benchmarks.workloads import Workload
from cubelet import Animator, MeshRenderer, Transform
from cubelet_core.assets.images import save_image

KNIGHT = workloads.CORPUS / "gltf/kaykit/Characters/gltf/Knight.glb"
SIZE, RUNS = (1280, 720), 5
CROWD = Crowd(
    KNIGHT,
    "Running_A",
    np.array([(2.2 * x - 9.9, 0, 2.2 * z - 9.9) for x in range(10) for z in range(10)]),
    np.random.default_rng(0).integers(0, 48, 100),
)
_LOAD = """import sys, time, cubelet
start = time.perf_counter()
print(len(cubelet.load_model(sys.argv[1]).clips), time.perf_counter() - start)"""


def floor() -> Workload:
    app = workloads.stage(None)
    app.size = SIZE
    return Workload(app)


def knights(*, animated: bool, shift: float = 0) -> Workload:
    workload = floor()
    for place, start in zip(CROWD.places, CROWD.starts.tolist(), strict=True):
        entity = workload.app.world.spawn(
            Transform(np.add(place, (shift, 0, 0))), MeshRenderer(model_path=str(KNIGHT))
        )
        if animated:
            workload.app.world.add(entity, Animator(CROWD.clip, start / 60))
    return workload


def stepping(workload: Workload):
    return lambda frame: (workload.app.step(), workload.render(frame))[1]


def main() -> None:
    if not KNIGHT.is_file():
        print("The animation benchmark needs the corpus.", file=sys.stderr)
        return
    contestants = {
        "Cubelet, animated": stepping(knights(animated=True)),
        "Cubelet, standing still": stepping(knights(animated=False)),
        "Cubelet, animated out of sight": stepping(knights(animated=True, shift=500)),
        "Cubelet, the floor alone": stepping(floor()),
    }
    for name, kind in {"llvmpipe": SkinningLlvmpipe, "tinydisplay": ActorTinydisplay}.items():
        try:
            contestants[name] = kind(stage := floor(), stage.batches(), CROWD).render
        except Exception as error:  # a missing package or driver loses one row, not the run
            print(f"{name} cannot run here: {error!r}", file=sys.stderr)
    for name, render in contestants.items():
        pixels = np.dstack([render(0)[..., :3], np.full(SIZE[::-1], 255, np.uint8)])
        save_image(PICTURES / f"knights-{name.replace(', ', '-').replace(' ', '-')}.png", pixels)
    times = np.array([list(race(contestants, rounds=3).values()) for _ in range(RUNS)])
    rows = [
        (
            name,
            np.median(own),
            "{1:.2f}x ({0:.2f} to {2:.2f})".format(*np.percentile(own / times[:, 0], (0, 50, 100))),
        )
        for name, own in zip(contestants, times.T, strict=True)
    ]
    print_table(
        "100 Knights at 1280x720: a step and a frame", ["What", "ms", "Times the first (range)"], rows
    )

    loads = [subprocess.check_output([sys.executable, "-c", _LOAD, KNIGHT]).split() for _ in range(RUNS)]
    seconds = sorted(float(taken) for _, taken in loads)
    row = int(loads[0][0]), f"{seconds[0]:.2f} to {seconds[-1]:.2f}"
    print_table("Loading the Knight in a new process", ["Clips", "Seconds"], [row])


if __name__ == "__main__":
    main()
