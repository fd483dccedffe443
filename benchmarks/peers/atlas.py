"""llvmpipe drawing many views of one world into one atlas, which is read back once.

The world is one mesh with vertex colours, lit by one sun without shadows. Each view draws only the entities
in its frustum, in one indirect call.
"""

import math
import os

import numpy as np

from benchmarks import workloads
from cubelet import App, Transform
from cubelet_core.arrays import Array, Floats
from cubelet_core.geometry.color import srgb_from_linear
from cubelet_core.geometry.mesh import smooth_normals
from cubelet_core.geometry.rotations import normalized, transform_points
from cubelet_core.raster.draw_list import DrawList, flat_items

_VERTEX = """#version 430
uniform mat4 clip_from_world;
in vec3 position; in vec3 color;
out vec3 paint;
void main() { gl_Position = clip_from_world * vec4(position, 1); paint = color; }"""
_FRAGMENT = """#version 430
in vec3 paint; out vec4 pixel;
void main() { pixel = vec4(paint, 1); }"""


class Atlas:
    def __init__(self, app: App, count: int, side: int, intrinsics: Floats) -> None:
        os.environ["LIBGL_ALWAYS_SOFTWARE"] = "1"
        import moderngl

        self._context = context = moderngl.create_standalone_context(require=430, backend="egl")
        if "llvmpipe" not in context.info["GL_RENDERER"]:
            raise RuntimeError(f"the driver is {context.info['GL_RENDERER']}")
        self._side, self._across = side, math.ceil(math.sqrt(count))
        self._target = context.simple_framebuffer((self._across * side,) * 2)
        self._target.use()
        context.enable(moderngl.DEPTH_TEST | moderngl.CULL_FACE)
        context.front_face = "cw"  # OpenCV's y runs down, which also reads back with row 0 on top
        self._pixels = np.empty((self._across * side, self._across * side, 4), np.uint8)

        vertices, indices, self._commands, self._corners = _merged(app)
        self._program = context.program(_VERTEX, _FRAGMENT)
        layout = [(context.buffer(vertices), "3f 3f", "position", "color")]
        self._mesh = context.vertex_array(self._program, layout, context.buffer(indices))
        self._indirect = context.buffer(reserve=count * self._commands.nbytes, dynamic=True)
        near, far, focal = workloads.NEAR, workloads.FAR, 2 * intrinsics[0, 0] / side
        depth = (0, 0, (far + near) / (far - near), -2 * far * near / (far - near))
        self._clip_from_camera = np.array([(focal, 0, 0, 0), (0, focal, 0, 0), depth, (0, 0, 1, 0)])

    def render(self, world_from_camera: Floats) -> Array:
        """(rows, columns, H, W, 4), as a view of the atlas."""
        matrices = (self._clip_from_camera @ np.linalg.inv(world_from_camera)).astype(np.float32)
        clip = (matrices @ self._corners).reshape(len(matrices), 4, 8, -1)
        xyz, w = clip[:, :3], clip[:, 3:]
        shown = ((xyz <= w).any(axis=2) & (xyz >= -w).any(axis=2)).all(axis=1)
        self._indirect.write(self._commands[shown.nonzero()[1]])
        side, first, uniform = self._side, 0, self._program["clip_from_world"]
        self._target.viewport = (0, 0, *self._target.size)
        self._target.clear(*workloads.BACKGROUND, 1)
        for index, count in enumerate(shown.sum(axis=1).tolist()):
            self._target.viewport = (index % self._across * side, index // self._across * side, side, side)
            uniform.write(matrices[index].T.tobytes())
            self._mesh.render_indirect(self._indirect, count=count, first=first)
            first += count
        self._target.read_into(self._pixels, components=4)
        return self._pixels.reshape(self._across, side, self._across, side, 4).swapaxes(1, 2)

    def close(self) -> None:
        self._context.release()


def _merged(app: App) -> tuple[Array, Array, Array, Array]:
    """Vertices with their light baked in, indices, and for each entity its draw command and box corners."""
    app.render()
    draws, matrices = app.world.resource(DrawList), app.world.columns(Transform).world_from_local
    vertices, indices, owners, start = [], [], [], 0
    for item in flat_items(draws)[draws.order()]:
        mesh, surface = draws.meshes.values[item["mesh"]], draws.surfaces.values[item["surface"]]
        matrix = matrices[item["row"]] @ np.vstack([item["local_from_mesh"], (0, 0, 0, 1)])
        color = item["tint"] * surface.color[:3] * (1 if mesh.colors is None else mesh.colors[:, :3])
        normals = smooth_normals(mesh.positions, mesh.indices) if mesh.normals is None else mesh.normals
        facing = -normalized(normals @ np.linalg.inv(matrix[:3, :3])) @ workloads.SUN
        light = workloads.AMBIENT_SHARE + workloads.SUN_SHARE * np.maximum(facing, 0)[:, None]
        vertices.append(
            np.hstack([transform_points(matrix, mesh.positions), srgb_from_linear(color * light)])
        )
        indices.append(mesh.indices.ravel() + start)
        owners.append(np.full(mesh.indices.size, item["entity"]))
        start += len(mesh.positions)
    points, order = np.concatenate(vertices), np.concatenate(indices)
    _, firsts, counts = np.unique(np.concatenate(owners), return_index=True, return_counts=True)
    commands = np.array([(count, 1, first, 0, 0) for first, count in zip(firsts, counts, strict=True)])
    low, high = (end.reduceat(points[order, :3], firsts) for end in (np.minimum, np.maximum))
    corners = np.where(np.indices((2, 2, 2)).reshape(3, 8, 1), high.T[:, None], low.T[:, None]).reshape(3, -1)
    whole = np.vstack([corners, np.ones(corners.shape[1])])
    return (
        points.astype(np.float32),
        order.astype(np.uint32),
        commands.astype(np.uint32),
        whole.astype(np.float32),
    )
