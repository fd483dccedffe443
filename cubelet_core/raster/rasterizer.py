"""The renderer: keeps compiled meshes and textures, threads and frame memory, and calls the kernels."""

import os
import threading
import weakref
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np

from cubelet_core.arrays import Floats, Floats32, Ints32
from cubelet_core.assets.model import Image, Surface, Texture
from cubelet_core.browser import IN_BROWSER
from cubelet_core.errors import InvalidValueError, LimitError
from cubelet_core.frame import OUTPUTS, Frame, Outputs, frame_of
from cubelet_core.geometry.color import linear_from_srgb
from cubelet_core.geometry.mesh import Mesh
from cubelet_core.raster import compiled
from cubelet_core.raster.background import backdrop_pixels, sky_pixels, solid_pixel
from cubelet_core.raster.draw_list import DrawList
from cubelet_core.raster.frame_memory import FrameMemory
from cubelet_core.raster.records import environment_from_world, pack_factors, pack_lights, pack_settings
from cubelet_core.raster.settings import Gradient, RenderSettings
from cubelet_core.raster.shadows import ShadowMaps
from cubelet_core.raster.sprites import Sprites
from cubelet_core.raster.view import Previous, View

_MAX_DEFAULT_THREADS = 8  # past this, waking them costs what they save
_JOBS_PER_THREAD = 6  # enough to even out their load


# Compiled meshes and mipmaps are immutable, so all renderers share them for as long as their sources live.
_meshes: defaultdict[str, weakref.WeakKeyDictionary[Mesh, Any]] = defaultdict(weakref.WeakKeyDictionary)
_mipmaps: weakref.WeakKeyDictionary[Image, dict[object, Any]] = weakref.WeakKeyDictionary()


class Rasterizer:
    """Draws on the calling thread and `threads` - 1 others, with the same pixels for any number.

    By default there is one for each processor that the process may use, up to 8.
    """

    def __init__(self, threads: int | None = None, variant: str | None = None) -> None:
        if threads is not None and not 1 <= threads <= 256:
            raise InvalidValueError(f"threads must be from 1 to 256, not {threads!r}")
        self.threads = 1 if IN_BROWSER else threads or min(usable_processors(), _MAX_DEFAULT_THREADS)
        self._variant = variant or compiled.DEFAULT_VARIANT
        self._kernels = compiled.load(self._variant)
        self._start_empty()

    def _start_empty(self) -> None:
        self._memory = FrameMemory()
        self._pool: _ThreadPool | None = None
        self._items: tuple[tuple[DrawList, int], Any] | None = None
        self._settings: weakref.WeakKeyDictionary[RenderSettings, Any] = weakref.WeakKeyDictionary()
        self._surfaces: dict[Surface, Any] = {}
        self._sprites: tuple[Sprites, Any] | None = None
        self._sprite_surfaces: dict[Surface | None, Any] = {}
        self._shadow_maps = ShadowMaps(self._kernels.Casters())
        self._backdrop: tuple[object, Ints32] | None = None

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
        """`world_from_rows` holds the (N, 4, 4) matrices that the draw list's rows refer to."""
        try:
            camera = self.compile_view(draws, world_from_rows, draws.poses, view, size, previous)
            if "color" in outputs:
                self.light(camera, view, settings, size, self.pool)
            planes = self._memory.planes(outputs, size[::-1])
            self.pool().draw([camera], (0,), 1, planes)
        except MemoryError:
            raise out_of_memory(size) from None
        return frame_of(planes, view)

    def close(self) -> None:
        """Stop the threads and let go of memory. A later render makes it all again."""
        if self._pool:
            self._pool.close()
        self._start_empty()

    def pool(self) -> Any:
        """The kernels' ThreadPool."""
        if self._pool is None or self._pool.process != os.getpid():  # threads do not survive a fork
            self._pool = _ThreadPool(self._kernels, self.threads)
        return self._pool.kernel

    def compile_view(
        self,
        draws: DrawList,
        world_from_rows: Floats,
        poses: Floats32,
        view: View,
        size: tuple[int, int],
        previous: Previous | None,
    ) -> Any:
        """The kernels' CompiledView, as yet without light. Later changes of the draw list do not reach it."""
        if self._items is None or self._items[0] != (draws, draws.version):
            self._items = (draws, draws.version), self._compile(draws)
        camera = self._kernels.CompiledView(self._items[1], world_from_rows, poses, view, *size)
        if previous:
            camera.set_previous(*previous)
        if draws.sprites:
            self._compile_sprites(draws.sprites).show_in(camera)
        return camera

    def light(
        self,
        camera: Any,
        view: View,
        settings: RenderSettings,
        size: tuple[int, int],
        pool: Callable[[], Any],
    ) -> None:
        """Give a compiled view its settings and shadows. `pool` is called before a map is drawn over."""
        known = self._settings.get(settings) or self._settings.setdefault(settings, self._pack(settings))
        background, environment, backdrop = settings.background, settings.environment, None
        if isinstance(background, Image):
            if self._backdrop is None or self._backdrop[0] != (background, size):
                self._backdrop = ((background, size), backdrop_pixels(background, size))
            backdrop = self._backdrop[1]
        turn = environment and environment_from_world(environment, view.up).ravel().tolist()
        shadows = self._shadow_maps.update(pool, camera, settings.lights, view, size[0] / size[1])
        camera.set_settings(known, settings.antialias, backdrop, turn, shadows)

    def _compile(self, draws: DrawList) -> Any:
        meshes = [mesh and self._mesh(mesh) for mesh in draws.meshes.values]
        self._surfaces = {
            surface: self._surfaces.get(surface) or self._surface(surface)
            for surface in draws.surfaces.values
            if surface
        }
        surfaces = [surface and self._surfaces[surface] for surface in draws.surfaces.values]
        jobs = 1 if self.threads == 1 else self.threads * _JOBS_PER_THREAD
        return self._kernels.CompiledItems(
            draws.items.tobytes(), draws.parts.tobytes(), draws.order(), meshes, surfaces, jobs
        )

    def _compile_sprites(self, sprites: Sprites) -> Any:
        if self._sprites is None or self._sprites[0] is not sprites:
            surfaces = [
                each and (self._sprite_surfaces.get(each) or self._surface(each)) for each in sprites.surfaces
            ]
            self._sprite_surfaces = dict(zip(sprites.surfaces, surfaces, strict=True))
            records = sprites.records.view(np.uint8)
            self._sprites = sprites, self._kernels.CompiledSprites(records, surfaces, sprites.has_labels)
        return self._sprites[1]

    def _surface(self, surface: Surface) -> Any:
        return self._kernels.CompiledSurface(surface, pack_factors(surface).tobytes(), self._mipmap)

    def _pack(self, settings: RenderSettings) -> Any:
        background, environment = settings.background, settings.environment
        return self._kernels.CompiledSettings(
            pack_settings(settings).tobytes(),
            pack_lights(settings.lights).tobytes(),
            settings.lights,
            0 if isinstance(background, Gradient | Image) else solid_pixel(background),
            sky_pixels(background) if isinstance(background, Gradient) else None,
            environment and environment.map.texels,
            environment and environment.background,
        )

    def _mesh(self, mesh: Mesh) -> Any:
        known = _meshes[self._variant]
        return known.get(mesh) or known.setdefault(mesh, self._kernels.CompiledMesh(mesh))

    def _mipmap(self, texture: Texture, content: str) -> Any:
        repeats = (texture.wrap_u == "repeat", texture.wrap_v == "repeat")
        known, key = _mipmaps.setdefault(texture.image, {}), (self._variant, content, repeats)
        if key not in known:
            pixels, values = texture.image.pixels, np.arange(256) / 255
            if content == "alpha":
                pixels = np.broadcast_to(pixels[..., 3:], pixels.shape)
            linear = linear_from_srgb(values) if content == "srgb" else values
            known[key] = self._kernels.Mipmap(pixels, linear, *repeats)
        return known[key]


class _ThreadPool:
    """The kernels' pool with its threads, which end when this is closed or collected."""

    def __init__(self, kernels: Any, size: int) -> None:
        self.kernel = kernels.ThreadPool(size)
        self.process = os.getpid()
        self._threads = [
            threading.Thread(target=self.kernel.run_worker, args=(index,), name="cubelet-raster", daemon=True)
            for index in range(1, size)
        ]
        self._stop = weakref.finalize(self, self.kernel.stop)
        for thread in self._threads:
            thread.start()

    def close(self) -> None:
        self._stop()
        for thread in self._threads:
            thread.join()


def out_of_memory(size: tuple[int, int]) -> LimitError:
    return LimitError(f"there is not enough memory to draw this world at {size[0]}x{size[1]}")


def usable_processors() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
