"""Finds the objects in each frame of one source, and hands them to the formats' writers."""

import re
from fnmatch import fnmatchcase
from pathlib import Path, PureWindowsPath

from components.meshes import MeshRenderer
from components.voxels import CubeObject
from cubelet.batch.labels.bop_scene import BopScene
from cubelet.batch.labels.coco import CocoFile
from cubelet.batch.labels.layout import label_files
from cubelet.batch.shot import Shot
from cubelet_core.frame import Frame
from cubelet_core.text import printable
from ecs.warnings import Warnings
from ecs.world import World
from systems.render.masks import draw_masks, group_objects

_COPY_NUMBER = re.compile(r"(?<=[^\s._-])[\s._-]+\d+$")


class Labeller:
    def __init__(self, world: World, folder: Path, name: str, shot: Shot) -> None:
        self._world, self._files = world, label_files(name, shot)
        self._chosen = _matching(world, shot.objects) if shot.objects else None
        self._coco = CocoFile(folder, name) if "coco" in shot.labels else None
        self._bop = BopScene(world, folder, name) if "bop" in shot.labels else None

    def add(self, frame: Frame, picture: str) -> None:
        """`frame` must be the one that was drawn last. `picture` is the name of its colours' file."""
        objects = group_objects(self._world, self._chosen)
        masks = draw_masks(self._world, frame, objects)
        categories = {entity: _category(self._world, entity) for entity in objects}
        if self._coco:
            self._coco.add(frame, picture, masks, categories)
        if self._bop:
            self._bop.add(frame, masks, categories, objects)

    def finish(self, pictures: list[str]) -> list[str]:
        """Gives the names of all that it wrote. `pictures` are those of the source's other files."""
        if self._coco:
            self._coco.write()
        return self._files + (self._bop.write(pictures) if self._bop else [])


def _matching(world: World, patterns: tuple[str, ...]) -> list[int]:
    chosen = []
    for pattern in patterns:
        found = [entity for entity in world.entities() if fnmatchcase(world.name(entity), pattern)]
        if not found:
            world.ensure_resource(Warnings).add(f"objects: no entity's name matches {pattern!r}")
        chosen += found
    return chosen


def _category(world: World, entity: int) -> str:
    """Its name without a copy's number, or else that of what it shows."""
    name = _COPY_NUMBER.sub("", world.name(entity))
    looks = world.try_get(entity, CubeObject) or world.try_get(entity, MeshRenderer)
    if looks and not name:
        file = PureWindowsPath(looks.model_path)  # which takes either slash
        name = file.stem or getattr(looks, "mesh_id", "")
    return printable(name) or "object"
