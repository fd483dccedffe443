"""The scenes that renderers are timed on, as Cubelet worlds and as the merged meshes that peers like best."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from cubelet import (
    App,
    Camera,
    CubeObject,
    CustomMesh,
    Image,
    Light,
    MeshRenderer,
    Model,
    Part,
    Surface,
    Texture,
    Transform,
)
from cubelet_core.arrays import Array, Floats
from cubelet_core.geometry.mesh import Mesh, smooth_normals
from cubelet_core.geometry.primitives import primitive, sphere
from cubelet_core.geometry.rotations import normalized, transform_points
from cubelet_core.raster.draw_list import DrawList, flat_items

CORPUS = Path(__file__).parents[2] / "shared" / "corpus"

TARGET = (0.0, 2.0, 0.0)
FOV, NEAR, FAR = 60.0, 0.1, 100.0
SUN = tuple(normalized((-0.4, -0.8, -0.45)).tolist())
SUN_SHARE, AMBIENT_SHARE = 0.7, 0.3  # of a surface's own colour
BACKGROUND = (0.45, 0.6, 0.8)


def eye(frame: int) -> tuple[float, float, float]:
    """The camera starts at (0, 9, 20), and sways a few degrees about the target."""
    angle = 0.15 * math.sin(frame * 0.7)
    return 20 * math.sin(angle), 9.0, 20 * math.cos(angle)


@dataclass
class Batch:
    """All the triangles that have one texture, in world space."""

    image: Array  # (H, W, 4)
    positions: Array
    normals: Array
    uvs: Array
    colors: Array | None
    indices: Array
    rows: Array  # for each vertex, its entity's Transform row


@dataclass
class Workload:
    app: App
    sway: Floats | None = None  # for each Transform row, how far it moves; None in a still scene
    _rest: Floats = field(init=False)

    def __post_init__(self) -> None:
        self._rest = self.app.world.columns(Transform).position.copy()
        self._camera = self.app.world.get(self.app.find("Camera"), Transform)

    def displacement(self, frame: int) -> Floats:
        assert self.sway is not None
        return self.sway * math.sin(frame * 0.3)

    def moved(self, batch: Batch, frame: int) -> Array:
        return batch.positions + self.displacement(frame).astype(np.float32).take(batch.rows, axis=0)

    def render(self, frame: int, outputs: Sequence[str] = ("color", "depth", "ids")) -> Array:
        if self.sway is not None:
            self.app.world.columns(Transform).position = self._rest + self.displacement(frame)
        self._camera.position = eye(frame)
        return self.app.render(outputs=outputs).color

    def batches(self) -> list[Batch]:
        self.render(0)
        draws, matrices = (
            self.app.world.resource(DrawList),
            self.app.world.columns(Transform).world_from_local,
        )
        groups: dict[tuple[Image, bool], list[tuple[Array, ...]]] = {}
        for item in flat_items(draws)[draws.order()]:
            mesh, surface = draws.meshes.values[item["mesh"]], draws.surfaces.values[item["surface"]]
            assert mesh
            assert surface
            texture = surface.color_texture or surface.emissive_texture
            matrix = matrices[item["row"]] @ np.vstack([item["local_from_mesh"], (0, 0, 0, 1)])
            key = (texture.image if texture else _WHITE, mesh.colors is not None)
            groups.setdefault(key, []).append(_baked(mesh, matrix, item["row"]))
        return [_merged(image, colored, pieces) for (image, colored), pieces in groups.items()]


def cubes(count: int = 1000, threads: int | None = None) -> Workload:
    """Cubes of 0.6 m in 18 x 6 x 18 m."""
    app, model = stage(threads), _textured(primitive("cube"))
    for position in np.random.default_rng(1).uniform((-9, 0.3, -9), (9, 6.3, 9), (count, 3)):
        app.world.spawn(Transform(position, scale=0.6 * np.ones(3) * (1000 / count) ** (1 / 3)), model())
    return Workload(app)


def dense(triangles: int = 100_000, threads: int | None = None) -> Workload:
    """One sphere with a radius of 5 m."""
    app, rings = stage(threads), round(math.sqrt(triangles / 2.5))
    app.world.spawn(Transform((0, 5, 0)), _textured(sphere(5, round(1.25 * rings), rings + 1))())
    return Workload(app)


def million(threads: int | None = None) -> Workload:
    """100 spheres with a radius of 1 m and 10,000 triangles."""
    app, model = stage(threads), _textured(sphere(1, 100, 51))
    for position in np.random.default_rng(2).uniform((-9, 1, -9), (9, 6, 9), (100, 3)):
        app.world.spawn(Transform(position), model())
    return Workload(app)


def swarm(threads: int | None = None) -> Workload:
    """10,000 cubes, all of which move in every frame."""
    app = cubes(10_000, threads).app
    sway = np.zeros_like(app.world.columns(Transform).position)
    sway[-10_000:] = np.random.default_rng(3).uniform(-0.3, 0.3, (10_000, 3))
    return Workload(app, sway)


def farmhouse(threads: int | None = None) -> Workload:
    app = stage(threads)
    path = CORPUS / "gltf/vibe-coder-3d/farm_house_basic_shaded.high_fidelity.glb"
    app.world.spawn(Transform(rotation=(0, 35, 0), scale=(9, 9, 9)), _standing(path))
    return Workload(app)


def town(threads: int | None = None) -> Workload:
    """12 x 12 of Kenney's city models."""
    app, paths = stage(threads), sorted((CORPUS / "gltf/kenney-city").glob("*.glb"))
    picks = np.random.default_rng(4).integers(len(paths), size=(12, 12))
    for (x, z), pick in np.ndenumerate(picks):
        transform = Transform((2 * x - 11, 0.01, 2 * z - 11), (0, 90 * (x + z), 0), (1.8, 1.8, 1.8))
        app.world.spawn(transform, _standing(paths[pick]))
    return Workload(app)


def monument(threads: int | None = None) -> Workload:
    """MagicaVoxel's monu3.vox: 848,469 voxels."""
    app = stage(threads)
    voxels = CubeObject(str(CORPUS / "voxel/ephtracy/monu3.vox"), 0.11, "bbox_bottom_center")
    app.world.spawn(Transform((0, 0.01, 0), (0, 30, 0)), voxels)
    return Workload(app)


SYNTHETIC: dict[str, Callable[..., Workload]] = {"cubes": cubes, "dense": dense, "million": million}
OTHERS: dict[str, Callable[..., Workload]] = {"swarm": swarm} | (
    {"farmhouse": farmhouse, "town": town, "monu3": monument} if CORPUS.is_dir() else {}
)


def _checker() -> Image:
    y, x = np.indices((256, 256))
    tiles = ((x // 32 + y // 32) % 2)[..., None]
    return Image(
        (
            np.where(tiles, (225, 205, 160, 255), (170, 90, 60, 255)) - (x % 32)[..., None] * (1, 1, 1, 0)
        ).astype(np.uint8)
    )


_WHITE = Image(np.full((1, 1, 4), 255, np.uint8))
_SURFACE = Surface(roughness=0.7, color_texture=Texture(_checker()))


def _textured(mesh: Mesh | None) -> Callable[[], CustomMesh]:
    assert mesh
    model = Model.from_parts([Part(mesh, _SURFACE)])
    return lambda: CustomMesh(model)


def _standing(path: Path) -> MeshRenderer:
    return MeshRenderer(model_path=str(path), origin_mode="bbox_bottom_center")


def stage(threads: int | None) -> App:
    """A 24 m floor, one directional and one ambient light, and no shadows."""
    app = App(threads=threads)
    camera = Camera(fov=FOV, near=NEAR, far=FAR, look_at=TARGET, background_color=BACKGROUND)
    app.world.spawn(camera, name="Camera")
    x, y, z = SUN
    sun = Light(intensity=SUN_SHARE * math.pi, direction_x=x, direction_y=y, direction_z=z, cast_shadow=False)
    app.world.spawn(sun)
    app.world.spawn(Light("ambient", intensity=AMBIENT_SHARE * math.pi))
    app.world.spawn(Transform(rotation=(-90, 0, 0), scale=(24, 24, 1)), _textured(primitive("plane"))())
    return app


def _baked(mesh: Mesh, matrix: Floats, row: int) -> tuple[Array, ...]:
    count = len(mesh.positions)
    normals = smooth_normals(mesh.positions, mesh.indices) if mesh.normals is None else mesh.normals
    return (
        transform_points(matrix, mesh.positions),
        normalized(normals @ np.linalg.inv(matrix[:3, :3])),
        np.zeros((count, 2)) if mesh.uvs is None else mesh.uvs,
        np.ones((count, 4)) if mesh.colors is None else mesh.colors,
        mesh.indices,
        np.full(count, row),
    )


def _merged(image: Image, colored: bool, pieces: list[tuple[Array, ...]]) -> Batch:
    *attributes, indices, rows = zip(*pieces, strict=True)
    starts = np.cumsum([0, *map(len, rows)])
    positions, normals, uvs, colors = (np.concatenate(arrays).astype(np.float32) for arrays in attributes)
    joined = np.concatenate([piece + start for piece, start in zip(indices, starts, strict=False)]).astype(
        np.uint32
    )
    return Batch(
        image.pixels, positions, normals, uvs, colors if colored else None, joined, np.concatenate(rows)
    )
