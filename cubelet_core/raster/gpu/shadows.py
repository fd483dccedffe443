"""The shadow maps, as layers of textures. A map is drawn again when its view or any caster changes."""

import itertools
from typing import NamedTuple

from cubelet_core.raster.gpu.batches import Batches
from cubelet_core.raster.gpu.pipelines import DEPTH_BUFFER
from cubelet_core.raster.gpu.scene import Scene
from cubelet_core.raster.settings import Light
from cubelet_core.raster.shadow_views import ShadowView, casting_lights, shadow_views
from cubelet_core.raster.view import View


class Shadow(NamedTuple):
    view: View
    size: int
    fade: float
    layer: int
    depth: tuple[float, float]  # the scale and offset from metres to clip space
    casters_version: int


class ShadowMaps:
    """Point lights' many small maps have a texture of their own, so that a large map does not widen them."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self.flat, self.cube_faces = _Layers(scene), _Layers(scene)

    def update(self, lights: tuple[Light, ...], view: View, aspect: float) -> dict[int, list[Shadow]]:
        """The shadows by their lights' places in `lights`."""
        casting = casting_lights(lights, view, aspect)
        corners = self._scene.instances.caster_corners() if casting else None
        wanted = shadow_views(casting, corners, view, aspect) if corners else {}
        cubes = {index: wanted.pop(index) for index in list(wanted) if lights[index].kind == "point"}
        return self.flat.update(wanted) | self.cube_faces.update(cubes)


class _Layers:
    """`layers` is a view of the texture. Each layer is as large as the largest map."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._allocate(1, 1)

    def update(self, wanted: dict[int, tuple[ShadowView, ...]]) -> dict[int, list[Shadow]]:
        sizes = [one.size for views in wanted.values() for one in views] or [1]
        if self._texture.size != (max(sizes), max(sizes), len(sizes)):
            self._allocate(max(sizes), len(sizes))
        layers = itertools.count()
        return {index: [self._draw(*one, next(layers)) for one in views] for index, views in wanted.items()}

    def _allocate(self, side: int, count: int) -> None:
        self._texture = self._scene.device.texture((side, side), DEPTH_BUFFER, "shadow maps", count)
        self.layers = self._texture.create_view(dimension="2d-array")
        self._drawn: dict[int, Shadow] = {}

    def _draw(self, view: View, size: int, fade: float, layer: int) -> Shadow:
        scene, old = self._scene, self._drawn.get(layer)
        version = scene.instances.casters_version
        if not (old and (old.size, old.casters_version) == (size, version) and old.view.same_as(view)):
            batches = Batches(
                scene, scene.instances.casters()[: len(scene.blended)] & ~scene.blended, view, (size, size)
            )
            target = self._texture.create_view(dimension="2d", base_array_layer=layer, array_layer_count=1)
            with scene.device.render_pass((size, size), [], target) as render_pass:
                batches.draw(render_pass, "shadow")
            self._drawn[layer] = Shadow(view, size, fade, layer, batches.depth, version)
        return self._drawn[layer]._replace(fade=fade)
