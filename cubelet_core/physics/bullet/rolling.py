"""Keeps round bodies down as they roll over the inner edges of a mesh.

At such an edge PyBullet corrects a contact's normal and not its point. The spin drives a point that lies
ahead into the ground, and the solver answers with a hop. With no hook to move the point, the impulses are
scaled back after the step.
"""

import math

from cubelet_core.physics.bullet.library import bullet
from cubelet_core.physics.bullet.world import MESH_RECOVERY, SLOWEST_BOUNCE, BulletWorld, NativeBody
from cubelet_core.physics.engine import RigidBodyDesc
from cubelet_core.physics.mass import Mass
from cubelet_core.physics.poses import ZERO, Pose, Vec, add, cross, dot, scaled, turned
from cubelet_core.physics.shapes import Capsule, Cylinder, Shape, Sphere, Triangles

SLOWEST = 0.9996  # the cosine of half of a turn in a step, which is 3°; a slower body barely hops
_AXIS = (0.0, 0.0, 1.0)  # of a native capsule or cylinder
_LYING = 0.5  # the least sine between an axis and a normal
_OFF_CENTER = 1e-4  # metres, from which a contact's point is misplaced


def can_roll(body: RigidBodyDesc) -> bool:
    """Whether it is one round collider about its centre of mass."""
    if len(body.colliders) != 1 or body.lock_rotation:
        return False
    [collider] = body.colliders
    is_round = isinstance(collider.shape, Sphere | Capsule | Cylinder)
    return is_round and collider.body_from_collider == body.mass.frame


def without_hop(
    world: BulletWorld, meshes: set[int], native: NativeBody, mass: float, start: Pose, seconds: float
) -> tuple[Vec, Vec] | None:
    """The velocities that the last step should have given a native body that began it at `start`.

    None if they are right, or if more than the triangles of the bodies `meshes` pressed on it.
    """
    [collider], contacts = native.colliders, []
    impulse = moment = false_moment = ZERO
    for point in bullet.getContactPoints(native.uid, physicsClientId=world.client):
        _, _, uid, _, _, place, _, normal, gap, force, first, first_way, second, second_way = point
        if force <= 0:
            continue
        other = world.by_uid[uid]
        if other.body not in meshes or not isinstance(other.colliders[0].shape, Triangles):
            return None
        arm = add(place, start.position, -1)
        error = _misplacement(collider.shape, start, arm, normal)
        push = scaled(add(add(scaled(normal, force), first_way, first), second_way, second), seconds)
        impulse, moment = add(impulse, push), add(moment, cross(arm, push))
        false_moment = add(false_moment, cross(error, push))
        restitution = math.sqrt(collider.restitution * other.colliders[0].restitution)
        contacts.append((add(arm, error, -1), normal, -gap / MESH_RECOVERY, restitution))
    if math.hypot(*false_moment) <= _OFF_CENTER * math.hypot(*impulse):
        return None
    spin_from = Mass(mass, native.inertia).spin_from
    linear, angular = bullet.getBaseVelocity(native.uid, world.client)
    linear, angular = add(linear, impulse, -1 / mass), add(angular, spin_from(moment, start), -1)
    more_linear, more_angular = scaled(impulse, 1 / mass), spin_from(add(moment, false_moment, -1), start)
    share = 0.0  # of the impulses, which the contacts need where they really are
    for arm, normal, recovery, restitution in contacts:
        closing = -dot(add(linear, cross(angular, arm)), normal)
        parting = max(recovery, closing * restitution if closing > SLOWEST_BOUNCE else 0)
        if (gain := dot(add(more_linear, cross(more_angular, arm)), normal)) > 0:
            share = min(max(share, (closing + parting) / gain), 1)
    return add(linear, more_linear, share), add(angular, more_angular, share)


def _misplacement(shape: Shape, pose: Pose, arm: Vec, normal: Vec) -> Vec:
    """How far a point, at `arm` from the centre, lies beside those at which a plane can touch the shape."""
    if isinstance(shape, Sphere):
        return add(arm, normal, -dot(arm, normal))
    side = cross(turned(pose.rotation, _AXIS), normal)
    return scaled(side, dot(arm, side) / sine**2) if (sine := math.hypot(*side)) > _LYING else ZERO
