from cubelet_core.arrays import Floats, Ints

def update_matrices(
    position: Floats,
    rotation: Floats,
    scale: Floats,
    seen: Floats,
    world_from_local: Floats,
    parent_row: Ints,
    moved_at: Ints,
    children: Ints,
    tick: int,
) -> bool:
    """Recompute the rows that differ from `seen` or are already stamped `tick`, and their descendants.

    `seen` is (at least N, 10), and is kept up to date. `children` are the rows that have a parent, each
    after its own. Recomputed rows are stamped `tick`. Returns whether there were any.
    """

def update_boxes(
    local_min: Floats,
    local_max: Floats,
    low: Floats,
    high: Floats,
    matrix_row: Ints,
    world_from_local: Floats,
    moved_at: Ints,
    since: int,
) -> None:
    """Write `low` and `high` for each local box whose matrix was stamped after `since`."""
