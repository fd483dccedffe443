"""The sprites that one view sees, as instanced draw calls from back to front."""

from itertools import pairwise

import numpy as np

from cubelet_core.assets.model import Surface
from cubelet_core.raster import layouts
from cubelet_core.raster.gpu.device import Device, Handle
from cubelet_core.raster.gpu.pipelines import Stage, sprite_pipeline
from cubelet_core.raster.gpu.surfaces import Surfaces
from cubelet_core.raster.sprites import Sprites
from cubelet_core.raster.view import View

_UNTEXTURED = Surface()


class SpriteBatches:
    """`surfaces` is kept from frame to frame. `deepest` is the greatest depth that a sprite may reach."""

    def __init__(self, device: Device, surfaces: Surfaces, sprites: Sprites, view: View) -> None:
        surfaces.follow([_UNTEXTURED, *sprites.surfaces])
        surfaces.images.next_frame()
        self._device, self._surfaces, self._has_labels = device, surfaces, sprites.has_labels
        records = sprites.records
        depths = (records["position"] - view.position) @ view.view_from_world[2, :3]
        reach = np.hypot(records["half_width"], records["half_height"])
        seen = np.isfinite(depths + reach) & (depths + reach >= view.near) & (depths - reach <= view.far)
        seen &= (records["color"][:, 3] > 0) & ~np.isin(records["entity"], view.hidden)
        order = seen.nonzero()[0][np.argsort(-depths[seen].astype(np.float32), kind="stable")]
        self.deepest = float((depths + reach)[order].max(initial=view.near))
        self._nearness, records = -depths[order], records[order]
        self._textures = records["kind"] >> layouts.SPRITE_TEXTURE_SHIFT & layouts.SPRITE_TEXTURES
        self._buffer = device.buffer(records, "VERTEX", "sprites") if len(order) else None

    def draw(self, render_pass: Handle, stage: Stage, samples: int, far: float, near: float) -> bool:
        """Those whose depth is above `near`, and at most `far`. False if it leaves the pass as it was."""
        first, end = self._nearness.searchsorted((-far, -near)).tolist()
        if first >= end or not (stage == "color_pass" or (stage == "depth_pass" and self._has_labels)):
            return False
        render_pass.set_pipeline(sprite_pipeline(self._device, stage, samples))
        render_pass.set_vertex_buffer(0, self._buffer)
        changes = first + 1 + np.diff(self._textures[first:end]).nonzero()[0]
        for start, stop in pairwise([first, *changes.tolist(), end]):
            render_pass.set_bind_group(1, self._surfaces.by_slot[int(self._textures[start])].group)
            render_pass.draw(4, stop - start, 0, start)
        return True
