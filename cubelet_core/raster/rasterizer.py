"""The renderer: keeps compiled meshes and textures, threads and frame memory, and calls the kernels."""

import os
import threading
import weakref
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from cubelet_core.arrays import Array, Floats, Ints32
from cubelet_core.assets.model import Image, Surface, Texture
from cubelet_core.errors import InvalidValueError, LimitError
from cubelet_core.frame import OUTPUTS, Frame, Outputs, frame_of
from cubelet_core.geometry.color import linear_from_srgb
from cubelet_core.geometry.mesh import Mesh
from cubelet_core.raster import compiled
from cubelet_core.raster.background import backdrop_pixels, sky_pixels, solid_pixel
from cubelet_core.raster.draw_list import DrawList
from cubelet_core.raster.records import environment_from_view, pack_factors, pack_lights, pack_settings
from cubelet_core.raster.settings import Gradient, Light, RenderSettings
from cubelet_core.raster.shadows import ShadowMaps, Shadows
from cubelet_core.raster.view import View

_MAX_DEFAULT_THREADS = 8  # past this, waking them costs what they save
_JOBS_PER_THREAD = 6  # enough to even out their load
_SPARE_BUFFERS = 3
_FEW_PIXELS = 10_000  # the C library keeps blocks this small for reuse by itself
_UNLIT = RenderSettings()  # for a frame without colour


# Compiled meshes and mipmaps are immutable, so all renderers share them for as long as their sources live.
_meshes: defaultdict[str, weakref.WeakKeyDictionary[Mesh, Any]] = defaultdict(weakref.WeakKeyDictionary)
_mipmaps: weakref.WeakKeyDictionary[Image, dict[object, Any]] = weakref.WeakKeyDictionary()


class _FrameData(NamedTuple):
    """`RenderSettings` as the kernels take them."""

    lights: tuple[Light, ...]
    packed_settings: bytes
    packed_lights: bytes
    shadows: Shadows
    background: int = 0
    sky: Ints32 | None = None
    backdrop: Ints32 | None = None
    environment: Ints32 | None = None
    environment_from_view: list[float] | None = None
    shows_environment: bool = False


class Rasterizer:
    """Draws on the calling thread and `threads` - 1 others, with the same pixels for any number.

    By default there is one for each processor that the process may use, up to 8.
    """

    def __init__(self, threads: int | None = None, variant: str | None = None) -> None:
        if threads is not None and not 1 <= threads <= 256:
            raise InvalidValueError(f"threads must be from 1 to 256, not {threads!r}")
        self.threads = threads or min(usable_processors(), _MAX_DEFAULT_THREADS)
        self._variant = variant or compiled.DEFAULT_VARIANT
        self._kernels = compiled.load(self._variant)
        self._start_empty()

    def _start_empty(self) -> None:
        self._pipeline = self._kernels.Pipeline()
        self._pool: _ThreadPool | None = None
        self._listed: tuple[DrawList, int] | None = None
        self._packed: weakref.WeakKeyDictionary[RenderSettings, tuple[bytes, bytes]] = (
            weakref.WeakKeyDictionary()
        )
        self._surfaces: dict[Surface, Any] = {}
        self._shadow_maps = ShadowMaps(self._pipeline)
        self._backdrop: tuple[object, Ints32] | None = None
        self._spare: list[Ints32] = []

    def render(
        self,
        draws: DrawList,
        world_from_rows: Floats,
        view: View,
        settings: RenderSettings,
        size: tuple[int, int],
        outputs: Outputs = OUTPUTS,
    ) -> Frame:
        """`world_from_rows` holds the (N, 4, 4) matrices that the draw list's rows refer to."""
        try:
            return self._render(draws, world_from_rows, view, settings, size, outputs)
        except MemoryError:
            raise LimitError(
                f"there is not enough memory to draw this world at {size[0]}x{size[1]}"
            ) from None

    def close(self) -> None:
        """Stop the threads and let go of memory. A later render makes it all again."""
        if self._pool:
            self._pool.close()
        self._start_empty()

    def _render(
        self,
        draws: DrawList,
        world_from_rows: Floats,
        view: View,
        settings: RenderSettings,
        size: tuple[int, int],
        outputs: Outputs,
    ) -> Frame:
        width, height = size
        if self._listed != (draws, draws.version):
            self._compile(draws)
        if self._pool is None or self._pool.process != os.getpid():  # threads do not survive a fork
            self._pool = _ThreadPool(self._kernels, self.threads)
        pool, pipeline = self._pool.kernel, self._pipeline
        pipeline.place(world_from_rows, draws.poses, view.position.tolist())
        if "color" in outputs:
            shadows = self._shadow_maps.update(pool, settings.lights, view, width / height)
        else:
            settings, shadows = _UNLIT, {}
        frame_data = self._frame_data(settings, shadows, size)
        if environment := settings.environment:
            frame_data = frame_data._replace(
                environment=environment.map.texels,
                environment_from_view=environment_from_view(environment, view).ravel().tolist(),
                shows_environment=environment.background,
            )
        planes = dict(zip(outputs, self._planes(len(outputs), width * height), strict=True))
        pipeline.draw(pool, view, frame_data, size, settings.antialias, *map(planes.get, OUTPUTS))
        return frame_of({name: _shaped(plane, name, size) for name, plane in planes.items()}, view)

    def _compile(self, draws: DrawList) -> None:
        meshes = [mesh and self._mesh(mesh) for mesh in draws.meshes.values]
        self._surfaces = {
            surface: self._surfaces.get(surface)
            or self._kernels.CompiledSurface(surface, pack_factors(surface).tobytes(), self._mipmap)
            for surface in draws.surfaces.values
            if surface
        }
        surfaces = [surface and self._surfaces[surface] for surface in draws.surfaces.values]
        jobs = 1 if self.threads == 1 else self.threads * _JOBS_PER_THREAD
        self._pipeline.set_items(
            draws.items.view(np.uint8), draws.parts.view(np.uint8), draws.order(), meshes, surfaces, jobs
        )
        self._listed = (draws, draws.version)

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

    def _frame_data(self, settings: RenderSettings, shadows: Shadows, size: tuple[int, int]) -> _FrameData:
        if settings not in self._packed:
            self._packed[settings] = pack_settings(settings).tobytes(), pack_lights(settings.lights).tobytes()
        shared, background = (settings.lights, *self._packed[settings], shadows), settings.background
        if isinstance(background, Gradient):
            return _FrameData(*shared, sky=sky_pixels(background))
        if not isinstance(background, Image):
            return _FrameData(*shared, solid_pixel(background))
        if self._backdrop is None or self._backdrop[0] != (background, size):
            self._backdrop = ((background, size), backdrop_pixels(background, size))
        return _FrameData(*shared, backdrop=self._backdrop[1])

    def _planes(self, count: int, pixels: int) -> Ints32:
        """Memory for a frame. Fresh pages cost as much as drawing, so a dead frame's are used again."""
        if pixels < _FEW_PIXELS:
            return np.empty((count, pixels), np.int32)
        spare = self._spare
        while spare and spare[-1].size != count * pixels:
            spare.pop()
        memory = spare.pop() if spare else _aligned(count * pixels)
        # Every view that the user takes of the frame keeps this array alive, as its base.
        owner = np.frombuffer(memory.data, np.int32)
        weakref.finalize(owner, _recycle, spare, memory).atexit = False
        return owner.reshape(count, pixels)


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


def _shaped(plane: Ints32, name: str, size: tuple[int, int]) -> Array:
    width, height = size
    if name == "color":
        return plane.view(np.uint8).reshape(height, width, 4)
    return (plane.view(np.float32) if name == "depth" else plane).reshape(height, width)


def _aligned(count: int) -> Ints32:
    """On a cache line, so that neighbouring tiles, and the threads that draw them, share none."""
    memory = np.empty(count + 16, np.int32)
    return memory[-memory.ctypes.data % 64 // 4 :][:count]


def _recycle(spare: list[Ints32], memory: Ints32) -> None:
    if len(spare) < _SPARE_BUFFERS:
        spare.append(memory)


def usable_processors() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
