"""Voxels that a CubeObject's fields do not describe are stored in the scene file itself.

The document's `voxelData` lists each distinct box as a .cubebox file in Base64, and a CubeObject's
`voxelData` is its place in that list. One file can be replaced atomically, copied and renamed.
"""

from binascii import a2b_base64, b2a_base64
from typing import Any

from components.voxels import CubeObject
from cubelet_core.errors import CubeletError
from cubelet_core.voxel.box import CubeBox
from cubelet_core.voxel.snapshot import SUFFIX, decode_snapshot, encode_snapshot
from ecs.world import World
from scenes.document import Document
from scenes.report import Report, shown
from systems.voxels import VoxelSource

KEY = "voxelData"


def embed_edited_voxels(world: World, document: Document) -> None:
    source = world.resource(VoxelSource)
    indices: dict[CubeBox, int] = {}
    for entity, written in zip(world.entities(), document["entities"], strict=True):
        voxels = world.try_get(entity, CubeObject)
        if voxels is None or voxels.box is None:
            continue
        fields, side_file = written["components"]["CubeObject"], _is_side_file(voxels.model_path)
        if side_file:
            del fields["modelPath"]
        if side_file or source.is_edited(entity, voxels):
            fields[KEY] = indices.setdefault(voxels.box, len(indices))
    if indices:
        document[KEY] = [b2a_base64(encode_snapshot(box), newline=False).decode() for box in indices]


class EmbeddedVoxels:
    """The boxes of a document that is being read."""

    def __init__(self, given: Any, report: Report) -> None:
        self._report = report
        texts = report.optional(given, list, f"$.{KEY}")
        self._boxes = [self._decode(text, f"$.{KEY}[{index}]") for index, text in enumerate(texts)]

    def box(self, index: Any, place: str) -> CubeBox | None:
        if type(index) is int and 0 <= index < len(self._boxes):
            return self._boxes[index]
        self._report.error(place, f"the scene's {KEY} has no entry {shown(index)}")
        return None

    def _decode(self, text: Any, place: str) -> CubeBox | None:
        try:
            return decode_snapshot(a2b_base64(text)) if self._report.expect(text, str, place) else None
        except (CubeletError, ValueError) as error:
            self._report.error(place, f"the voxels cannot be read: {error}")
            return None


def _is_side_file(path: str) -> bool:
    """Release 0.1.0 saved edits as SCENE.voxels/N.cubebox. A new save does not depend on that folder."""
    folder, _, name = path.replace("\\", "/").rpartition("/")
    return folder.endswith(".voxels") and name.endswith(SUFFIX)
