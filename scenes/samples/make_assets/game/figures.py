"""The knight and the goblins, on the explorer's rig."""

from collections.abc import Callable
from math import sin, tau

import numpy as np

from scenes.samples.make_assets.figure import SIDES, Body, Clips, Pose, figure_glb, idle, stride

_STEEL, _GOLD, _LEATHER, _DARK = "d5dde8", "f2c14a", "6b4226", "26222b"


def knight() -> bytes:
    body = _limbs("2f6fd6", _STEEL, "39415c", _STEEL)
    body.solid("f0b98d", (0, 1.36, 0.03), (0.42, 0.4, 0.42), "head", square=0.8)
    body.solid(_STEEL, (0, 1.45, -0.04), (0.5, 0.46, 0.48), "head", square=0.7)
    body.solid(_GOLD, (0, 1.51, 0), (0.53, 0.07, 0.52), "head", square=0.3)
    body.solid("e23b3b", (0, 1.72, -0.12), (0.11, 0.24, 0.5), "head")
    body.solid("d22f3a", (0, 0.86, -0.19), (0.5, 0.7, 0.09), "hips", "spine", square=0.4)
    body.solid("2f6fd6", (0.35, 0.78, 0.02), (0.08, 0.46, 0.42), "forearm.l")
    body.solid(_GOLD, (0.38, 0.78, 0.02), (0.09, 0.14, 0.14), "forearm.l")
    for side, x in SIDES.items():
        body.solid(_DARK, (0.08 * x, 1.39, 0.22), (0.05, 0.08, 0.04), "head", blinks=True)
        body.solid(_STEEL, (0.27 * x, 1.13, 0), (0.24, 0.18, 0.24), f"arm.{side}")
    return figure_glb("Knight", body, _CLIPS | {"Strike": (0.36, _SLASH), "Cheer": (2, _cheer)})


def goblin() -> bytes:
    return figure_glb("Goblin", _goblin("86c93f", "8a4a2b"), _CLIPS | {"Strike": (0.9, _SMASH)})


def king() -> bytes:
    body = _goblin("5fae4a", "7b35b5")
    body.solid(_GOLD, (0, 1.6, 0), (0.42, 0.14, 0.42), "head", square=0.2)
    for angle in np.arange(6) * tau / 6:
        body.solid(_GOLD, (0.18 * np.sin(angle), 1.7, 0.18 * np.cos(angle)), (0.08, 0.22, 0.08), "head")
    return figure_glb("King", body, _CLIPS | {"Strike": (1.3, _SMASH)})


def _limbs(tunic: str, arms: str, legs: str, feet: str) -> Body:
    body = Body()
    body.solid(tunic, (0, 0.93, 0), (0.44, 0.58, 0.32), "hips", "spine", square=0.45)
    body.solid(_LEATHER, (0, 0.76, 0), (0.45, 0.09, 0.34), "hips", square=0.25)
    for side, x in SIDES.items():
        arm, leg = (f"arm.{side}", f"forearm.{side}"), (f"thigh.{side}", f"shin.{side}")
        body.solid(arms, (0.25 * x, 0.94, 0), (0.13, 0.48, 0.14), *arm, square=0.35)
        body.solid(arms, (0.25 * x, 0.67, 0), (0.15, 0.15, 0.15), f"hand.{side}")
        body.solid(legs, (0.1 * x, 0.42, 0), (0.17, 0.68, 0.18), *leg, square=0.3)
        body.solid(feet, (0.1 * x, 0.075, 0.045), (0.19, 0.15, 0.3), f"foot.{side}", square=0.4)
    return body


def _goblin(skin: str, tunic: str) -> Body:
    body = _limbs(tunic, skin, skin, _LEATHER)
    body.solid(skin, (0, 1.38, 0.03), (0.56, 0.44, 0.48), "head", square=0.8)
    body.solid(skin, (0, 1.35, 0.29), (0.1, 0.12, 0.2), "head")
    body.solid(_LEATHER, (-0.25, 0.67, 0.25), (0.08, 0.08, 0.7), "hand.r")
    body.solid("a87848", (-0.25, 0.67, 0.6), (0.24, 0.24, 0.44), "hand.r")
    for x in SIDES.values():
        body.solid(skin, (0.38 * x, 1.45, 0), (0.36, 0.16, 0.08), "head")
        body.solid("ff2a1a", (0.12 * x, 1.45, 0.23), (0.1, 0.09, 0.06), "head", blinks=True)
        body.solid("fff6e0", (0.11 * x, 1.27, 0.23), (0.05, 0.11, 0.05), "head")
    return body


def _keyed(keys: dict[float, Pose]) -> Callable[[float], Pose]:
    """Goes evenly from pose to pose, each at its phase."""

    def pose_at(phase: float) -> Pose:
        pose = Pose()
        for joint in {joint for key in keys.values() for joint in key}:
            axes = np.transpose([key.get(joint, (0, 0, 0)) for key in keys.values()])
            x, y, z = (float(np.interp(phase, list(keys), axis)) for axis in axes)
            pose[joint] = x, y, z
        return pose

    return pose_at


def _cheer(phase: float) -> Pose:
    raised = min(1.0, 6 * phase)
    arms = {f"arm.{side}": (-160 * raised, 0.0, 25.0 * x) for side, x in SIDES.items()}
    return arms | {"hand.r": (70 * raised, 0, 0), "lift": (0, 0.3 * abs(sin(1.5 * tau * phase)), 0)}


# The blade points a little above the hand's +Z, so a wrist bent by 100 degrees puts it in line with the arm.
_SLASH = _keyed(
    {
        0: {"spine": (0, -50, 0), "arm.r": (-80, 0, -60), "hand.r": (90, 0, 0)},
        0.15: {"spine": (0, -65, 0), "arm.r": (-85, 0, -60), "hand.r": (100, 0, 0)},
        0.5: {"spine": (10, 60, 0), "head": (0, -40, 0), "arm.r": (-85, 0, 25), "hand.r": (100, 0, 0)},
        1: {"spine": (5, 40, 0), "head": (0, -30, 0), "arm.r": (-50, 0, 15), "hand.r": (40, 0, 0)},
    }
)
_SMASH = _keyed(
    {
        0: {},
        0.35: {"spine": (-22, -20, 0), "arm.r": (-170, 0, -10), "arm.l": (-30, 0, 50)},
        0.46: {"spine": (-25, -20, 0), "arm.r": (-175, 0, -10), "arm.l": (-30, 0, 50)},
        0.56: {"spine": (38, 15, 0), "arm.r": (-75, 0, 10), "hand.r": (60, 0, 0)},
        1: {"spine": (10, 0, 0), "arm.r": (-30, 0, 0)},
    }
)
_FALLEN: Pose = {"hips": (-88, 0, 0), "lift": (0, -0.52, 0), "arm.l": (0, 0, 70), "arm.r": (0, 0, -70)}
_CLIPS: Clips = {
    "Idle": (3, idle),
    "Run": (0.55, lambda phase: stride(phase, 48, 12)),
    "Fall": (0.8, _keyed({0: {}, 0.35: _FALLEN, 1: _FALLEN})),
}
