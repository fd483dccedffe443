"""The contacts of the last step."""

from cubelet_core.physics.bullet.floors import MergedFloors
from cubelet_core.physics.bullet.world import DYNAMIC_LAYERS, BulletWorld
from cubelet_core.physics.engine import CONTACT_DISTANCE, Contact, merged
from cubelet_core.physics.poses import scaled

_FEW = 64  # asking for one native body's contacts walks through them all, but builds no tuples for the others


def contacts(world: BulletWorld, floors: MergedFloors, uids: set[int], seconds: float) -> list[Contact]:
    uids = floors.with_slabs(uids)
    if len(uids) > _FEW:
        points = [point for point in world.call("getContactPoints") if point[1] in uids or point[2] in uids]
    else:
        points = [
            point
            for uid in sorted(uids)
            for point in world.call("getContactPoints", uid)
            if point[2] > uid or point[2] not in uids
        ]
    found = []
    for _, a, b, _, _, on_a, on_b, towards_a, distance, force, *_ in points:
        if force > 0 or distance < CONTACT_DISTANCE:
            first, second = world.by_uid[a], world.by_uid[b]
            tags = floors.tag_at(first, on_a), floors.tag_at(second, on_b)
            point = on_b if first.group & DYNAMIC_LAYERS else on_a  # on the surface that does not give way
            found.append(Contact(*tags, point, scaled(towards_a, -1), force * seconds))
    return merged(found)
