"""From a stereo camera's view to its head's, and to each eye's."""

import math
from dataclasses import replace

from components.camera import Stereo
from cubelet_core.geometry.rotations import look_matrix, matrix_from_quat, quat_from_euler
from systems.camera.state import CameraView, Eyes

_CONVERGENCE = 1.92  # metres, which by the rule below gives a person's 64 mm
_BASE_RATIO = 1 / 30  # stereographers' rule for the eye distance, as a share of the convergence distance


def eye_size(stereo: Stereo, size: tuple[int, int]) -> tuple[int, int]:
    return (max(size[0] // 2, 1), size[1]) if stereo.layout == "side_by_side" else size


def from_head(seen: CameraView, stereo: Stereo, size: tuple[int, int]) -> CameraView:
    """The view from between the eyes. `size` is that of both eyes' picture."""
    view, convergence = seen.view, stereo.convergence
    if convergence is None:
        ahead = 0.0 if seen.focus is None else float((seen.focus - view.position) @ view.rotation[:, 2])
        convergence = ahead if ahead > view.near else _CONVERGENCE
    distance = convergence * _BASE_RATIO if stereo.eye_distance is None else stereo.eye_distance
    turn = stereo.head_rotation
    view = replace(
        view,
        position=view.position + view.rotation @ stereo.head_position,
        rotation=view.rotation @ matrix_from_quat(quat_from_euler(turn) if len(turn) == 3 else turn),
    )
    return seen._replace(view=view, eyes=Eyes(stereo.layout, distance, convergence, size))


def eye_views(head: CameraView) -> tuple[CameraView, CameraView]:
    """The left and the right."""
    assert head.eyes
    half, convergence = head.eyes.distance / 2, head.eyes.convergence
    return _eye(head, half, convergence), _eye(head, -half, convergence)


def _eye(head: CameraView, leftwards: float, convergence: float) -> CameraView:
    view = replace(head.view, position=head.view.position + head.view.rotation[:, 0] * leftwards)
    if view.perspective:
        # The axes stay parallel, and both frusta pass through one window at the convergence distance.
        shift = view.shift[0] - leftwards / convergence / view.half_width(head.aspect)
        view = replace(view, shift=(shift, view.shift[1]))
    else:  # parallel rays give no parallax unless the eyes turn inwards
        angle = math.atan2(leftwards, convergence)
        view = replace(view, rotation=view.rotation @ look_matrix((-math.sin(angle), 0, math.cos(angle))))
    return head._replace(view=view, eyes=None)
