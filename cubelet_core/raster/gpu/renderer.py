"""The renderer: keeps a scene, shadow maps and render targets on the adapter, and runs a frame's passes."""

import numpy as np

from cubelet_core.arrays import Floats
from cubelet_core.assets.model import Image
from cubelet_core.frame import OUTPUTS, Frame, Outputs, Planes, frame_of
from cubelet_core.raster.background import backdrop_pixels, pack, sky_pixels
from cubelet_core.raster.draw_list import DrawList
from cubelet_core.raster.gpu.batches import Batches
from cubelet_core.raster.gpu.device import Handle, shared_device
from cubelet_core.raster.gpu.lighting import bind_settings
from cubelet_core.raster.gpu.pipelines import COLORS
from cubelet_core.raster.gpu.scene import Scene
from cubelet_core.raster.gpu.shadows import ShadowMaps
from cubelet_core.raster.gpu.sprites import SpriteBatches
from cubelet_core.raster.gpu.surfaces import Surfaces
from cubelet_core.raster.gpu.targets import RenderTargets
from cubelet_core.raster.rasterizer import Rasterizer
from cubelet_core.raster.settings import Gradient, RenderSettings
from cubelet_core.raster.view import Previous, View

_SAMPLES = 4  # the one count above 1 that every adapter has


class GpuRenderer:
    """Draws on the best adapter that wgpu finds. Without one, `RendererError` says what to install."""

    def __init__(self) -> None:
        self._device = shared_device()
        self._scene: tuple[Scene, ShadowMaps] | None = None
        self._targets: RenderTargets | None = None
        self._background: tuple[object, Handle] | None = None
        self._sprite_surfaces = Surfaces(self._device)
        self._labeller = Rasterizer()

    def render(
        self,
        draws: DrawList,
        world_from_rows: Floats,
        view: View,
        settings: RenderSettings,
        size: tuple[int, int],
        outputs: Outputs = OUTPUTS,
        previous: Previous | None = None,
    ) -> Frame:
        """The adapter draws colour, depth and ids, and the CPU's rasterizer any other plane."""
        own = tuple(name for name in outputs if name in OUTPUTS)
        planes = self._draw(draws, world_from_rows, view, settings, size, own) if own else {}
        if labels := outputs[len(own) :]:
            frame = self._labeller.render(draws, world_from_rows, view, settings, size, labels, previous)
            planes |= {name: getattr(frame, name) for name in labels}
        return frame_of(planes, view)

    def _draw(
        self,
        draws: DrawList,
        world_from_rows: Floats,
        view: View,
        settings: RenderSettings,
        size: tuple[int, int],
        outputs: Outputs,
    ) -> Planes:
        device = self._device
        with device.working(), np.errstate(all="ignore"):  # what has no finite place is simply not drawn
            targets = self._targets_for(size, _SAMPLES if settings.antialias else 1)
            if self._scene is None or self._scene[0].draws is not draws:
                self._scene = (scene := Scene(device, draws)), ShadowMaps(scene)
            scene, shadow_maps = self._scene
            scene.update(world_from_rows, view)
            shown = scene.instances.shown
            if view.hidden:
                shown = shown & ~np.isin(scene.instances.items["entity"], view.hidden)
            sprites = (
                SpriteBatches(device, self._sprite_surfaces, draws.sprites, view) if draws.sprites else None
            )
            batches = Batches(scene, shown, view, size, sprites)
            if "depth" in outputs or "ids" in outputs:
                targets.depth_pass(batches, size)
            if "color" in outputs:
                lighting = bind_settings(device, settings, shadow_maps, view, size[0] / size[1])
                if settings.environment and settings.environment.background:
                    background, sky = targets.skybox_pass(batches, size, lighting), False
                else:
                    background = self._background_for(settings, size)
                    sky = isinstance(settings.background, Gradient)
                targets.color_pass(batches, size, lighting, background, sky)
            return targets.read(size, outputs)

    def close(self) -> None:
        """Give the adapter's memory back. A later render uploads everything again."""
        self._scene = self._targets = self._background = None
        self._sprite_surfaces = Surfaces(self._device)
        self._labeller.close()

    def _targets_for(self, size: tuple[int, int], samples: int) -> RenderTargets:
        if self._targets is None or not self._targets.fits_frame(size, samples):
            self._targets = None  # first, so that the two never need memory together
            self._targets = RenderTargets(self._device, size, samples)
        return self._targets

    def _background_for(self, settings: RenderSettings, size: tuple[int, int]) -> Handle:
        background = settings.background
        if self._background is None or self._background[0] != (background, size):
            if isinstance(background, Image):
                rows = backdrop_pixels(background, size).reshape(size[::-1])
            else:
                rows = (sky_pixels(background) if isinstance(background, Gradient) else pack(background))[
                    None
                ]
            self._background = (
                (background, size),
                self._device.upload_texture(rows, COLORS, "background").create_view(),
            )
        return self._background[1]
