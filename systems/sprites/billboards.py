"""Keeps the billboards' fields in columns, and places their sprites."""

import math
from collections import defaultdict
from collections.abc import Callable
from operator import attrgetter

import numpy as np

from components.sprites import Billboard
from components.transform import Transform
from cubelet_core.arrays import Array, Floats
from cubelet_core.geometry.color import linear_from_hex
from cubelet_core.raster import layouts
from ecs.changes import WHOLE
from ecs.world import World
from systems.entity_rows import EntityRows
from systems.sprites.looks import Looks

_RECORD = np.dtype(
    [
        ("color", "f4", 3),
        ("opacity", "f4"),
        ("size", "f8", 2),
        ("angle", "f4"),
        ("kind", "i4"),
        ("row", "i4"),
        ("enabled", "i4"),
    ]
)


class Billboards:
    def __init__(self, world: World, looks: Looks) -> None:
        self.changed = world.track(Billboard, Transform, among=(Billboard,))
        self.rows = EntityRows(_RECORD)
        self._world, self._looks = world, looks
        # For each column: how it is read, and from which fields. A fade then reads one number for each.
        self._readers: dict[str, tuple[Callable[[Billboard], object], set[str]]] = {
            "color": (lambda each: linear_from_hex(str(each.color)), {"color"}),
            "opacity": (attrgetter("opacity"), {"opacity"}),
            "size": (self._size, {"size", "texture", "sheet"}),
            "angle": (lambda each: math.radians(each.rotation % 360), {"rotation"}),
            "kind": (self._kind, {"texture", "upright", "shape", "blend", "nearest", "sheet", "frame"}),
            "enabled": (attrgetter("enabled"), {"enabled"}),
        }

    def sync(self) -> None:
        table, rows, changed = self._world.table, self.rows, self.changed
        self._looks.sweep()
        by_fields: defaultdict[frozenset[str], list[int]] = defaultdict(list)
        for entity in changed.peek():
            by_fields[changed[entity]].append(entity)
        for fields, entities in by_fields.items():
            if WHOLE in fields:
                present = {
                    entity: own[Billboard]
                    for entity in entities
                    if (own := table.get(entity)) and Billboard in own and Transform in own
                }
                rows.update(entities, present)
                places = rows.places(list(present))
                rows.records["row"][places] = [table[entity][Transform].row for entity in present]
            else:  # one without a Transform has no row
                places = np.flatnonzero(np.isin(rows.entities, entities))
            billboards = rows.components[places].tolist()
            for column, (read, sources) in self._readers.items():
                if billboards and (WHOLE in fields or fields & sources):
                    rows.records[column][places] = list(map(read, billboards))
        changed.clear()

    def start_again(self) -> None:
        self.rows = EntityRows(_RECORD)
        self._world.mark_holders(self.changed, Billboard)

    def write_sprites(self, world_from_rows: Floats, sprites: Array) -> None:
        records = self.rows.records
        matrices = world_from_rows[records["row"], :3]
        with np.errstate(all="ignore"):  # what has no finite place is not drawn
            halves = 0.5 * records["size"] * np.sqrt((matrices[:, :, :2] ** 2).sum(axis=1))
            sprites["position"] = matrices[:, :, 3]
            sprites["half_width"], sprites["half_height"] = halves.T
        sprites["color"][:, :3] = records["color"]
        sprites["color"][:, 3] = records["opacity"] * records["enabled"]
        sprites["angle"], sprites["kind"], sprites["entity"] = (
            records["angle"],
            records["kind"],
            self.rows.entities,
        )

    def _size(self, billboard: Billboard) -> tuple[float, ...]:
        size = billboard.size
        return size if isinstance(size, tuple) else (size * self._looks.aspect(billboard), size)

    def _kind(self, billboard: Billboard) -> int:
        frame = billboard.frame % (billboard.sheet[0] * billboard.sheet[1])
        return (
            self._looks.kind(billboard)
            | layouts.SPRITE_UPRIGHT * billboard.upright
            | layouts.SPRITE_LABELLED * (billboard.blend == "alpha")
            | frame << layouts.SPRITE_FRAME_SHIFT
        )
