"""Where the focus goes. It follows rows and columns and not pixels, so it is the same on every display."""

from components.ui import UiRow
from systems.interface.tree import Node


def moved_focus(menu: Node, focus: int, across: bool, step: int) -> int:
    """The next button (`step` 1) or the one before (-1), along a row if `across` and else down a column.

    Past the end of the outermost row or column that has another button, it wraps around.
    """
    path, place, wrapped = _path(menu, focus), 0, focus
    for parent, child in zip(path[-2::-1], path[::-1], strict=False):
        options = [option for option in parent.children if option.buttons()]
        index = options.index(child)
        if (UiRow in parent.components) != across:
            place = index if len(options) > 1 else place
        elif 0 <= index + step < len(options):
            return _entered(options[index + step], across, step, place)
        elif len(options) > 1:
            wrapped = _entered(options[(index + step) % len(options)], across, step, place)
    return wrapped


def _entered(node: Node, across: bool, step: int, place: int) -> int:
    """The nearest button in it. In a grid, that is the one at the same `place` in the next row or column."""
    while (buttons := node.buttons())[0] != node.entity and len(buttons) > 1:
        options = [option for option in node.children if option.buttons()]
        is_along = (UiRow in node.components) == across
        node = options[(0 if step > 0 else -1) if is_along else min(place, len(options) - 1)]
    return buttons[0]


def _path(node: Node, entity: int) -> list[Node]:
    path = [node]
    while path[-1].entity != entity:
        path.append(next(child for child in path[-1].children if entity in child.buttons()))
    return path
