from cubelet_core.arrays import Bytes, Floats, Ints, Ints32

def update_matrices(
    position: Floats,
    rotation: Floats,
    scale: Floats,
    world_from_local: Floats,
    parent_row: Ints32,
    is_parent: Bytes,
    moved_at: Ints,
    written: Ints | None,
    children: Ints,
    tick: int,
    moved: Ints,
) -> int:
    """Work out the matrices of the `written` rows (None for all) and of their descendants.

    `children` are all rows that have a parent, each after its parent. The rows whose matrix changes, or
    whose `moved_at` is 0, are stamped with `tick` and listed in `moved`. Returns how many they are.
    """

def update_boxes(
    local_boxes: Floats,
    local_box: Ints32,
    low: Floats,
    high: Floats,
    transform_row: Ints32,
    world_from_local: Floats,
    bounds_row: Ints32,
    moved: Ints,
) -> None:
    """Work out the world boxes that go with the `moved` rows of matrices."""
