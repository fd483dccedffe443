"""Mesa's llvmpipe through moderngl and EGL: bilinear and mipmapped, Lambert per pixel, no sRGB conversion."""

import math
import os

import numpy as np

from benchmarks import workloads
from benchmarks.workloads import Batch, Workload
from cubelet_core.arrays import Array
from cubelet_core.geometry.rotations import look_matrix
from cubelet_core.raster.view import View

_VERTEX = """#version 330
uniform mat4 clip_from_world;
in vec3 position; in vec3 normal; in vec2 uv; in vec4 color;
out vec3 facing; out vec2 at; out vec3 paint;
void main() {
    gl_Position = clip_from_world * vec4(position, 1);
    facing = normal; at = uv; paint = sqrt(color.rgb);
}"""
_FRAGMENT = """#version 330
uniform sampler2D image;
in vec3 facing; in vec2 at; in vec3 paint;
out vec4 pixel;
void main() {{
    float light = {ambient} + {sun} * max(dot(normalize(facing), -vec3{direction}), 0.0);
    pixel = vec4({albedo} * light, 1);
}}"""


class Llvmpipe:
    def __init__(self, workload: Workload, batches: list[Batch]) -> None:
        os.environ["LIBGL_ALWAYS_SOFTWARE"] = "1"
        import moderngl

        self._workload, self._size = workload, workload.app.size
        self._context = context = moderngl.create_standalone_context(backend="egl")
        if "llvmpipe" not in context.info["GL_RENDERER"]:
            raise RuntimeError(f"the driver is {context.info['GL_RENDERER']}")
        self._target = context.simple_framebuffer(self._size)
        self._target.use()
        context.enable(moderngl.DEPTH_TEST | moderngl.CULL_FACE)
        self._draws = []
        for batch in batches:
            program = context.program(_VERTEX, fragment_shader(batch))
            arrays = {
                "position": batch.positions,
                "normal": batch.normals,
                "uv": batch.uvs,
                "color": batch.colors,
            }
            buffers = {
                name: context.buffer(array) for name, array in arrays.items() if program.get(name, None)
            }
            layout = [(buffer, f"{np.shape(arrays[name])[1]}f", name) for name, buffer in buffers.items()]
            texture = context.texture(batch.image.shape[1::-1], 4, np.ascontiguousarray(batch.image))
            texture.build_mipmaps()
            texture.filter = (moderngl.LINEAR_MIPMAP_NEAREST, moderngl.LINEAR)
            vertices = context.vertex_array(program, layout, context.buffer(batch.indices))
            self._draws.append((batch, vertices, texture, buffers["position"]))
        self._pixels = np.empty((*self._size[::-1], 4), np.uint8)

    def render(self, frame: int) -> Array:
        matrix = clip_from_world(frame, self._size[0] / self._size[1]).T.astype(np.float32).tobytes()
        self._target.clear(*workloads.BACKGROUND, 1)
        for batch, vertices, texture, positions in self._draws:
            if self._workload.sway is not None:
                positions.write(self._workload.moved(batch, frame))
            texture.use()
            vertices.program["clip_from_world"].write(matrix)
            vertices.render()
        self._draw_more(frame, matrix)
        self._target.read_into(self._pixels, components=4)
        return self._pixels[::-1]

    def _draw_more(self, frame: int, clip_from_world: bytes) -> None:
        """For subclasses."""

    def close(self) -> None:
        self._context.release()


def fragment_shader(batch: Batch) -> str:
    albedo = "texture(image, at).rgb" if batch.colors is None else "paint"
    shares = {"ambient": workloads.AMBIENT_SHARE, "sun": workloads.SUN_SHARE}
    return _FRAGMENT.format(direction=workloads.SUN, albedo=albedo, **shares)


def clip_from_world(frame: int, aspect: float) -> Array:
    eye, near, far = np.array(workloads.eye(frame)), workloads.NEAR, workloads.FAR
    x, y, z = View(eye, look_matrix(workloads.TARGET - eye), 1).view_from_world
    focal = 1 / math.tan(math.radians(workloads.FOV) / 2)
    depth = ((far + near) * z - (0, 0, 0, 2 * far * near)) / (far - near)
    return np.array([focal / aspect * x, focal * y, depth, z])
