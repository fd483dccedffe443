"""A rasterizer with a few parts in front of it, and a brute-force ray caster to check it by."""

import math

import numpy as np

from cubelet_core.assets.model import Image, Part, Surface
from cubelet_core.geometry.mesh import Mesh
from cubelet_core.geometry.rotations import look_matrix
from cubelet_core.raster.draw_list import DrawList
from cubelet_core.raster.rasterizer import Rasterizer
from cubelet_core.raster.settings import RenderSettings
from cubelet_core.raster.view import View

WHITE = Surface(unlit=True)


def view_from(position, target=(0, 0, 0), fov=60.0, near=0.1, far=100.0):
    position = np.array(position, float)
    return View(position, look_matrix(target - position), math.tan(math.radians(fov) / 2), near, far)


def flat_view(half_height=1.0):
    """Orthographic, from 5 m along +Z: x is to the right and y up."""
    return View(np.array([0.0, 0, 5]), look_matrix((0, 0, -1)), half_height, perspective=False)


def quad(z=0.0, half=1.0, **attributes):
    """Faces +Z. Its texture stands upright."""
    corners = [(-half, -half, z), (half, -half, z), (half, half, z), (-half, half, z)]
    attributes.setdefault("uvs", [(0, 1), (1, 1), (1, 0), (0, 0)])
    return Mesh(corners, [(0, 1, 2), (0, 2, 3)], **attributes)


def image(rows):
    pixels = np.array(rows, np.uint8)
    if pixels.ndim == 2:
        pixels = np.dstack([pixels] * 3)
    if pixels.shape[2] == 3:
        pixels = np.dstack([pixels, np.full(pixels.shape[:2], 255, np.uint8)])
    return Image(pixels)


def encoded(linear):
    """Linear light as sRGB levels, by the standard's formula."""
    linear = np.clip(linear, 0, 1)
    return 255 * np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)


class Rig:
    def __init__(self, variant):
        self.variant, self.draws, self.matrices, self.parts = variant, DrawList(), [np.eye(4)], {}

    def add(self, mesh, surface=WHITE, matrix=None, **options):
        """Returns the new entity's number, which is also its row."""
        entity = len(self.matrices)
        self.matrices.append(np.eye(4) if matrix is None else matrix)
        self.parts[entity] = Part(mesh, surface)
        self.draws.put(entity, [self.parts[entity]], entity, entity, **options)
        return entity

    def render(self, view, size=(64, 48), threads=1, **settings):
        rasterizer = Rasterizer(threads, self.variant)
        frame = rasterizer.render(self.draws, np.array(self.matrices), view, RenderSettings(**settings), size)
        rasterizer.close()
        return frame

    def cast(self, view, size=(64, 48), shift=(0.0, 0.0)):
        """Depth and ids by testing each pixel's ray against each triangle. `shift` is in pixels."""
        origins, directions = rays(view, size, shift)
        depth, ids = np.full(len(origins), np.inf), np.full(len(origins), -1)
        for entity, part in self.parts.items():
            matrix = self.matrices[entity]
            points = part.mesh.positions.astype(float) @ matrix[:3, :3].T + matrix[:3, 3]
            handed = np.sign(np.linalg.det(matrix[:3, :3]))
            for a, b, c in points[part.mesh.indices]:
                normal = np.cross(b - a, c - a)
                facing = directions @ normal
                with np.errstate(all="ignore"):
                    along = (a - origins) @ normal / facing
                    hit = origins + along[:, None] * directions
                    good = (along >= view.near) & (along < view.far) & (along < depth)
                    for start, end in ((a, b), (b, c), (c, a)):
                        good &= (hit - start) @ np.cross(normal, end - start) >= 0
                good &= part.surface.double_sided | (handed * facing < 0)
                depth[good], ids[good] = along[good], entity
        return depth.reshape(size[::-1]), ids.reshape(size[::-1])


def rays(view, size, shift=(0.0, 0.0)):
    """Through the pixel centres, row by row. A direction advances 1 m along the view axis."""
    (width, height), (left, up, ahead) = size, view.rotation.T
    row, column = np.indices((height, width)).reshape(2, -1, 1)
    pixel = 2 * view.half_height / height
    across = (
        -left * (column + 0.5 + shift[0] - width / 2) * pixel
        - up * (row + 0.5 + shift[1] - height / 2) * pixel
    )
    if view.perspective:
        return np.broadcast_to(view.position, across.shape), ahead + across
    return view.position + across, np.broadcast_to(ahead, across.shape)
