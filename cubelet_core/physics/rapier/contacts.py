"""The contacts of the last step, and the shape casts of CCD."""

from collections.abc import Mapping

import rapier3d as rapier

from cubelet_core.physics.engine import CONTACT_DISTANCE, Contact, merged
from cubelet_core.physics.poses import Vec, add, scaled
from cubelet_core.physics.shapes import Boxes


def contacts(
    world: rapier.PhysicsWorld, handles: list[rapier.ColliderHandle], compounds: Mapping[int, Boxes]
) -> list[Contact]:
    colliders, narrow_phase = world.colliders, world.narrow_phase
    pairs = {
        (pair.collider1, pair.collider2): pair
        for handle in handles
        for pair in narrow_phase.contact_pairs_with(handle)
        if pair.has_any_active_contact
    }
    points = []
    for (first, second), pair in pairs.items():
        a, b = colliders[first], colliders[second]
        # On the surface that does not give way, unless that is a patch, whose boxes are not known here.
        on_b = a.parent is None or (b.parent is not None and world.rigid_bodies[a.parent].is_dynamic)
        for manifold in pair.manifolds:
            normal = manifold.data.normal.to_tuple()
            for contact in manifold.points:
                if contact.impulse > 0 or contact.dist < CONTACT_DISTANCE:
                    surface, local = (b, contact.local_p2) if on_b else (a, contact.local_p1)
                    if boxes := compounds.get(surface.user_data):  # the point is in the space of one of them
                        _, center = boxes.each[manifold.subshape2 if on_b else manifold.subshape1]
                        local = rapier.Point3(*add(local.to_tuple(), center))
                    point = surface.position.transform_point(local).to_tuple()
                    points.append(Contact(a.user_data, b.user_data, point, normal, contact.impulse))
    return merged(points)


def time_of_impact(
    world: rapier.PhysicsWorld,
    handle: rapier.RigidBodyHandle,
    target: rapier.RigidBodyHandle,
    travel: Vec,
    max_penetration: float,
) -> float:
    """As `ccd.TimeOfImpact`."""
    for joint in map(world.impulse_joints.__getitem__, world.impulse_joints.attached_joints(handle)):
        if target in (joint.body1, joint.body2) and not joint.data.contacts_enabled:
            return 1.0
    back, fraction = rapier.Isometry3(scaled(travel, -1)), 1.0
    for collider in map(world.colliders.__getitem__, world.rigid_bodies[handle].colliders):
        wanted = rapier.QueryFilter(
            groups=collider.collision_groups, predicate=lambda _, c: c.parent == target
        )
        options = rapier.ShapeCastOptions(fraction, stop_at_penetration=False)
        if found := world.query_pipeline.cast_shape(
            back * collider.position, travel, collider.shape, options, wanted
        ):
            hit = found[1]
            if -hit.normal1.dot(travel) * (1 - hit.time_of_impact) > max_penetration:
                fraction = hit.time_of_impact
    return fraction
