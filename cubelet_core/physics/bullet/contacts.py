"""The contacts of the last step."""

from cubelet_core.physics.bullet.world import BulletWorld, layer_bits
from cubelet_core.physics.engine import ALL_LAYERS, CONTACT_DISTANCE, Contact, merged
from cubelet_core.physics.poses import scaled

_DYNAMIC = layer_bits(ALL_LAYERS, others=False)
_FEW = 64  # asking for one native body's contacts walks through them all, but builds no tuples for the others


def contacts(world: BulletWorld, uids: set[int], seconds: float) -> list[Contact]:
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
            tags = world.tag_at(first, on_a), world.tag_at(second, on_b)
            point = on_b if first.group & _DYNAMIC else on_a  # on the surface that does not give way
            found.append(Contact(*tags, point, scaled(towards_a, -1), force * seconds))
    return merged(found)
