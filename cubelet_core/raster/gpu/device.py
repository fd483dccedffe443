"""The one wgpu device of a process, and the few things that everything else asks of it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np

from cubelet_core.arrays import Array
from cubelet_core.errors import LimitError, RendererError
from cubelet_core.limits import Limit

Handle = Any  # an object of wgpu's

_BACKENDS = ("Vulkan", "Metal", "D3D12")  # not OpenGL, where wgpu lacks some of what the shaders need
_BEST_FIRST = ("DiscreteGPU", "IntegratedGPU", "VirtualGPU", "Unknown", "CPU")
_ROW_BYTES = 256  # a copy out of a texture pads its rows to a multiple of this


@cache
def shared_device() -> "Device":
    """Opened on first use and then kept, so that shaders are compiled once for all renderers."""
    try:
        import wgpu
    except ImportError:
        raise RendererError('the GPU renderer needs wgpu: pip install "cubelet[gpu]"') from None
    adapters = [one for one in wgpu.gpu.enumerate_adapters_sync() if one.info["backend_type"] in _BACKENDS]
    if not adapters:
        raise RendererError(
            "the GPU renderer found no Vulkan, Metal or Direct3D 12 adapter. Install your graphics card's "
            "driver, or a software one (on Debian or Ubuntu: apt install mesa-vulkan-drivers libvulkan1)"
        )
    best = min(adapters, key=lambda adapter: _BEST_FIRST.index(adapter.info["adapter_type"]))
    return Device(best.request_device_sync(), wgpu.GPUError)


class Device:
    def __init__(self, handle: Handle, error: type[Exception]) -> None:
        self.handle, self.queue = handle, handle.queue
        self.name: str = handle.adapter.info["device"]
        self.limits: dict[str, int] = dict(handle.limits)
        self._error = error
        self._process = os.getpid()

    @contextmanager
    def working(self) -> Iterator[None]:
        """Around any use. It turns what a user can run into into Cubelet's errors."""
        if os.getpid() != self._process:  # the driver's threads are gone, and it would wait for them forever
            raise RendererError('the GPU does not survive a fork; start processes with the "spawn" method')
        try:
            yield
        except (self._error, MemoryError) as error:
            # wgpu reports an allocation that failed as a validation error.
            if isinstance(error, MemoryError) or "Not enough memory" in str(error):
                raise LimitError(f"the adapter {self.name} has too little memory for this picture") from None
            raise RendererError(f"the adapter {self.name} failed: {error}") from error

    def check(self, limit: str, amount: int, unit: str, subject: str) -> None:
        """Raise `LimitError` if `amount` is past one of the adapter's limits."""
        Limit(self.limits[limit], unit).check(amount, f"{subject} on the adapter {self.name}")

    def shader(self, *names: str, prelude: str = "") -> Handle:
        """The files of these names in `shaders/`, as one module."""
        texts = [(files(__package__) / "shaders" / f"{name}.wgsl").read_text("utf-8") for name in names]
        return self.handle.create_shader_module(code="\n".join([prelude, *texts]))

    def buffer(self, values: Array, usage: str, subject: str) -> Handle:
        self.check("max-buffer-size", values.nbytes, "bytes", subject)
        if usage == "STORAGE":
            self.check("max-storage-buffer-binding-size", values.nbytes, "bytes", subject)
        buffer = self.handle.create_buffer(size=values.nbytes, usage=f"{usage}|COPY_DST")
        self.write(buffer, values)
        return buffer

    def record(self, values: list[float]) -> Handle:
        """A shader's struct of floats.

        Not a uniform buffer: with those, Mesa 22's software driver leaks megabytes in every frame.
        """
        return self.buffer(np.array(values, np.float32), "STORAGE", "record")

    def write(self, buffer: Handle, values: Array, offset: int = 0) -> None:
        self.queue.write_buffer(buffer, offset, values.ravel().view(np.uint8))

    def texture(
        self,
        size: tuple[int, int],
        format: str,
        subject: str,
        layers: int = 1,
        samples: int = 1,
        levels: int = 1,
    ) -> Handle:
        self.check("max-texture-dimension-2d", max(size), "pixels a side", subject)
        self.check("max-texture-array-layers", layers, "layers", subject)
        usage = "RENDER_ATTACHMENT|TEXTURE_BINDING" + ("|COPY_SRC|COPY_DST" if samples == 1 else "")
        return self.handle.create_texture(
            size=(*size, layers), format=format, usage=usage, sample_count=samples, mip_level_count=levels
        )

    def upload_texture(self, pixels: Array, format: str, subject: str, levels: int = 1) -> Handle:
        """A texture whose first level holds these rows of four-byte pixels."""
        height, width = pixels.shape[:2]
        texture = self.texture((width, height), format, subject, levels=levels)
        rows = np.ascontiguousarray(pixels)
        self.queue.write_texture({"texture": texture}, rows, {"bytes_per_row": 4 * width}, (width, height, 1))
        return texture

    def read(self, texture: Handle, size: tuple[int, int]) -> Array:
        """The top left of a texture of four-byte pixels, as (H, W, 4) bytes. Waits until it is drawn."""
        width, height = size
        row_bytes = -(-4 * width // _ROW_BYTES) * _ROW_BYTES
        memory = self.queue.read_texture({"texture": texture}, {"bytes_per_row": row_bytes}, (*size, 1))
        return np.ascontiguousarray(np.frombuffer(memory, np.uint8).reshape(height, -1, 4)[:, :width])

    def bind(self, layout: Handle, *resources: Handle) -> Handle:
        """A bind group of buffers, texture views and samplers, numbered from 0."""
        entries = [{"binding": number, "resource": resource} for number, resource in enumerate(resources)]
        return self.handle.create_bind_group(layout=layout, entries=entries)

    @contextmanager
    def render_pass(
        self, size: tuple[int, int], colors: list[Handle], depth: Handle = None, load: str = "clear"
    ) -> Iterator[Handle]:
        """A pass into the top left of these texture views, cleared to zero. It is submitted at its end.

        A `load` of "load" keeps the depth buffer.
        """
        encoder = self.handle.create_command_encoder()
        render_pass = encoder.begin_render_pass(
            color_attachments=[
                {"view": view, "clear_value": (0, 0, 0, 0), "load_op": "clear", "store_op": "store"}
                for view in colors
            ],
            depth_stencil_attachment=depth
            and {"view": depth, "depth_clear_value": 0, "depth_load_op": load, "depth_store_op": "store"},
        )
        render_pass.set_viewport(0, 0, *size, 0, 1)
        render_pass.set_scissor_rect(0, 0, *size)
        yield render_pass
        render_pass.end()
        self.queue.submit([encoder.finish()])

    def fullscreen(self, pipeline: Handle, target: Handle, size: tuple[int, int], *resources: Handle) -> None:
        """Run a fragment shader for each pixel of a texture view."""
        with self.render_pass(size, [target]) as render_pass:
            render_pass.set_pipeline(pipeline)
            render_pass.set_bind_group(0, self.bind(pipeline.get_bind_group_layout(0), *resources))
            render_pass.draw(3)
