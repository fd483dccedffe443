"""A crowd of one animated model, on the floor that the other peers draw."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.peers.llvmpipe import Llvmpipe, fragment_shader
from benchmarks.peers.tinydisplay import Tinydisplay
from benchmarks.workloads import Batch, Workload
from cubelet import load_model
from cubelet_core.animation.instances import Instances
from cubelet_core.animation.layout import PosePool
from cubelet_core.arrays import Array, Floats
from cubelet_core.raster.layouts import POSE_HEADER

_VERTEX = """#version 330
uniform mat4 clip_from_world;
layout(std140) uniform Palette { mat3x4 joints[COUNT]; };
in vec3 position; in vec3 normal; in vec2 uv; in ivec4 joint; in vec4 weight;
out vec3 facing; out vec2 at; out vec3 paint;
void main() {
    mat3x4 skin = BLEND;
    gl_Position = clip_from_world * vec4(vec4(position, 1) * skin, 1);
    facing = vec4(normal, 0) * skin; at = uv; paint = vec3(1);
}"""
_SKINNED = " + ".join(f"joints[joint.{lane}] * weight.{lane}" for lane in "xyzw")


@dataclass
class Crowd:
    path: Path
    clip: str
    places: Floats  # (N, 3)
    starts: Floats  # each one's frame of the clip, at 60 a second


class SkinningLlvmpipe(Llvmpipe):
    """Skinning in the vertex shader. Its joint matrices are worked out beforehand, and so cost it nothing."""

    def __init__(self, workload: Workload, batches: list[Batch], crowd: Crowd) -> None:
        super().__init__(workload, batches)
        rig, context = load_model(crowd.path).rig, self._context
        instances = Instances(rig, pool := PosePool())
        clip, slot, palettes = (
            next(clip for clip in rig.clips if clip.name == crowd.clip),
            instances.add(),
            [],
        )
        for frame in range(round(clip.duration * 60)):
            action = (frame / 60, 0, clip.duration, 1, 0, 0, 0, instances.bind(clip, rig).number, -1, 1, 0)
            instances.set_actions(slot, [action])
            instances.pose(np.ones(1, bool))
            palettes.append(pool.numbers[POSE_HEADER : instances.layout.weights_at].reshape(-1, 3, 4).copy())
        count = len(palettes[0])
        self._palettes = np.zeros((len(palettes), len(crowd.places), -(-count // 16) * 16, 3, 4), np.float32)
        self._palettes[:, :, :count] = np.array(palettes)[
            (np.arange(len(palettes))[:, None] + crowd.starts) % len(palettes)
        ]
        self._palettes[..., 3] += crowd.places[:, None]
        self._palette = context.buffer(self._palettes[0], dynamic=True)
        image = rig.parts[0].surface.color_texture.image.pixels
        self._texture = context.texture(image.shape[1::-1], 4, np.ascontiguousarray(image))
        self._texture.build_mipmaps()
        self._texture.filter = self._draws[0][2].filter
        self._arrays = []
        for skinned in (True, False):  # rigid parts get a shader with one matrix
            source = _VERTEX.replace("COUNT", str(count)).replace(
                "BLEND", _SKINNED if skinned else "joints[joint.x]"
            )
            program = context.program(source, fragment_shader(batches[0]))
            *columns, indices = _merged(
                [p for p in rig.parts if (p.first_joint >= 0) == skinned], len(rig.parents)
            )
            layout = [
                (context.buffer(values), f"{values.shape[1]}{values.dtype.kind}", name)
                for name, values in zip(("position", "normal", "uv", "joint", "weight"), columns, strict=True)
                if program.get(name, None)
            ]
            self._arrays.append(context.vertex_array(program, layout, context.buffer(indices)))

    def _draw_more(self, frame: int, clip_from_world: bytes) -> None:
        self._palette.write(palettes := self._palettes[frame % len(self._palettes)])
        self._texture.use()
        for array in self._arrays:
            array.program["clip_from_world"].write(clip_from_world)
            for number in range(len(palettes)):
                self._palette.bind_to_uniform_block(0, number * palettes[0].nbytes, palettes[0].nbytes)
                array.render()


def _merged(parts: list, node_count: int) -> list[Array]:
    rows, start = [], 0
    for part in parts:
        mesh = part.mesh
        joints, weights = (
            np.full((len(mesh.positions), 4), part.node, np.int32),
            np.zeros((len(mesh.positions), 4), "f4"),
        )
        if part.first_joint >= 0:
            width = mesh.joints.shape[1]
            joints[:, :width], weights[:, :width] = node_count + part.first_joint + mesh.joints, mesh.weights
        rows.append((mesh.positions, mesh.normals, mesh.uvs, joints, weights, mesh.indices + start))
        start += len(mesh.positions)
    return [np.concatenate(column) for column in zip(*rows, strict=True)]


class ActorTinydisplay(Tinydisplay):
    """Panda3D's `Actor`, read by panda3d-gltf, with no blending between frames."""

    def __init__(self, workload: Workload, batches: list[Batch], crowd: Crowd) -> None:
        super().__init__(workload, batches)
        import gltf
        from direct.actor.Actor import Actor

        p3d, self._crowd = self._p3d, crowd
        settings = gltf.GltfSettings(
            skip_axis_conversion=True, no_srgb=True, legacy_materials=True, animation_fps=60
        )
        original = Actor(
            p3d.NodePath(gltf.load_model(p3d.Filename.fromOsSpecific(str(crowd.path)), settings))
        )
        for texture in original.findAllTextures():
            texture.setMinfilter(p3d.SamplerState.FTNearest)
            texture.setMagfilter(p3d.SamplerState.FTNearest)
        original.setMaterialOff(1)
        original.setTwoSided(False, 1)
        self._actors = [Actor(other=original) for _ in crowd.places]
        for actor, place in zip(self._actors, crowd.places.tolist(), strict=True):
            actor.reparentTo(self._root)
            actor.setPos(*place)
        self._controls = [actor.getAnimControl(crowd.clip) for actor in self._actors]

    def render(self, frame: int) -> Array:
        for control, start in zip(self._controls, self._crowd.starts.tolist(), strict=True):
            control.pose((frame + start) % control.getNumFrames())
        return super().render(frame)
