from cubelet_core.arrays import Array, Bytes, Floats, Ints, Ints32
from cubelet_core.physics.poses import Vec

def move_slow_centers(centers: Floats, limits: Floats, most: float, handles: Ints, positions: Floats) -> bool:
    """Put these bodies' `centers` at `positions`, unless one would go further than its limit or `most`.

    Returns whether it did.
    """

def put_roots(position: Floats, rotation: Floats, level: Array, rows: Ints, poses: Floats) -> int:
    """Write (N, 7) poses to those `rows` whose `level` is 0. Returns how many others there are."""

def reached_spans(
    bodies: Floats, handles: Ints, world_from_entity: Floats, motions: Floats, grids: Floats
) -> dict[int, dict[int, tuple[int, ...]]]:
    """By handle and then by a ground's tag: the first and the last region that the body may touch.

    A row of `bodies`, by handle, is the centre and the half extents of a box in the entity's space, the
    bounding radius about the centre of mass, and the bits of its layers and of its mask. A row of `grids` is
    three rows of `ground_from_world`, the low and the high corner of the bounds, a region's size, the bits
    of its layer and of its mask, and its tag. `motions` are (N, 2, 3): the metres that each body travels and
    the radians that it turns in the step.
    """

def unpack_runs(
    cells: Bytes, starts: Array, values: Array, codes: int, x: int, y: int, z: int, side: int
) -> None:
    """Put 1 into a cube of cells wherever a node is solid. Its runs cover so many Morton `codes`.

    The node has `side` cells a side, and its low corner is at (x, y, z) of the cube, or beyond that.
    """

def exposed_faces(filled: Bytes, origin: Vec, cell_size: Vec, offset: float) -> tuple[Floats, Ints32, bool]:
    """The points and triangles of merged faces, and whether any two of those are at an angle.

    `origin` is the low corner of the first cell within the outermost layer. Each rectangle has four points
    of its own, which lie `offset` metres outside it.
    """

def filling_boxes(filled: Bytes) -> Ints:
    """(N, 2, 3) boxes that fill the cells within the outermost layer, counted from the first of those."""
