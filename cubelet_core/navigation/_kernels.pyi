from collections.abc import Callable

from cubelet_core.arrays import Floats
from cubelet_core.physics.poses import Vec

TILE_CELLS: int

class Spans:
    def __init__(self, cell: float, tile_x: int, tile_z: int, steepest: float) -> None: ...
    def add_boxes(self, boxes: Floats) -> None: ...
    def add_triangles(self, corners: Floats, per_solid: int) -> None: ...

class Tile:
    def __init__(self, spans: Spans, height: float, step: float, drop: float) -> None: ...

class Search:
    def __init__(
        self, tile_at: Callable[[int, int], Tile], cell: float, height: float, step: float, drop: float
    ) -> None: ...
    def run(self, start: Vec, goal: Vec, max_detour: float, max_nodes: int) -> tuple[list[Vec], bool]: ...
