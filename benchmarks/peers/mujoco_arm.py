"""MuJoCo's renderer on llvmpipe, at its fastest: one light, and no shadows, reflections or multisampling."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from cubelet import CustomMesh, Part, PyBulletCamera, Transform
from cubelet_core.arrays import Array
from cubelet_core.geometry.color import srgb_from_linear
from cubelet_core.geometry.mesh import smooth_normals
from cubelet_core.geometry.rotations import decompose, normalized, transform_points

os.environ.update(MUJOCO_GL="egl", LIBGL_ALWAYS_SOFTWARE="1")

import mujoco


class MujocoArm:
    """The triangles, textures and hinges of a PyBullet world whose joints are all at zero."""

    def __init__(
        self,
        client: Any,
        camera: PyBulletCamera,
        size: tuple[int, int],
        view: Sequence[float],
        lens: tuple[float, float, float],
    ) -> None:
        """`view` is PyBullet's matrix. `lens` is the field of view in degrees, and the near and far plane."""
        fov, near, far = lens
        self._spec = spec = mujoco.MjSpec()
        spec.visual.global_.offwidth, spec.visual.global_.offheight = size
        spec.visual.quality.offsamples = spec.visual.quality.shadowsize = 0
        spec.visual.headlight.ambient, spec.visual.headlight.specular = (0.6,) * 3, (0,) * 3
        spec.stat.extent, spec.visual.map.znear, spec.visual.map.zfar = 1, near, far
        spec.compiler.boundmass = spec.compiler.boundinertia = 0.01
        spec.compiler.inertiafromgeom = mujoco.mjtInertiaFromGeom.mjINERTIAFROMGEOM_FALSE
        spec.worldbody.add_camera(fovy=fov, **_pose(np.linalg.inv(np.reshape(view, (4, 4)).T)))
        camera.sync()
        camera.app.update()
        for body in map(client.getBodyUniqueId, range(client.getNumBodies())):
            self._add_body(client, camera, body)
        self._model = spec.compile()
        self._data = mujoco.MjData(self._model)
        self._renderer = mujoco.Renderer(self._model, size[1], size[0], max_geom=100)
        flags = mujoco.mjtRndFlag
        for flag in (flags.mjRND_SHADOW, flags.mjRND_REFLECTION, flags.mjRND_SKYBOX, flags.mjRND_HAZE):
            self._renderer.scene.flags[flag] = False
        self._pixels = np.empty((size[1], size[0], 3), np.uint8)

        from OpenGL import GL

        if b"llvmpipe" not in (driver := GL.glGetString(GL.GL_RENDERER)):
            raise RuntimeError(f"the driver is {driver}")

    def render(self, angles: Sequence[float]) -> Array:
        self._data.qpos[:] = angles
        mujoco.mj_kinematics(self._model, self._data)
        mujoco.mj_camlight(self._model, self._data)
        self._renderer.update_scene(self._data, 0)
        return self._renderer.render(out=self._pixels)

    def close(self) -> None:
        self._renderer.close()

    def _add_body(self, client: Any, camera: PyBulletCamera, body: int) -> None:
        world, placed = camera.app.world, {None: (self._spec.worldbody, np.eye(4))}
        for link in range(-1, client.getNumJoints(body)):
            joint = client.getJointInfo(body, link) if link >= 0 else None
            parent, world_from_parent = placed[joint and joint[16]]
            entity = camera.entity(body, link)
            world_from_link = world.get(entity, Transform).world_from_local.copy()
            added = parent.add_body(**_pose(np.linalg.solve(world_from_parent, world_from_link)))
            if joint and joint[2] == client.JOINT_REVOLUTE:
                added.add_joint(axis=joint[13])
            if drawn := world.try_get(entity, CustomMesh):
                self._add_mesh(added, f"{body}/{link}", drawn.model.parts)
            placed[link] = added, world_from_link

    def _add_mesh(self, body: Any, name: str, parts: Sequence[Part]) -> None:
        """One for the whole link, whose parts share a colour and a texture."""
        meshes = [part.mesh for part in parts]
        surface = next((part for part in parts if part.surface.color_texture), parts[0]).surface
        starts = np.cumsum([0, *(len(mesh.positions) for mesh in meshes)])
        faces = np.concatenate([mesh.indices + start for mesh, start in zip(meshes, starts, strict=False)])
        positions = np.concatenate([transform_points(p.model_from_mesh[0], p.mesh.positions) for p in parts])
        mesh = self._spec.add_mesh(name=name, inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL)
        mesh.uservert, mesh.userface = positions.ravel(), faces.ravel()
        mesh.usernormal = normalized(smooth_normals(positions, faces) + 1e-6).ravel()
        material = self._spec.add_material(name=name, rgba=(*srgb_from_linear(surface.color[:3]), 1))
        if surface.color_texture:
            pixels = surface.color_texture.image.pixels
            uvs = [own.positions[:, :2] * 0 if own.uvs is None else own.uvs for own in meshes]
            mesh.usertexcoord = np.concatenate(uvs).ravel()
            texture = self._spec.add_texture(
                name=name, type=mujoco.mjtTexture.mjTEXTURE_2D, height=len(pixels), width=pixels.shape[1]
            )
            texture.data = pixels[..., :3].tobytes()
            material.textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = name
        body.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname=name, material=name, contype=0, conaffinity=0)


def _pose(matrix: Array) -> dict[str, Array]:
    position, quaternion, _ = decompose(matrix)
    return {"pos": position, "quat": np.roll(quaternion, 1)}
