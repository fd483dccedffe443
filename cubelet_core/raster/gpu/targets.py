"""The textures that a frame is drawn into, and the passes that fill them."""

from functools import cached_property

import numpy as np

from cubelet_core.arrays import Array
from cubelet_core.frame import Output, Outputs
from cubelet_core.raster.gpu import pipelines
from cubelet_core.raster.gpu.batches import Batches
from cubelet_core.raster.gpu.device import Device, Handle
from cubelet_core.raster.gpu.lighting import Lighting

_MAX_WASTE = 16  # targets serve frames down to 1/16 of their pixels, such as an inset camera's


class RenderTargets:
    """Depth and ids have a pass of their own with one sample, at the pixel's centre, whatever colour has."""

    def __init__(self, device: Device, size: tuple[int, int], samples: int) -> None:
        self._device, self._size, self._samples = device, size, samples
        self._colors, self._depths, self._ids = (
            device.texture(size, format, "frame")
            for format in (pipelines.COLORS, pipelines.DEPTHS, pipelines.IDS)
        )
        self._samples_target = device.texture(
            size, pipelines.SAMPLE_COLORS, "frame", samples=samples
        ).create_view()
        self._depth_buffers = {
            count: device.texture(size, pipelines.DEPTH_BUFFER, "frame", samples=count).create_view()
            for count in {1, samples}
        }

    def fits_frame(self, size: tuple[int, int], samples: int) -> bool:
        width, height = self._size
        fits = size[0] <= width and size[1] <= height and width * height <= _MAX_WASTE * size[0] * size[1]
        return fits and samples == self._samples

    def depth_pass(self, batches: Batches, size: tuple[int, int]) -> None:
        targets = [self._depths.create_view(), self._ids.create_view()]
        with self._device.render_pass(size, targets, self._depth_buffers[1]) as render_pass:
            batches.draw(render_pass, "depth_pass")

    def skybox_pass(self, batches: Batches, size: tuple[int, int], lighting: Lighting) -> Handle:
        """Draws the environment, and returns it as a background."""
        resources = batches.view_uniform, lighting.settings, lighting.environment
        self._device.fullscreen(pipelines.skybox_pipeline(self._device), self._skybox, size, *resources)
        return self._skybox

    @cached_property
    def _skybox(self) -> Handle:
        return self._device.texture(self._size, pipelines.COLORS, "background").create_view()

    def color_pass(
        self, batches: Batches, size: tuple[int, int], lighting: Lighting, background: Handle, sky: bool
    ) -> None:
        device, samples = self._device, self._samples
        with device.render_pass(size, [self._samples_target], self._depth_buffers[samples]) as render_pass:
            render_pass.set_bind_group(2, lighting.group)
            batches.draw(render_pass, "color_pass", samples, lighting.environment is not None)
        glass = self._glass if batches.has_glass else []
        if glass:
            with device.render_pass(size, glass, self._depth_buffers[samples], "load") as render_pass:
                render_pass.set_bind_group(2, lighting.group)
                batches.draw(render_pass, "glass_pass", samples, lighting.environment is not None)
        resolving = pipelines.resolve_pipeline(device, samples, sky, bool(glass))
        resources = (
            batches.view_uniform,
            self._samples_target,
            background,
            *(glass or [self._samples_target] * 3),
        )
        device.fullscreen(resolving, self._colors.create_view(), size, *resources)

    @cached_property
    def _glass(self) -> list[Handle]:
        """Blending has one alpha, and glass filters each channel by itself, so each has a target."""
        format = pipelines.SAMPLE_COLORS
        return [
            self._device.texture(self._size, format, "glass", samples=self._samples).create_view()
            for _ in "rgb"
        ]

    def read(self, size: tuple[int, int], outputs: Outputs) -> dict[Output, Array]:
        planes: dict[Output, Array] = {}
        if "color" in outputs:
            planes["color"] = self._device.read(self._colors, size)
        if "depth" in outputs or "ids" in outputs:
            planes["ids"] = self._device.read(self._ids, size).view(np.int32)[..., 0] - 1
        if "depth" in outputs:
            depth = self._device.read(self._depths, size).view(np.float32)[..., 0]
            planes["depth"] = np.where(planes["ids"] < 0, np.float32(np.inf), depth)
        return {name: planes[name] for name in outputs}
