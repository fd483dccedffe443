"""COCO's instance annotations: a whole file for each source, and one for the folder."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import Raw, json

from cubelet.batch.labels.layout import COCO_DESCRIPTION, COCO_INDEX, coco_file, read_json, write_json
from cubelet_core.frame import Frame
from cubelet_core.masks import Box, Mask, ObjectMasks

_Entry = dict[str, Any]


class CocoFile:
    def __init__(self, folder: Path, name: str) -> None:
        self._path = folder / coco_file(name)
        self._images: list[_Entry] = []
        self._annotations: list[_Entry] = []
        self._categories: set[str] = set()

    def add(
        self, frame: Frame, picture: str, objects: dict[int, ObjectMasks], categories: dict[int, str]
    ) -> None:
        """A category counts also where nothing of it shows, so that its id does not depend on the views."""
        (width, height), image = frame.size, len(self._images) + 1
        self._images.append({"id": image, "file_name": picture, "width": width, "height": height})
        self._categories.update(categories.values())
        for entity, masks in objects.items():
            if box := masks.visible_box:
                self._annotations.append(
                    {
                        "id": len(self._annotations) + 1,
                        "image_id": image,
                        "category_id": categories[entity],  # a name, until all of them are known
                        "iscrowd": 0,
                        "bbox": corner_and_size(box),
                        "area": masks.visible_area,
                        "segmentation": _run_lengths(masks.visible),
                        "amodal_bbox": corner_and_size(masks.amodal_box),
                        "amodal_area": masks.amodal_area,
                        "amodal_segmentation": _run_lengths(masks.amodal),
                        "visible_fraction": masks.visible_fraction,
                        "entity": entity,
                    }
                )

    def write(self) -> None:
        ids = _category_ids(self._categories)
        annotations = [each | {"category_id": ids[each["category_id"]]} for each in self._annotations]
        _write(self._path, ids, self._images, annotations)


def write_coco_index(folder: Path, names: list[str]) -> None:
    """Join the files of the sources with these names."""
    paths = [folder / coco_file(name) for name in names]
    ids = _category_ids(each["name"] for path in paths for each in read_json(path)["categories"])
    images: list[_Entry] = []
    annotations: list[Raw] = []  # as text, which takes a tenth of the memory
    for part in map(read_json, paths):
        categories, before = {each["id"]: ids[each["name"]] for each in part["categories"]}, len(images)
        images += [each | {"id": before + each["id"]} for each in part["images"]]
        for each in part["annotations"]:
            each["id"], each["image_id"] = len(annotations) + 1, before + each["image_id"]
            each["category_id"] = categories[each["category_id"]]
            annotations.append(Raw(json.encode(each)))
    _write(folder / COCO_INDEX, ids, images, annotations)


def corner_and_size(box: Box) -> list[int]:
    left, top, right, bottom = box
    return [left, top, right - left, bottom - top]


def _category_ids(names: Iterable[str]) -> dict[str, int]:
    return {name: number for number, name in enumerate(sorted(set(names)), 1)}


def _write(path: Path, ids: dict[str, int], images: list[_Entry], annotations: list[Any]) -> None:
    categories = [{"id": number, "name": name} for name, number in ids.items()]
    head = {"info": {"description": COCO_DESCRIPTION}, "licenses": []}
    write_json(path, head | {"categories": categories, "images": images, "annotations": annotations})


def _run_lengths(mask: Mask) -> _Entry:
    """Uncompressed RLE: the runs go down the columns, and the first is of pixels that are off."""
    changes = np.flatnonzero(np.diff(mask.ravel(order="F"), prepend=False))
    return {
        "size": mask.shape,
        "counts": Raw(json.encode(np.diff([0, *changes.tolist(), mask.size]).tolist())),
    }
