"""Where a dataset's files lie within the output folder."""

import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

import msgspec

from cubelet.batch.records import RenderRecord
from cubelet.batch.shot import Shot
from cubelet_core.errors import AssetError
from cubelet_core.files import write_file

COCO_INDEX = "annotations.json"
COCO_DESCRIPTION = "Rendered by Cubelet"
MODELS_INFO = "models/models_info.json"
INDEX_FILES = {"coco": COCO_INDEX, "bop": MODELS_INFO}
MESHES = "meshes"  # the models by their content, before they have numbers
SCENE_CAMERA, SCENE_INFO, SCENE_OBJECTS = "scene_camera.json", "scene_gt_info.json", "scene_objects.json"
SCENE_POSES = "scene_gt.json"
SCENE_NAME = re.compile(r"train/\d{6,}")


def coco_file(name: str) -> str:
    """A source's own annotations. BOP's loaders take all that lies beside a scene's folder for a scene."""
    return f"{name}/coco.json" if SCENE_NAME.fullmatch(name) else f"{name}.coco.json"


def label_files(name: str, shot: Shot) -> list[str]:
    """The JSON files that a worker writes for a source."""
    bop = [f"{name}/{file}" for file in (SCENE_CAMERA, SCENE_INFO, SCENE_OBJECTS)]
    return [coco_file(name)] * ("coco" in shot.labels) + bop * ("bop" in shot.labels)


def scene_names(sources: Iterable[str], earlier: list[RenderRecord]) -> list[str]:
    """A folder for each source: the one that it had, or else the first that no other has."""
    known = {record.source: record.name for record in earlier if SCENE_NAME.fullmatch(record.name)}
    taken = set(known.values())
    free = (name for number in count() if (name := f"train/{number:06}") not in taken)
    return [known.get(source) or next(free) for source in sources]


def check_folder(folder: Path, shot: Shot) -> None:
    """A dataset's files have fixed names, so a slip in the folder would replace another dataset's."""
    foreign = []
    if "coco" in shot.labels and (index := folder / COCO_INDEX).is_file():
        with suppress(OSError), index.open("rb") as file:
            foreign += [index] * (COCO_DESCRIPTION.encode() not in file.read(100))
    if "bop" in shot.labels:
        scenes = folder.glob(f"train/*/{SCENE_POSES}")
        foreign += [poses for poses in scenes if not poses.with_name(SCENE_OBJECTS).exists()]
        foreign += (
            [] if any(folder.glob(f"{MESHES}/{'[0-9a-f]' * 16}.ply")) else folder.glob("models/obj_*.ply")
        )
    if foreign:
        raise AssetError(f"{min(foreign)}: not replaced, because no batch wrote it; write somewhere else")


def write_json(path: Path, content: Any) -> None:
    write_file(path, msgspec.json.encode(content))


def read_json(path: Path) -> Any:
    """Not `read_file`, whose limit is for strangers' files."""
    try:
        return msgspec.json.decode(path.read_bytes())
    except (OSError, msgspec.DecodeError):
        raise AssetError(
            f"{path}: missing or damaged; render the files that need it again, by force"
        ) from None
