"""Layers and damping in Rapier's terms, for either of its builds."""

import math

from cubelet_core.physics.engine import LAYERS, ColliderDesc, RigidBodyDesc

QUERIES = 1 << LAYERS  # the group of rays and overlaps
_FULL_STOP = 40  # exp(-40) leaves nothing of a velocity, and exp(40) still fits in 32 bits


def groups_of(collider: ColliderDesc) -> tuple[int, int]:
    """The bits of its memberships, and of its filter."""
    return 1 << collider.layer, collider.mask | (QUERIES if collider.is_queried else 0)


def dampings_of(body: RigidBodyDesc, seconds: float) -> tuple[float, float]:
    """Rapier divides a velocity by 1 + d·t in each step, so find the d that makes this exp(damping·t)."""
    linear, angular = (
        math.expm1(min(damping * seconds, _FULL_STOP)) / seconds
        for damping in (body.linear_damping, body.angular_damping)
    )
    return linear, angular
