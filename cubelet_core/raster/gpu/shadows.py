"""The shadow maps, as layers of one texture. A map is drawn again when its view or any caster changes."""

from typing import NamedTuple

from cubelet_core.raster.gpu.batches import Batches
from cubelet_core.raster.gpu.pipelines import DEPTH_BUFFER
from cubelet_core.raster.gpu.scene import Scene
from cubelet_core.raster.settings import Light
from cubelet_core.raster.shadow_views import casting_lights, shadow_view
from cubelet_core.raster.view import View


class Shadow(NamedTuple):
    view: View
    size: int
    layer: int
    depth: tuple[float, float]  # the scale and offset from metres to clip space
    casters_version: int


class ShadowMaps:
    """`layers` is a view of the texture. Each layer is as large as the largest map."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._allocate(1, 1)

    def update(self, lights: tuple[Light, ...], view: View, aspect: float) -> dict[int, Shadow]:
        """The shadows by their lights' places in `lights`."""
        casting = casting_lights(lights)
        side, count = max((light.shadow_size for light in casting.values()), default=1), max(len(casting), 1)
        if self._texture.size != (side, side, count):
            self._allocate(side, count)
        if not (casting and (corners := self._scene.instances.caster_corners())):
            return {}
        return {
            index: self._draw(shadow_view(light, corners, view, aspect), light.shadow_size, layer)
            for layer, (index, light) in enumerate(casting.items())
        }

    def _allocate(self, side: int, count: int) -> None:
        self._texture = self._scene.device.texture((side, side), DEPTH_BUFFER, "shadow maps", count)
        self.layers = self._texture.create_view(dimension="2d-array")
        self._drawn: dict[int, Shadow] = {}

    def _draw(self, view: View, size: int, layer: int) -> Shadow:
        scene, old = self._scene, self._drawn.get(layer)
        version = scene.instances.casters_version
        if not (old and (old.size, old.casters_version) == (size, version) and old.view.same_as(view)):
            batches = Batches(
                scene, scene.instances.casters()[: len(scene.blended)] & ~scene.blended, view, (size, size)
            )
            target = self._texture.create_view(dimension="2d", base_array_layer=layer, array_layer_count=1)
            with scene.device.render_pass((size, size), [], target) as render_pass:
                batches.draw(render_pass, "shadow")
            self._drawn[layer] = Shadow(view, size, layer, batches.depth, version)
        return self._drawn[layer]
