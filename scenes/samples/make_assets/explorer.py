"""The samples' figure, with five clips and a blink."""

from math import sin, tau

from scenes.samples.make_assets.figure import SIDES, Body, Clips, Pose, figure_glb, idle, stride

_SKIN, _COAT, _TROUSERS, _LEATHER, _HAT, _DARK = "f0b98d", "e0742f", "35507a", "6b4226", "d8bd72", "26222b"


def explorer() -> bytes:
    return figure_glb("Explorer", _body(), _CLIPS)


def _body() -> Body:
    body = Body()
    body.solid(_COAT, (0, 0.93, 0), (0.42, 0.56, 0.3), "hips", "spine", square=0.45)
    body.solid(_LEATHER, (0, 0.74, 0), (0.42, 0.09, 0.31), "hips", square=0.25)
    body.solid(_LEATHER, (0, 0.98, -0.2), (0.32, 0.36, 0.2), "spine", square=0.4)
    body.solid(_SKIN, (0, 1.38, 0.01), (0.42, 0.4, 0.4), "head", square=0.8)
    body.solid(_SKIN, (0, 1.35, 0.21), (0.07, 0.07, 0.07), "head")
    body.solid(_HAT, (0, 1.51, 0), (0.66, 0.05, 0.66), "head")
    body.solid(_HAT, (0, 1.58, 0), (0.4, 0.24, 0.4), "head", square=0.5)
    for side, x in SIDES.items():
        body.solid(_DARK, (0.08 * x, 1.4, 0.19), (0.05, 0.08, 0.04), "head", blinks=True)
        body.solid(
            _COAT, (0.25 * x, 0.94, 0), (0.13, 0.48, 0.14), f"arm.{side}", f"forearm.{side}", square=0.35
        )
        body.solid(_SKIN, (0.25 * x, 0.67, 0), (0.12, 0.13, 0.13), f"hand.{side}")
        body.solid(
            _TROUSERS, (0.1 * x, 0.42, 0), (0.17, 0.68, 0.18), f"thigh.{side}", f"shin.{side}", square=0.3
        )
        body.solid(_LEATHER, (0.1 * x, 0.075, 0.045), (0.18, 0.15, 0.3), f"foot.{side}", square=0.4)
    return body


def _jump(phase: float) -> Pose:
    tucked, pose = sin(tau / 4 * phase), Pose()
    for side, x in SIDES.items():
        pose[f"thigh.{side}"] = (-30 - 18 * x) * tucked, 0, 0
        pose[f"shin.{side}"] = 60 * tucked, 0, 0
        pose[f"arm.{side}"] = 0, 0, x * (8 + 70 * tucked)
    return pose


def _wave(phase: float) -> Pose:
    raised = min(1.0, 2 * sin(tau / 2 * phase))
    swaying = 45 + 25 * sin(3 * tau * phase)
    return idle(0) | {"arm.r": (0, 0, -8 - 100 * raised), "forearm.r": (0, 0, -swaying * raised)}


_CLIPS: Clips = {
    "Idle": (3, idle),
    "Walk": (1, lambda phase: stride(phase, 28, 2)),
    "Run": (0.625, lambda phase: stride(phase, 48, 12)),
    "Jump": (0.25, _jump),
    "Wave": (1.5, _wave),
}
