"""What a renderer is, and the choice between the two."""

from typing import Literal, Protocol, get_args

from cubelet_core.arrays import Floats
from cubelet_core.errors import InvalidValueError
from cubelet_core.frame import OUTPUTS, Frame, Outputs
from cubelet_core.raster.draw_list import DrawList
from cubelet_core.raster.rasterizer import Rasterizer
from cubelet_core.raster.settings import RenderSettings
from cubelet_core.raster.view import Previous, View

RendererName = Literal["cpu", "gpu"]


class Renderer(Protocol):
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
        """`world_from_rows` holds the (N, 4, 4) matrices that the draw list's rows refer to.

        Depth and ids are those at the pixels' centres, with anti-aliasing or without. Only the planes in
        `outputs` are drawn, and "flow" needs the `previous` moment.
        """

    def close(self) -> None:
        """Let go of threads and device memory. A later render takes them again."""


def open_renderer(name: RendererName = "cpu", threads: int | None = None) -> Renderer:
    """`threads` matters only to the CPU's."""
    if name == "cpu":
        return Rasterizer(threads)
    if name == "gpu":
        from cubelet_core.raster.gpu.renderer import GpuRenderer

        return GpuRenderer()
    raise InvalidValueError(f"renderer can be {' or '.join(get_args(RendererName))}, not {name!r}")
