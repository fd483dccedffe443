"""One source as a scene of a BOP dataset. Lengths are in millimetres there."""

import math
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from cubelet.batch.labels.bop_models import MILLIMETRES, RigidModels
from cubelet.batch.labels.coco import corner_and_size
from cubelet.batch.labels.layout import SCENE_CAMERA, SCENE_INFO, SCENE_OBJECTS, write_json
from cubelet_core.arrays import Array
from cubelet_core.assets.images import save_png
from cubelet_core.errors import InvalidValueError
from cubelet_core.frame import Frame
from cubelet_core.masks import ObjectMasks
from ecs.world import World
from systems.render.masks import Objects

_NO_BOX = [-1, -1, -1, -1]
_DEEPEST = 65535  # of a 16-bit PNG
_NUMBERED = re.compile(r"(rgb|depth|mask|mask_visib)/\d{6}(_\d{6,})?\.(png|jpe?g)")


class BopScene:
    def __init__(self, world: World, folder: Path, name: str) -> None:
        self._folder, self._name, self._models = folder / name, name, RigidModels(world, folder)
        self._cameras: dict[int, dict[str, Any]] = {}
        self._infos: dict[int, list[dict[str, Any]]] = {}
        self._poses: dict[int, list[dict[str, Any]]] = {}
        self._kinds: set[tuple[str, str]] = set()
        self._written: list[str] = []

    def add(
        self, frame: Frame, masks: dict[int, ObjectMasks], categories: dict[int, str], objects: Objects
    ) -> None:
        """A model counts also where nothing of it shows, so that its id does not depend on the views."""
        if not (frame.view and frame.view.perspective):
            raise InvalidValueError("BOP has only perspective cameras, and this one is orthographic")
        image, camera_from_world = len(self._cameras), np.linalg.inv(frame.world_from_camera)
        depth, scale = _whole_depths(frame)
        self._save(f"depth/{image:06}.png", depth)
        lens = {"cam_K": frame.intrinsics.ravel().tolist(), "depth_scale": scale}
        self._cameras[image] = lens | _pose(camera_from_world, "w2c")
        poses, infos = self._poses.setdefault(image, []), self._infos.setdefault(image, [])
        for entity, members in objects.items():
            if (placed := self._models.placed(entity, members)) is None:
                continue
            self._kinds.add(kind := (categories[entity], placed.mesh))
            if entity in masks:
                for subfolder, mask in (
                    ("mask", masks[entity].amodal),
                    ("mask_visib", masks[entity].visible),
                ):
                    self._save(f"{subfolder}/{image:06}_{len(poses):06}.png", mask * np.uint8(255))
                pose = _pose(camera_from_world @ placed.world_from_model, "m2c")
                poses.append({"object": kind, "entity": entity} | pose)
                infos.append(_visibility(masks[entity], depth))

    def write(self, pictures: list[str]) -> list[str]:
        """Gives the names of its depths and masks. Like `pictures`, they are within the output folder."""
        write_json(self._folder / SCENE_CAMERA, self._cameras)
        write_json(self._folder / SCENE_INFO, self._infos)
        write_json(self._folder / SCENE_OBJECTS, {"objects": sorted(self._kinds), "poses": self._poses})
        self._remove_all_but({*pictures, *self._written})
        return self._written

    def _save(self, name: str, pixels: Array) -> None:
        save_png(self._folder / name, pixels)
        self._written.append(f"{self._name}/{name}")

    def _remove_all_but(self, outputs: set[str]) -> None:
        """Loaders list a scene's folders, and would take an earlier run's images for this one's."""
        for file in self._folder.glob("*/*"):
            inside = file.relative_to(self._folder).as_posix()
            if _NUMBERED.fullmatch(inside) and f"{self._name}/{inside}" not in outputs:
                with suppress(OSError):
                    file.unlink()


def _whole_depths(frame: Frame) -> tuple[Array, float]:
    """uint16 with 0 where nothing is, and the millimetres of its unit: the fewest tenths that will do."""
    depth = np.where(np.isfinite(frame.depth), frame.depth.astype(np.float64) * MILLIMETRES, 0)
    scale = max(math.ceil(10 * depth.max() / _DEEPEST), 1) / 10
    return np.maximum(np.rint(depth / scale), depth > 0).astype(np.uint16), scale


def _pose(matrix: Array, spaces: str) -> dict[str, Any]:
    rotation, translation = matrix[:3, :3].ravel(), matrix[:3, 3] * MILLIMETRES
    return {f"cam_R_{spaces}": rotation.tolist(), f"cam_t_{spaces}": translation.tolist()}


def _visibility(masks: ObjectMasks, depth: Array) -> dict[str, Any]:
    """As BOP's toolkit has it, an object that is wholly hidden has neither box."""
    visible = masks.visible_box
    return {
        "bbox_obj": corner_and_size(masks.amodal_box) if visible else _NO_BOX,
        "bbox_visib": corner_and_size(visible) if visible else _NO_BOX,
        "px_count_all": masks.amodal_area,
        "px_count_valid": int(np.count_nonzero(depth[masks.amodal])),
        "px_count_visib": masks.visible_area,
        "visib_fract": masks.visible_fraction,
    }
