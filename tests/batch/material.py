"""Files to render, and ways to look at what came of them."""

import json
import shutil
import time
from pathlib import Path

import numpy as np
from PIL import Image, ImageSequence

import scenes.samples

ASSETS = Path(scenes.samples.__file__).parent / "assets"


def model(path, kind="boat"):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    return shutil.copyfile(ASSETS / "voxels" / f"{kind}.vox", Path(path))


def scene(path, **entities):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    listed = [{"name": name, "components": parts} for name, parts in entities.items()]
    Path(path).write_text(json.dumps({"entities": listed}))
    return Path(path)


def cube(position=(0, 0, 0), scale=(1, 1, 1), **more):
    return {"Transform": {"position": position, "scale": scale}, "MeshRenderer": {"meshId": "cube"}, **more}


def eye(position, **camera):
    return {"Transform": {"position": position}, "Camera": camera}


def files_in(folder):
    return sorted(path.relative_to(folder).as_posix() for path in Path(folder).rglob("*") if path.is_file())


def manifest(folder="out"):
    return [json.loads(line) for line in Path(folder, "manifest.jsonl").read_bytes().splitlines()]


def frames_of(path):
    """RGBA pixels, and milliseconds, of each frame."""
    with Image.open(path) as film:
        frames = [
            (np.array(one.convert("RGBA")), one.info.get("duration")) for one in ImageSequence.Iterator(film)
        ]
    return [pixels for pixels, _ in frames], [duration for _, duration in frames]


def pixels_of(path):
    return frames_of(path)[0][0]


def wait_for(condition, seconds=90):
    end = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < end
        time.sleep(0.02)
