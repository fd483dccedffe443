"""Keeps a world like PyBullet's. PyBullet reports no changes, so every body is asked about every time."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from components.transform import Transform
from cubelet.pybullet_camera.client import Client, body_ids, check_connected, has_texture, mark_of
from cubelet.pybullet_camera.links import Link
from cubelet.pybullet_camera.placing import Placer, may_have_ends
from cubelet.pybullet_camera.shapes import PLANE, MeshFiles, Shape, shape_model, shape_parts
from cubelet_core.arrays import Ints32
from cubelet_core.errors import CubeletError, InvalidValueError
from ecs.warnings import Warnings
from ecs.world import World

_RIGID_BODY, _MULTIBODY = 1, 2  # of `getDynamicsInfo`; the third kind is soft
_WITH_TEXTURE_IDS = 1  # a flag of `getVisualShapeData`
_NO_OFFSET = ((0, 0, 0), (0, 0, 0, 1))
_LINK_SHIFT = 24  # bits of a segmentation value that hold the body


@dataclass(eq=False)
class _Body:
    kind: tuple[Any, ...]  # all that tells it from another body of the same id, beside its visuals
    visuals: tuple[Any, ...]  # as `getVisualShapeData` last gave them
    center_from_base: Any  # a position and an orientation; None if they are the same frame
    links: dict[int, Link] = field(default_factory=dict)  # by index, from the base's -1 up
    indices: list[int] = field(default_factory=list)  # without the base's
    mark: bytes | None = None  # only for one whose shapes were measured, since its visuals do not tell all


class Mirror:
    def __init__(self, client: Client, world: World, files: MeshFiles) -> None:
        self._client, self._world, self._files = client, world, files
        self._warnings = world.ensure_resource(Warnings)
        self._bodies: dict[int, _Body] = {}
        self._changed: dict[Link, None] = {}  # an ordered set of those to show anew
        self._rows: Ints32 | None = None  # of all links' Transforms, until a body comes or goes
        self._labels: dict[bool, Ints32] = {}
        self._next_texture = 0  # PyBullet numbers its textures upward, also across a reset
        self.is_told_of_textures = False

    def sync(self) -> None:
        self._follow_bodies()
        for link in self._changed:
            link.show(self._world)
            for warning in () if link.mesh else link.unread:
                self._warnings.add(warning)
        self._changed.clear()
        self._follow_poses()
        if not self.is_told_of_textures and has_texture(self._client, self._next_texture):
            self._check_textures()

    def link(self, body: int, index: int, *, changing: bool = False) -> Link:
        """With `changing`, it is shown anew at the next sync."""
        check_connected(self._client)
        if body not in body_ids(self._client):
            raise InvalidValueError(f"PyBullet has no body {body!r}")
        self._follow_body(body, Placer(self._client))
        links = self._bodies[body].links
        if index not in links:
            raise InvalidValueError(f"body {body} has the links -1 to {len(links) - 2}, and not {index!r}")
        if changing:
            self._changed[links[index]] = None
        return links[index]

    def segmentation(self, ids: Ints32, with_links: bool) -> Ints32:
        """PyBullet's mask from a frame's entities. It is -1 for those that are not PyBullet's."""
        if with_links not in self._labels:
            labels = {
                link.entity: body + with_links * (index + 1 << _LINK_SHIFT)
                for body, known in self._bodies.items()
                for index, link in known.links.items()
            }
            table = np.full(max(labels, default=0) + 2, -1, np.int32)
            table[list(labels)] = np.array(list(labels.values())).astype(np.int32)  # wraps, as in PyBullet
            self._labels[with_links] = table
        # Looking up runs of equal ids takes half the time of looking up pixels.
        pixels = ids.reshape(-1)
        ends = np.concatenate([[-1], np.flatnonzero(pixels[1:] != pixels[:-1]), [len(pixels) - 1]])
        # Neither end of the table is a link, since the camera is the first entity.
        labelled: Ints32 = self._labels[with_links].take(pixels[ends[1:]], mode="clip")
        return labelled.repeat(ends[1:] - ends[:-1]).reshape(ids.shape)

    def _follow_bodies(self) -> None:
        check_connected(self._client)
        present, placer = body_ids(self._client), Placer(self._client)
        for body in self._bodies.keys() - present:
            self._remove(body)
        for body in present:
            self._follow_body(body, placer)

    def _follow_body(self, body: int, placer: Placer) -> None:
        client, known = self._client, self._bodies.get(body)
        visuals, dynamics = client.getVisualShapeData(body), client.getDynamicsInfo(body, -1)
        # Of any other body, the inertial frame is whatever was last in PyBullet's buffer.
        base_from_center = dynamics[3:5] if dynamics[10] == _MULTIBODY else _NO_OFFSET
        is_plane = len(visuals) == 1 and visuals[0][2] == PLANE and dynamics[10] == _MULTIBODY
        normal = is_plane and client.getCollisionShapeData(body, -1)
        kind = (dynamics[10], base_from_center, client.getNumJoints(body), client.getBodyInfo(body), normal)
        if known and known.kind == kind and (not known.mark or known.mark == mark_of(client, body)):
            if known.visuals == visuals:
                return
            if _geometry(known.visuals) == _geometry(visuals):
                self._recolor(known, visuals)
                return
        if known:
            self._remove(body)
        self._add(body, kind, visuals, placer)

    def _add(self, body: int, kind: tuple[Any, ...], visuals: tuple[Any, ...], placer: Placer) -> None:
        client, (body_type, base_from_center, joints, (base_name, name), _) = self._client, kind
        offset = None if base_from_center == _NO_OFFSET else client.invertTransform(*base_from_center)
        added = _Body(kind, visuals, offset, indices=list(range(joints)))
        infos = [client.getJointInfo(body, index) for index in added.indices]
        names = [base_name, *(info[12] for info in infos)]
        is_from_file = {base_name, name} != {b"link0", b""}  # which `createMultiBody` calls its own
        # The MJCF importer hangs each body from its parent by a fixed joint of such a name.
        may_be_mjcf = any(info[1].startswith(b"jointfix_") for info in infos) if infos else is_from_file
        shapes: list[list[Shape]] = [[] for _ in names]
        for _, index, *geometry, _, texture in client.getVisualShapeData(body, _WITH_TEXTURE_IDS):
            shapes[index + 1].append(Shape._make((*geometry, texture >= 0)))
        if may_be_mjcf and any(may_have_ends(shape) for own in shapes for shape in own):
            added.mark = mark_of(client, body)
        for index, own in enumerate(shapes, -1):
            label = f"{body}/{names[index + 1].decode(errors='replace')}"
            added.links[index] = link = Link(self._world.spawn(Transform(), name=label), own)
            place = f"PyBullet's body {body}" + (f", link {index}" if index >= 0 else "")
            if body_type == _MULTIBODY:
                self._read(link, placer.placed(body, index, own, may_be_mjcf), place)
            elif body_type == _RIGID_BODY:
                self._read(link, [shape.link_from_shape for shape in own], place)
            else:
                link.unread.append(f"{place} is soft, and is left out: PyBullet does not give back its faces")
        if body_type == _RIGID_BODY and (is_from_file or len(visuals) > 1):
            self._warnings.add(
                "PyBullet gives neither the links nor the inertial frame of a body that was made with "
                "useMaximalCoordinates, so all its shapes are drawn about the base's centre of mass"
            )
        if is_from_file and not visuals:
            self._warnings.add(
                f"PyBullet gives no shapes for its body {body}. Was COV_ENABLE_TINY_RENDERER off at loading?"
            )
        self._recolor(added, visuals)
        self._bodies[body], self._rows, self._labels = added, None, {}

    def _read(self, link: Link, matrices: list[Any], place: str) -> None:
        for shape, link_from_shape in zip(link.shapes, matrices, strict=True):
            try:
                model = shape_model(shape, self._files)
            except CubeletError as error:
                link.unread.append(f"{place}: a shape is left out: {error}")
                link.parts.append([])
            else:
                if shape.has_texture and not any(part.surface.color_texture for part in model.parts):
                    link.unread += [f"{place}: its texture is left out", *sorted(model.faults)]
                link.models.append(model)
                link.parts.append(shape_parts(shape, model, link_from_shape))

    def _recolor(self, body: _Body, visuals: tuple[Any, ...]) -> None:
        colors: dict[int, list[Any]] = {index: [] for index in body.links}
        for visual in visuals:
            colors[visual[1]].append(visual[7])
        for index, link in body.links.items():
            if link.colors != colors[index]:
                self._changed[link], link.colors = None, colors[index]
        body.visuals = visuals

    def _remove(self, body: int) -> None:
        self._rows, self._labels = None, {}
        for link in self._bodies.pop(body).links.values():
            self._changed.pop(link, None)
            self._world.despawn(link.entity)

    def _check_textures(self) -> None:
        """Warn if a new texture is no mesh file's."""
        visuals = (self._client.getVisualShapeData(body, _WITH_TEXTURE_IDS) for body in self._bodies)
        of_meshes = {visual[8] for own in visuals for visual in own}
        while self._next_texture in of_meshes:
            self._next_texture += 1
        if has_texture(self._client, self._next_texture):
            self.is_told_of_textures = True
            self._warnings.add(
                "PyBullet has a texture that is no present mesh's, and does not tell whether it is in use. "
                "If you lay one from loadTexture on a link, call the camera's set_texture too"
            )

    def _follow_poses(self) -> None:
        client, world, numbers = self._client, self._world, list[float]()
        for body, known in self._bodies.items():
            position, orientation = client.getBasePositionAndOrientation(body)
            if known.center_from_base:
                position, orientation = client.multiplyTransforms(
                    position, orientation, *known.center_from_base
                )
            numbers += position + orientation
            if known.indices:  # without forward kinematics, these are the poses before the last step
                for state in client.getLinkStates(body, known.indices, computeForwardKinematics=True):
                    numbers += state[4] + state[5]
        if self._rows is None:
            links = (link for known in self._bodies.values() for link in known.links.values())
            self._rows = np.array([world.get(link.entity, Transform).row for link in links], np.int32)
        poses, transforms = np.array(numbers).reshape(-1, 7), world.columns(Transform)
        transforms.position[self._rows], transforms.rotation[self._rows] = poses[:, :3], poses[:, 3:]


def _geometry(visuals: tuple[Any, ...]) -> list[Any]:
    return [visual[:7] for visual in visuals]
