"""The tiles whose seams the page's hook hides. It asks only about contacts that are not along their floor."""

from copy import copy

from cubelet_core.physics.engine import ColliderDesc
from cubelet_core.physics.poses import Pose
from cubelet_core.physics.rapier_js.bridge import Remote
from cubelet_core.physics.tiles import Floors, Tile, tile_of


class Seams:
    def __init__(self) -> None:
        self._floors = Floors()
        self._tiles: dict[int, Tile] = {}  # by the collider's index
        self._indices: dict[Tile, int] = {}
        self.marked: set[int] = set()  # the colliders that have the hook

    def __copy__(self) -> "Seams":
        other = Seams()
        vars(other).update({name: copy(value) for name, value in vars(self).items()})
        return other

    def install(self, world: Remote) -> None:
        """For a world that was restored."""
        for index in sorted(self.marked):
            world.markTile(index, *self._tiles[index].normal)

    def add(self, world: Remote, index: int, desc: ColliderDesc, pose: Pose) -> None:
        """Take note of a collider of a fixed body at `pose`."""
        if tile := tile_of(desc.shape, pose @ desc.body_from_collider):
            self._tiles[index], self._indices[tile] = tile, index
            for shared in self._floors.add(tile):
                self.marked.add(self._indices[shared])
                world.markTile(self._indices[shared], *shared.normal)

    def remove(self, world: Remote, index: int) -> None:
        if tile := self._tiles.pop(index, None):
            del self._indices[tile]
            self._floors.remove(tile)
        if index in self.marked:
            self.marked.remove(index)
            world.unmarkTile(index)

    def is_ghost(self, index: int, x: float, y: float, z: float, i: float, j: float, k: float) -> bool:
        return self._floors.is_ghost(self._tiles[index], (x, y, z), (i, j, k))
