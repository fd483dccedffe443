"""The rig and the gaits of the skinned figures. One is 1.7 m tall, stands on its origin and faces +Z."""

from collections.abc import Callable
from math import cos, sin, tau

import numpy as np

from cubelet_core.arrays import Floats, Floats32
from cubelet_core.assets.gltf.write import GlbWriter
from cubelet_core.assets.model import Surface
from cubelet_core.geometry.color import linear_from_srgb, srgb_from_hex
from cubelet_core.geometry.mesh import Mesh, smooth_normals
from cubelet_core.geometry.primitives.building import grid_triangles
from cubelet_core.geometry.rotations import quat_from_euler

Vec = tuple[float, float, float]
Pose = dict[str, Vec]  # Euler angles by joint; "lift" moves the hips
Clips = dict[str, tuple[float, Callable[[float], Pose]]]  # seconds, and the pose at a phase from 0 to 1

_UNSIGNED_BYTE = 5121
SIDES = {"l": 1, "r": -1}
_KEYS_A_SECOND = 24

# Each joint's parent, and where it is at rest.
_JOINTS: dict[str, tuple[str | None, Vec]] = {
    "hips": (None, (0, 0.72, 0)),
    "spine": ("hips", (0, 0.88, 0)),
    "head": ("spine", (0, 1.2, 0)),
}
for _side, _x in SIDES.items():
    _JOINTS |= {
        f"arm.{_side}": ("spine", (0.25 * _x, 1.12, 0)),
        f"forearm.{_side}": (f"arm.{_side}", (0.25 * _x, 0.9, 0)),
        f"hand.{_side}": (f"forearm.{_side}", (0.25 * _x, 0.68, 0)),
        f"thigh.{_side}": ("hips", (0.1 * _x, 0.68, 0)),
        f"shin.{_side}": (f"thigh.{_side}", (0.1 * _x, 0.39, 0)),
        f"foot.{_side}": (f"shin.{_side}", (0.1 * _x, 0.1, 0)),
    }
_NAMES = list(_JOINTS)


def figure_glb(title: str, body: "Body", clips: Clips) -> bytes:
    writer = GlbWriter()
    for name, (parent, place) in _JOINTS.items():
        node = {"name": name, "translation": np.subtract(place, _JOINTS[parent][1] if parent else 0).tolist()}
        children = [_NAMES.index(child) for child in _NAMES if _JOINTS[child][0] == name]
        writer.add("nodes", node | ({"children": children} if children else {}))
    inverse_binds = np.tile(np.eye(4), (len(_NAMES), 1, 1))
    inverse_binds[:, 3, :3] = [np.negative(place) for _, place in _JOINTS.values()]  # stored by columns
    matrices = writer.accessor(inverse_binds.reshape(-1, 16), target=None)
    skin = writer.add("skins", {"joints": list(range(len(_NAMES))), "inverseBindMatrices": matrices})
    writer.add("nodes", {"name": title, "mesh": body.write(writer), "skin": skin})
    for name, (seconds, pose_at) in clips.items():
        _write_clip(writer, name, seconds, pose_at)
    return writer.glb()


class Body:
    """Rounded solids, each bound to one joint, or to two between which it bends."""

    def __init__(self) -> None:
        self._rows: list[Floats] = []  # position, colour, two joints, the second's weight, and the blink's y
        self._triangles: list[Floats] = []

    def solid(
        self, color: str, center: Vec, size: Vec, *joints: str, square: float = 1, blinks: bool = False
    ) -> None:
        """An ellipsoid, which is more like a cylinder the further `square` is below 1."""
        rings, sides = (11, 12) if len(joints) > 1 or max(size) > 0.3 else (6, 8)
        up, around = np.meshgrid(np.linspace(-tau / 4, tau / 4, rings), np.linspace(0, tau, sides + 1))
        radius = np.cos(up).clip(0) ** square
        unit = np.stack([radius * np.sin(around), np.sin(up), radius * np.cos(around)], axis=-1).reshape(
            -1, 3
        )
        unit, merged = np.unique(unit.round(5) + 0.0, axis=0, return_inverse=True)  # closes seam and poles
        triangles = merged.ravel()[grid_triangles(sides + 1, rings)]
        triangles = triangles[(triangles != np.roll(triangles, 1, axis=1)).all(axis=1)]
        if np.linalg.det(unit[triangles]).sum() < 0:
            triangles = triangles[:, ::-1]
        points = unit * size / 2 + center
        bend, away = _JOINTS[joints[-1]][1][1], np.sign(_JOINTS[joints[-1]][1][1] - _JOINTS[joints[0]][1][1])
        weights = (0.5 + away * (points[:, 1] - bend) / 0.16).clip(0, 1) * (len(joints) > 1)
        same = (*linear_from_srgb(srgb_from_hex(color)), _NAMES.index(joints[0]), _NAMES.index(joints[-1]))
        closing = blinks * 0.85 * (center[1] - points[:, 1])
        self._triangles.append(triangles + sum(map(len, self._rows)))
        self._rows.append(np.column_stack([points, np.tile(same, (len(points), 1)), weights, closing]))

    def write(self, writer: GlbWriter) -> int:
        rows, triangles = np.concatenate(self._rows), np.concatenate(self._triangles).astype(np.int32)
        points, zeros = rows[:, :3], np.zeros((len(rows), 2))
        colors = np.column_stack([rows[:, 3:6], np.ones(len(rows))])
        index = writer.mesh(
            Mesh(points, triangles, smooth_normals(points, triangles), colors=colors), Surface(roughness=0.8)
        )
        mesh, weights = writer.lists["meshes"][index], np.column_stack([1 - rows[:, 8], rows[:, 8], zeros])
        joints = np.column_stack([rows[:, 6:8], zeros]) * (weights > 0)
        blink = np.column_stack([zeros[:, 0], rows[:, 9], zeros[:, 0]]).astype(np.float32)
        mesh["primitives"][0]["attributes"] |= {
            "JOINTS_0": writer.accessor(joints, _UNSIGNED_BYTE),
            "WEIGHTS_0": writer.accessor(weights),
        }
        mesh["primitives"][0]["targets"] = [{"POSITION": _bounded(writer, writer.accessor(blink), blink)}]
        mesh["extras"] = {"targetNames": ["Blink"]}
        return index


def idle(phase: float) -> Pose:
    breath = sin(tau * phase)
    arms = {f"arm.{side}": (0.0, 0.0, x * (8 + 2 * breath)) for side, x in SIDES.items()}
    return arms | {"spine": (1.5 * breath, 0, 0), "head": (0, 12 * breath, 0)}


def stride(phase: float, swing: float, lean: float) -> Pose:
    """`swing` is the thighs', in degrees. A positive pitch takes a hanging limb backwards."""
    pose: Pose = {"spine": (lean, 0.2 * swing * sin(tau * phase), 0), "head": (-lean / 2, 0, 0)}
    for side, x in SIDES.items():
        ahead, passing = x * sin(tau * phase), max(x * cos(tau * phase), 0)
        pose[f"thigh.{side}"] = -swing * ahead - lean, 0, 0
        pose[f"shin.{side}"] = 1.7 * swing * passing + lean, 0, 0
        pose[f"arm.{side}"] = swing * ahead, 0, 8 * x
        pose[f"forearm.{side}"] = -15 - 5 * lean, 0, 0
    return pose | {"lift": (0, -0.45 * (1 - cos(np.radians(swing * sin(tau * phase)))), 0)}


def _write_clip(writer: GlbWriter, name: str, seconds: float, pose_at: Callable[[float], Pose]) -> None:
    """Every clip sets every joint, so that any two can be blended."""
    phases = np.linspace(0, 1, min(round(seconds * _KEYS_A_SECOND), 36) + 1)
    poses = [pose_at(phase) for phase in phases.tolist()]
    tracks = [
        (node, "rotation", quat_from_euler([pose.get(joint, (0, 0, 0)) for pose in poses]))
        for node, joint in enumerate(_NAMES)
    ]
    tracks.append(
        (0, "translation", np.add([pose.get("lift", (0, 0, 0)) for pose in poses], _JOINTS["hips"][1]))
    )
    if name == "Idle":
        tracks.append((len(_NAMES), "weights", (np.abs(phases - 0.75) < 0.01)[:, None].astype(float)))
    keys = (phases * seconds)[:, None].astype(np.float32)
    times = _bounded(writer, writer.accessor(keys, target=None), keys)
    samplers = [{"input": times, "output": writer.accessor(values, target=None)} for *_, values in tracks]
    channels = [
        {"sampler": number, "target": {"node": node, "path": path}}
        for number, (node, path, _) in enumerate(tracks)
    ]
    writer.add("animations", {"name": name, "samplers": samplers, "channels": channels})


def _bounded(writer: GlbWriter, accessor: int, rows: Floats32) -> int:
    """glTF wants these declared for key times and for positions."""
    writer.lists["accessors"][accessor] |= {
        "min": rows.min(axis=0).tolist(),
        "max": rows.max(axis=0).tolist(),
    }
    return accessor
