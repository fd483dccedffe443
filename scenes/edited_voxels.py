"""Saves the voxels that a scene's own fields do not describe, in files beside it."""

from pathlib import Path

from components.voxels import CubeObject
from cubelet_core.assets.library import AssetLibrary
from cubelet_core.files import write_file
from cubelet_core.voxel.box import CubeBox
from cubelet_core.voxel.snapshot import SUFFIX, encode_snapshot
from ecs.world import World
from scenes.document import Document
from systems.voxels.resolve import Unedited


def save_edited_voxels(world: World, document: Document, scene: Path) -> None:
    """Write each distinct edited box to `SCENE.voxels/`, and point its entity in `document` at the file."""
    folder = scene.with_name(f"{scene.name}.voxels")
    unedited, library = world.ensure_resource(Unedited), world.ensure_resource(AssetLibrary)
    names: dict[CubeBox, str] = {}
    for entity, written in zip(world.entities(), document["entities"], strict=True):
        voxels = world.try_get(entity, CubeObject)
        if voxels is None or voxels.box is None:
            continue
        source = library.find(voxels.model_path) if voxels.model_path else None
        # A file that an earlier save made may be replaced by this one or the next, so it is not relied on.
        saved_before = (
            source is not None and source.parent.suffix == folder.suffix and source.suffix == SUFFIX
        )
        if voxels.box != unedited.get(entity) or saved_before:
            name = names.setdefault(voxels.box, f"{len(names) + 1}{SUFFIX}")
            fields = written["components"]["CubeObject"]
            fields.pop("terrain", None)
            fields.pop("placements", None)
            fields["modelPath"] = f"{folder.name}/{name}"
    for box, name in names.items():
        write_file(folder / name, encode_snapshot(box))
