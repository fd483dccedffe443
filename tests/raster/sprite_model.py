"""Random sprites, and a picture of them by testing each pixel's ray against each."""

import numpy as np

from cubelet_core.raster import layouts
from cubelet_core.raster.sprites import SPRITE, Sprites
from tests.raster.rig import encoded, rays

ROUND, SOFT, ADDITIVE = layouts.SPRITE_ROUND, layouts.SPRITE_SOFT, layouts.SPRITE_ADDITIVE
UPRIGHT, LABELLED = layouts.SPRITE_UPRIGHT, layouts.SPRITE_LABELLED
KINDS = (ROUND | SOFT, ROUND | SOFT | ADDITIVE, ROUND | LABELLED, LABELLED, UPRIGHT | LABELLED)


def sprite(position=(0, 0, 0), half=(1, 1), color=(1, 1, 1, 1), angle=0, kind=0, entity=7):
    return np.array([(position, half[0], color, half[1], angle, kind, entity)], SPRITE)


def scattered(count, kinds=KINDS, halves=(0.25, 0.7), seed=0):
    random, records = np.random.default_rng(seed), np.zeros(count, SPRITE)
    records["position"] = random.uniform(-2, 2, (count, 3))
    records["half_width"], records["half_height"] = random.uniform(*halves, (2, count))
    records["color"] = random.uniform(0, 1, (count, 4))
    records["angle"] = random.uniform(-4, 4, count) * (random.random(count) < 0.3)
    records["kind"], records["entity"] = random.choice(kinds, count), 100 + np.arange(count)
    return Sprites(records, has_labels=True)


def painted(sprites, view, size, under):
    """The colours, depth and ids that `sprites` of two pixels or more make of the frame `under`."""
    origins, directions = rays(view, size)
    left, up, ahead = view.rotation.T
    color, behind = under.color[..., :3].reshape(-1, 3).astype(float), under.depth.ravel()
    depth, ids = behind.astype(float), under.ids.ravel().copy()
    centers = (sprites.records["position"] - view.position) @ ahead
    for index in np.argsort(-centers, kind="stable"):
        position, half_width, (*linear, opacity), half_height, angle, kind, entity = sprites.records[index]
        right, top = -left, np.array((0, 1, 0)) if kind & UPRIGHT else up
        right, top = np.cos(angle) * right + np.sin(angle) * top, np.cos(angle) * top - np.sin(angle) * right
        normal = np.cross(right, top)
        along = (position - origins) @ normal / (directions @ normal)
        offsets = origins + along[:, None] * directions - position
        u, v = offsets @ right / half_width, offsets @ top / half_height
        alpha = opacity * ((abs(u) < 1) & (abs(v) < 1) & (along >= view.near) & (along < behind))
        if kind & ROUND:
            metres_a_pixel = 2 * view.half_height / size[1] * (centers[index] if view.perspective else 1)
            slope = 1 if kind & SOFT else max(half_width, half_height) / metres_a_pixel / 2
            alpha = alpha * np.clip((1 - u * u - v * v) * slope, 0, 1)
        kept = 1 - alpha[:, None] * (not kind & ADDITIVE)
        color = np.minimum(color * kept + encoded(np.array(linear)) * alpha[:, None], 255)
        solid = (alpha >= 0.5) & (along < depth) & bool(kind & LABELLED)
        depth[solid], ids[solid] = along[solid], entity
    return color.reshape(*size[::-1], 3), depth.reshape(size[::-1]), ids.reshape(size[::-1])
