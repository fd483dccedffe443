"""A PyBullet link as an entity."""

from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

from components.meshes import CustomMesh, MeshRenderer
from cubelet.pybullet_camera.shapes import Shape
from cubelet_core.assets.model import Model, Part, Surface, Texture
from cubelet_core.geometry.aabb import Aabb
from cubelet_core.geometry.color import linear_from_srgb
from cubelet_core.geometry.mesh import Mesh
from ecs.world import World

Color = tuple[float, ...]  # sRGB and alpha

_WHITE = (1.0, 1.0, 1.0, 1.0)
_GROUND_METRES = 10
_EMPTY = Model((), None)


@dataclass(frozen=True, eq=False, kw_only=True)
class _Repainted(Model):
    """Other surfaces on a model's meshes. Measuring those again would be most of a recolouring's time."""

    measured: Model

    @cached_property
    def tight_bounds(self) -> Aabb | None:
        return self.measured.tight_bounds


@dataclass(eq=False)
class Link:
    """`colors` and `parts` have an item for each of the `shapes`. `mesh` and `texture` are the user's."""

    entity: int
    shapes: list[Shape] = field(default_factory=list)
    colors: list[Color] = field(default_factory=list)
    parts: list[list[Part]] = field(default_factory=list)
    models: list[Model] = field(default_factory=list)  # held, so that other links share their meshes
    unread: list[str] = field(default_factory=list)  # a warning for each shape that is left out
    mesh: Mesh | None = None
    texture: Texture | None = None
    _form: object = None  # what decides the meshes of `_measured`
    _measured: Model = _EMPTY

    def show(self, world: World) -> None:
        """Give the entity its model. As in TinyRenderer, an alpha of 0 hides, and any other is opaque."""
        shapes = [[Part(self.mesh)]] if self.mesh else self.parts
        parts = tuple(
            Part(part.mesh, _surface(color, self.texture or part.surface.color_texture), part.model_from_mesh)
            for own, color in zip(shapes, self.colors or [_WHITE], strict=False)
            if color[3]
            for part in own
        )
        if (form := (self.mesh, [not color[3] for color in self.colors])) != self._form:
            self._measured, self._form = Model.from_parts(parts), form
        model = _Repainted(parts, self._measured.bounds, measured=self._measured)
        if model.bounds:
            # A flat ground has nothing to shade, and would spread the shadow map thin.
            least, middle, _ = sorted(model.bounds.size)
            is_ground = middle > _GROUND_METRES and least < 1e-3 * middle
            world.add(self.entity, CustomMesh(model), MeshRenderer(cast_shadows=not is_ground))
        elif world.has(self.entity, CustomMesh):
            world.remove(self.entity, CustomMesh)
            world.remove(self.entity, MeshRenderer)


def _surface(color: Color, texture: Texture | None) -> Surface:
    """One lookup a pixel draws a textured ground twice as fast as anisotropic filtering."""
    return Surface(
        _linear(color), color_texture=texture and replace(texture, min_filter="linear_mipmap_nearest")
    )


@lru_cache(maxsize=256)
def _linear(color: Color) -> tuple[float, float, float, float]:
    red, green, blue = linear_from_srgb([channel if channel > 0 else 0 for channel in color[:3]]).tolist()
    return red, green, blue, 1
