"""PyBullet's `getCameraImage`, drawn by Cubelet."""

# The arguments are PyBullet's, and keep its spelling.
# ruff: noqa: N802, N803, N806

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from components.camera import Camera
from cubelet.app import App, PathLike
from cubelet.pybullet_camera.client import check_connected, client_id, client_of
from cubelet.pybullet_camera.lens import Lens, default_matrices, lens_of, world_from_camera
from cubelet.pybullet_camera.lighting import Lights
from cubelet.pybullet_camera.mirror import Mirror
from cubelet.pybullet_camera.shapes import MeshFiles
from cubelet_core.arrays import Bytes, Floats32, Ints32
from cubelet_core.assets.library import AssetLibrary
from cubelet_core.assets.model import Image, Texture
from cubelet_core.assets.pixel_arrays import image_from_array
from cubelet_core.errors import InvalidValueError
from cubelet_core.frame import OUTPUTS, Frame, check_size
from cubelet_core.geometry.mesh import Mesh
from cubelet_core.raster.renderer import RendererName
from ecs.warnings import Warnings

_WITH_LINKS, _PROJECTIVE_TEXTURE, _NO_SEGMENTATION = 1, 2, 4  # PyBullet's ER_ flags


class PyBulletCamera:
    """Takes pictures of a PyBullet world, which it mirrors in an `App` of its own.

    `client` is the id from `pybullet.connect`, a `BulletClient`, or the `pybullet` module for connection 0.
    `search_paths` are the folders that were given to `setAdditionalSearchPath`; `pybullet_data` is known.
    `renderer` and `threads` are the App's.
    """

    app: App
    """Its world has an entity for each link, with +Z up, and a camera that you may change."""
    frame: Frame | None = None
    """The last picture, with depths in metres, entities as ids, points and OpenCV's matrices."""

    def __init__(
        self,
        client: object = 0,
        *,
        search_paths: PathLike | Iterable[PathLike] = (),
        renderer: RendererName = "cpu",
        threads: int | None = None,
    ) -> None:
        self._client = client_of(client)
        check_connected(self._client)
        folders = [search_paths] if isinstance(search_paths, str | os.PathLike) else search_paths
        self._files = MeshFiles([Path(folder) for folder in folders])
        self.app = App(renderer=renderer, threads=threads)
        world = self.app.world
        self._camera = Camera(background_color=(1, 1, 1), up=(0, 0, 1))
        world.spawn(self._camera, name="Camera")
        # An App warns if its first picture misses everything, which is no mistake in a robot's camera.
        self.app.render((1, 1), outputs=("ids",))
        self._lights, self._mirror = Lights(world), Mirror(self._client, world, self._files)

    @property
    def warnings(self) -> list[str]:
        """What could not be read from PyBullet. Each was also logged, to the logger "cubelet"."""
        return self.app.warnings

    def getCameraImage(
        self,
        width: int,
        height: int,
        viewMatrix: ArrayLike | None = None,
        projectionMatrix: ArrayLike | None = None,
        lightDirection: ArrayLike | None = None,
        lightColor: ArrayLike | None = None,
        lightDistance: float | None = None,
        shadow: int | None = None,
        lightAmbientCoeff: float | None = None,
        lightDiffuseCoeff: float | None = None,
        lightSpecularCoeff: float | None = None,
        renderer: int | None = None,
        flags: int | None = None,
        projectiveTextureView: ArrayLike | None = None,
        projectiveTextureProj: ArrayLike | None = None,
        physicsClientId: int | None = None,
    ) -> tuple[int, int, Bytes, Floats32, Ints32]:
        """The width, the height, (H, W, 4) RGBA bytes, OpenGL's depth buffer and the segmentation mask.

        As in PyBullet, the settings of the light and `shadow` hold until they are given again. `renderer` and
        `lightDistance` make no difference.
        """
        if physicsClientId not in (None, own := client_id(self._client)):
            raise InvalidValueError(f"this camera is for PyBullet's client {own}, not {physicsClientId!r}")
        if not isinstance(flags, int | np.integer | None):
            raise InvalidValueError(f"flags is a sum of PyBullet's ER_ constants, not {flags!r:.80}")
        size, flags = check_size((width, height)), max(flags or 0, 0)
        self.sync()
        if viewMatrix is None or projectionMatrix is None:
            viewMatrix, projectionMatrix = default_matrices(self._client)
        lens = lens_of(projectionMatrix, size)
        pose = world_from_camera(viewMatrix, lens.setback)
        self._lights.update(
            lightDirection=lightDirection,
            lightColor=lightColor,
            shadow=shadow,
            lightAmbientCoeff=lightAmbientCoeff,
            lightDiffuseCoeff=lightDiffuseCoeff,
            lightSpecularCoeff=lightSpecularCoeff,
        )
        if flags & _PROJECTIVE_TEXTURE:
            self.app.world.ensure_resource(Warnings).add("a projective texture is left out")
        self._fit(lens)
        outputs = ("color", "depth") if flags & _NO_SEGMENTATION else OUTPUTS
        self.frame = frame = self.app.render(
            size, outputs=outputs, intrinsics=lens.intrinsics, world_from_camera=pose
        )
        if flags & _NO_SEGMENTATION:
            mask = np.full(frame.depth.shape, -1, np.int32)
        else:
            mask = self._mirror.segmentation(frame.ids, bool(flags & _WITH_LINKS))
        return *size, frame.color, lens.depth_buffer(frame.depth), mask

    def sync(self) -> None:
        """Bring `app` up to date with PyBullet, to draw with it directly. `getCameraImage` does so too."""
        self._mirror.sync()

    def entity(self, body: int, link: int = -1) -> int:
        """The entity of a body's link, as in `frame.ids` and `frame.boxes`. The link -1 is the base."""
        return self._mirror.link(body, link).entity

    def set_texture(self, body: int, link: int, texture: PathLike | Image | ArrayLike | None) -> None:
        """Lay an image file or an array of pixels on a link, as `changeVisualShape` does in PyBullet.

        None goes back to the link's own textures.
        """
        if isinstance(texture, str | os.PathLike):
            path = self._files.find(os.fspath(texture))
            texture = AssetLibrary(path.parent).image(path.name)
        try:
            laid = None if texture is None else Texture(image_from_array(texture))
        except ValueError as error:
            raise InvalidValueError(f"texture: {error}") from None
        self._mirror.link(body, link, changing=True).texture = laid
        self._mirror.is_told_of_textures = True

    def set_mesh(self, body: int, link: int, mesh: Mesh | None) -> None:
        """Draw a mesh in place of a link's shapes, in the link's frame and the colour of its first shape.

        It is for heightfields and meshes made from arrays. None goes back to the link's own shapes.
        """
        if not isinstance(mesh, Mesh | None):
            raise InvalidValueError(
                f"mesh must be a Mesh, such as Mesh(vertices, triangles), not {mesh!r:.80}"
            )
        self._mirror.link(body, link, changing=True).mesh = mesh

    def close(self) -> None:
        """Stop the App's threads. PyBullet stays connected."""
        self.app.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _fit(self, lens: Lens) -> None:
        """An assignment makes the App work out its settings anew, so equal values are left alone."""
        camera = self._camera
        wanted = lens.near, lens.far, "perspective" if lens.perspective else "orthographic"
        if (camera.near, camera.far, camera.projection_type) != wanted:
            camera.near, camera.far = lens.near, lens.far
            camera.projection_type = "perspective" if lens.perspective else "orthographic"
