"""The files that hold for a whole folder, made from what the workers wrote."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from cubelet.batch.labels.coco import write_coco_index
from cubelet.batch.labels.layout import (
    MESHES,
    MODELS_INFO,
    SCENE_OBJECTS,
    SCENE_POSES,
    coco_file,
    read_json,
    write_json,
)
from cubelet.batch.records import RenderRecord
from cubelet_core.files import read_file, write_file


def write_indexes(folder: Path, records: list[RenderRecord], formats: Iterable[str]) -> None:
    """From the `records` that have labels in each of the `formats`, whichever batch made them."""
    if "coco" in formats:
        write_coco_index(folder, [each.name for each in records if coco_file(each.name) in each.outputs])
    if "bop" in formats:
        scenes = [folder / each.name for each in records if f"{each.name}/{SCENE_OBJECTS}" in each.outputs]
        _write_bop_index(folder, scenes)


def _write_bop_index(folder: Path, scenes: list[Path]) -> None:
    kinds = {tuple(kind) for scene in scenes for kind in read_json(scene / SCENE_OBJECTS)["objects"]}
    ids = {kind: number for number, kind in enumerate(sorted(kinds), 1)}
    infos = {
        number: read_json(folder / MESHES / f"{mesh}.json") | {"name": name}
        for (name, mesh), number in ids.items()
    }
    for (_, mesh), number in ids.items():
        write_file(folder / f"models/obj_{number:06}.ply", read_file(folder / MESHES / f"{mesh}.ply"))
    for scene in scenes:
        poses = read_json(scene / SCENE_OBJECTS)["poses"]
        for pose in (pose for image in poses.values() for pose in image):
            pose["obj_id"] = ids[tuple(pose.pop("object"))]
        write_json(scene / SCENE_POSES, poses)
    write_json(folder / MODELS_INFO, infos)
    _remove_old_numbers(folder, scenes, len(ids))


def _remove_old_numbers(folder: Path, scenes: list[Path], count: int) -> None:
    """A scene that has left the manifest would name other models by now."""
    left = {file.parent for file in folder.glob(f"train/*/{SCENE_OBJECTS}")} - set(scenes)
    models = (re.fullmatch(r"obj_(\d{6})\.ply", file.name) for file in folder.glob("models/obj_*.ply"))
    spare = [folder / "models" / match[0] for match in models if match and int(match[1]) > count]
    for file in [*spare, *(scene / SCENE_POSES for scene in left)]:
        with suppress(OSError):
            file.unlink()
