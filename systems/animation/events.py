"""What the animation system tells."""

from dataclasses import dataclass


@dataclass(frozen=True)
class AnimationEnded:
    """A clip that does not loop has reached its end. `clip` is as the `Animator` of `entity` gives it."""

    entity: int
    clip: str | int
