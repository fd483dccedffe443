"""What one view sees of a scene, as draw calls."""

import math
from typing import NamedTuple

import numpy as np

from cubelet_core.arrays import Bools, Ints, Ints32
from cubelet_core.raster.gpu.device import Handle
from cubelet_core.raster.gpu.meshes import UploadedMesh
from cubelet_core.raster.gpu.pipelines import PipelineKey, Stage, layouts, mesh_pipeline
from cubelet_core.raster.gpu.scene import Scene
from cubelet_core.raster.gpu.sprites import SpriteBatches
from cubelet_core.raster.view import View


class _Batch(NamedTuple):
    key: PipelineKey
    surface: Handle
    mesh: UploadedMesh
    first: int  # in the list of item numbers
    copies: int
    sorted_from: int | None = None  # where its indices begin among the sorted ones, if it uses those
    depth: float = math.inf  # of a blended item's centre; sprites that are farther come before it


class Batches:
    """The `wanted` items that are in view: solid ones by group, then blended ones from back to front.

    `view_uniform` is the shaders' record of the view. `depth` has its scale and offset from metres to
    clip space.
    """

    def __init__(
        self,
        scene: Scene,
        wanted: Bools,
        view: View,
        size: tuple[int, int],
        sprites: SpriteBatches | None = None,
    ) -> None:
        self._scene, self._sprites, device = scene, sprites, scene.device
        seen, deepest = _in_view(scene, wanted.nonzero()[0], view, size[0] / size[1], size[1])
        self.depth = _depth_mapping(view, max(deepest, sprites.deepest) if sprites else deepest)
        self.view_uniform = device.record(_view_uniform(view, size, self.depth))
        self._group = device.bind(
            layouts(device).scene,
            self.view_uniform,
            scene.instances.buffer,
            scene.poses.buffer,
            scene.poses.deformations,
        )
        self._batches: list[_Batch] = []
        solid = self._add_solid(seen[~scene.blended[seen]])
        blended, triangles = self._add_blended(seen[scene.blended[seen]], len(solid), view)
        if len(seen):
            self._numbers = device.buffer(
                np.concatenate([solid, blended]).astype(np.uint32), "VERTEX", "items"
            )
        if sum(map(len, triangles)):
            self._sorted = device.buffer(np.concatenate(triangles), "INDEX", "blended triangles")

    @property
    def has_glass(self) -> bool:
        return any(batch.key.is_glass for batch in self._batches)

    def draw(self, render_pass: Handle, stage: Stage, samples: int = 1, environment: bool = False) -> None:
        batches = [batch for batch in self._batches if len(batch.mesh.triangles)]
        if stage in ("color_pass", "glass_pass"):
            batches = [batch for batch in batches if batch.key.is_glass == (stage == "glass_pass")]
        if not (batches or self._sprites):
            return
        render_pass.set_bind_group(0, self._group)
        depth = math.inf
        key = surface = mesh = indices = None  # each call costs Python time, so none is repeated
        for batch in batches:
            if self._sprites and batch.depth < depth:
                if self._sprites.draw(render_pass, stage, samples, depth, batch.depth):
                    key = surface = None
                depth = batch.depth
            if key is None:
                render_pass.set_vertex_buffer(0, self._numbers)
            if batch.key != key:
                key = batch.key
                render_pass.set_pipeline(mesh_pipeline(self._scene.device, stage, samples, key, environment))
            if batch.surface is not surface:
                render_pass.set_bind_group(1, surface := batch.surface)
            if batch.mesh is not mesh:
                mesh = batch.mesh
                for slot, buffer in enumerate(mesh.vertices, 1):
                    render_pass.set_vertex_buffer(slot, buffer)
            if (needed := batch.mesh.indices if batch.sorted_from is None else self._sorted) is not indices:
                render_pass.set_index_buffer(indices := needed, "uint32")
            render_pass.draw_indexed(
                batch.mesh.triangles.size, batch.copies, batch.sorted_from or 0, 0, batch.first
            )
        if self._sprites:
            self._sprites.draw(render_pass, stage, samples, depth, -math.inf)

    def _add_solid(self, numbers: Ints) -> Ints:
        keys = 2 * self._scene.groups[numbers] + self._scene.instances.mirrored[numbers]
        order = np.argsort(keys, kind="stable")
        _, firsts, counts = np.unique(keys[order], return_index=True, return_counts=True)
        for first, count in zip(firsts.tolist(), counts.tolist(), strict=True):
            self._batches.append(self._batch(numbers[order[first]], first, count))
        return numbers[order]

    def _add_blended(self, numbers: Ints, first: int, view: View) -> tuple[Ints, list[Ints32]]:
        """By item, then back faces before front faces, then by triangle."""
        instances, ahead = self._scene.instances, view.view_from_world[2]
        numbers = numbers[np.argsort(-instances.centers[numbers] @ ahead[:3], kind="stable")]
        rows = ahead[:3] @ instances.world_from_mesh[numbers] + (0, 0, 0, ahead[3])
        triangles, start = [], 0
        for place, (number, depth_from_mesh) in enumerate(zip(numbers.tolist(), rows, strict=True), first):
            depth = float(instances.centers[number] @ ahead[:3] + ahead[3])
            batch = self._batch(number, place, 1)._replace(sorted_from=start, depth=depth)
            triangles.append(batch.mesh.farthest_first(depth_from_mesh, view))
            start += triangles[-1].size
            if batch.key.cull == "none" and not batch.key.is_lines:
                self._batches.append(batch._replace(key=batch.key._replace(cull="front")))
                batch = batch._replace(key=batch.key._replace(cull="back"))
            self._batches.append(batch)
        return numbers, triangles

    def _batch(self, number: int, first: int, count: int) -> _Batch:
        scene = self._scene
        item = scene.instances.items[number]
        mesh, surface = scene.meshes[item["mesh"]], scene.surfaces[item["surface"]]
        key = PipelineKey(
            surface.source.alpha_mode,
            surface.textured,
            mesh.is_lines,
            bool(scene.instances.mirrored[number]),
            "none" if surface.source.double_sided or mesh.is_lines else "back",
            mesh.has_tangents,
            surface.source.is_glass,
        )
        return _Batch(key, surface.group, mesh, first, count)


def _in_view(scene: Scene, numbers: Ints, view: View, aspect: float, height: int) -> tuple[Ints, float]:
    """Those whose boxes reach into the frustum, and the greatest depth of any of those boxes."""
    sides = view.side_planes(aspect, 2 / height)  # a point shows from a pixel outside
    planes = np.array([*sides, (0, 0, -1, view.far), (0, 0, 1, -view.near)])
    normals = planes[:, :3] @ view.view_from_world[:, :3]
    centers, half_extents = (
        scene.instances.centers[numbers] - view.position,
        scene.instances.half_extents[numbers],
    )
    farthest_in = centers @ normals.T + half_extents @ np.abs(normals.T) + planes[:, 3]
    inside = (farthest_in >= 0).all(axis=1)
    return numbers[inside], view.near + farthest_in[inside, -1].max(initial=0)


def _depth_mapping(view: View, deepest: float) -> tuple[float, float]:
    """The depth buffer has 1 at the near plane and 0 at the far one."""
    if view.far <= view.near:
        return 0, -1  # everything is clipped
    if view.perspective:
        offset = view.near / (1 - view.near / view.far)
        return -offset / view.far, offset
    # Here its steps are even, so it spans no more than it must.
    far = min(view.far, deepest + 0.01 * (deepest - view.near + view.half_height))
    return -1 / (far - view.near), far / (far - view.near)


def _view_uniform(view: View, size: tuple[int, int], depth: tuple[float, float]) -> list[float]:
    vectors = np.zeros((6, 4))
    vectors[:3, :3] = view.view_from_world[:, :3].T
    vectors[3, :3] = view.position.astype(np.float32)
    vectors[4, :3] = view.position - vectors[3, :3]
    vectors[5] = (*view.up @ vectors[:3, :3], view.perspective)
    focal = (1 / view.half_width(size[0] / size[1]), 1 / view.half_height)
    return [*vectors.ravel().tolist(), *focal, *view.shift, *depth, *size]
