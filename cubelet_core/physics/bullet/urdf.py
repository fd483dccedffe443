"""Compounds. PyBullet's own call keeps only 16 shapes and takes no hulls, so they go through a file."""

from pathlib import Path

import numpy as np

from cubelet_core.geometry.rotations import euler_from_quat
from cubelet_core.physics.mass import Mass
from cubelet_core.physics.poses import Pose, opposite
from cubelet_core.physics.shapes import Box, Capsule, Cylinder, Hull, Shape, Sphere


def write_compound(folder: Path, shapes: list[tuple[Shape, Pose]], mass: Mass) -> Path:
    """Write one link, in the frame of its `mass`. Round shapes stand along Z."""
    # URDF's angles mean Rz·Ry·Rx, which is the inverse of our Rx·Ry·Rz with the signs changed.
    angles = -np.radians(
        euler_from_quat(np.reshape([opposite(pose.rotation) for _, pose in shapes], (-1, 4)))
    )
    x, y, z = map(_number, mass.inertia)
    lines = [
        f'<robot name="body"><link name="body"><inertial><mass value="{_number(mass.total)}"/>',
        f'<inertia ixx="{x}" ixy="0" ixz="0" iyy="{y}" iyz="0" izz="{z}"/></inertial>',
    ]
    for index, ((shape, pose), rpy) in enumerate(zip(shapes, angles.tolist(), strict=True)):
        origin = f'<origin xyz="{_numbers(*pose.position)}" rpy="{_numbers(*rpy)}"/>'
        geometry = _geometry(shape, folder / f"{index}.obj")
        lines.append(f"<collision>{origin}<geometry>{geometry}</geometry></collision>")
    path = folder / "body.urdf"
    path.write_text("\n".join([*lines, "</link></robot>"]), "ascii")
    return path


def _geometry(shape: Shape, mesh_file: Path) -> str:
    match shape:
        case Box(half_extents):
            return f'<box size="{_numbers(*(2 * half for half in half_extents))}"/>'
        case Sphere(radius):
            return f'<sphere radius="{_number(radius)}"/>'
        case Capsule(radius, half_length):
            return f'<capsule radius="{_number(radius)}" length="{_number(2 * half_length)}"/>'
        case Cylinder(radius, half_length):
            return f'<cylinder radius="{_number(radius)}" length="{_number(2 * half_length)}"/>'
    assert isinstance(shape, Hull)
    lines = [f"v {_numbers(*point)}\n" for point in shape.points.tolist()]
    lines += [f"f {a} {b} {c}\n" for a, b, c in (shape.faces + 1).tolist()]
    mesh_file.write_text("".join(lines), "ascii")
    return f'<mesh filename="{mesh_file.name}"/>'


def _numbers(*values: float) -> str:
    return " ".join(map(_number, values))


def _number(value: float) -> str:
    """The same digits with no decimal point: 1.25 is "125e-2".

    PyBullet parses with `atof`, which takes its decimal separator from the process's locale.
    """
    mantissa, _, exponent = str(value).partition("e")
    whole, _, fraction = mantissa.partition(".")
    return f"{whole}{fraction}e{int(exponent or 0) - len(fraction)}"
