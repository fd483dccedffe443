"""The adapter's copy of a draw list."""

from functools import partial

import numpy as np

from cubelet_core.arrays import Bools, Floats
from cubelet_core.geometry.mesh import Mesh
from cubelet_core.raster.draw_list import DrawList, flat_items
from cubelet_core.raster.gpu.device import Device
from cubelet_core.raster.gpu.instances import Instances
from cubelet_core.raster.gpu.meshes import UploadedMesh
from cubelet_core.raster.gpu.poses import Poses
from cubelet_core.raster.gpu.surfaces import Surfaces, UploadedSurface
from cubelet_core.raster.gpu.uploads import Uploads
from cubelet_core.raster.view import View


class Scene:
    """`meshes` and `surfaces` go by the draw list's slots; `blended` and `groups` by its items.

    Items of one mesh and surface form a group, which is numbered by the first of them.
    """

    def __init__(self, device: Device, draws: DrawList) -> None:
        self.device, self.draws = device, draws
        self.instances = Instances(device)
        self.meshes: dict[int, UploadedMesh] = {}
        self.blended, self.groups = np.zeros(0, bool), np.zeros(0, np.int64)
        self._uploads: Uploads[Mesh, UploadedMesh] = Uploads(partial(UploadedMesh, device))
        self._surfaces, self.poses = Surfaces(device), Poses(device)
        self._version, self._items = -1, flat_items(draws)

    @property
    def surfaces(self) -> dict[int, UploadedSurface]:
        return self._surfaces.by_slot

    def update(self, world_from_rows: Floats, view: View) -> None:
        """Call once a frame."""
        touched = np.zeros(len(self._items), bool) if self._version == self.draws.version else self._follow()
        self.instances.update(
            self._items, self.meshes, touched, world_from_rows, self.draws.poses, self.poses
        )
        self.instances.choose_levels(view)
        self._version = self.draws.version
        self._uploads.next_frame()
        self._surfaces.images.next_frame()

    def _follow(self) -> Bools:
        """Upload what is new, and return which items have changed."""
        items = self._items = flat_items(self.draws)
        meshes, surfaces = self.meshes, self.surfaces
        listed = {slot: mesh for slot, mesh in enumerate(self.draws.meshes.values) if mesh}
        uploaded = {slot: self._uploads[mesh] for slot, mesh in listed.items()}
        self._surfaces.follow(self.draws.surfaces.values)
        self.meshes = uploaded  # only now that nothing can be refused
        self._uploads.set_in_use(listed.values())

        pairs = items["mesh"].astype(np.int64) << 32 | items["surface"]
        _, firsts, which = np.unique(pairs, return_index=True, return_inverse=True)
        blending = [
            slot
            for slot, one in self.surfaces.items()
            if one.source.alpha_mode == "blend" or one.source.is_glass
        ]
        self.groups, self.blended = firsts[which], np.isin(items["surface"], blending)

        # A slot can pass to another mesh or surface while an item keeps its number.
        touched = np.isin(
            items["mesh"], [slot for slot, one in self.meshes.items() if meshes.get(slot) is not one]
        )
        touched |= np.isin(
            items["surface"], [slot for slot, one in self.surfaces.items() if surfaces.get(slot) is not one]
        )
        if self.poses.follow(self.meshes):
            touched |= items["pose"] >= 0
        before = self.instances.items[: len(items)]
        touched[: len(before)] |= items[: len(before)] != before
        return touched
