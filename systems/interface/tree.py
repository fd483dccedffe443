"""The nodes that show, as trees. Only a tree in which something changed is read again."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, TypeVar

from components.ui import (
    UI_COMPONENTS,
    UiButton,
    UiMenu,
    UiNode,
)
from ecs.changes import Hierarchy
from ecs.world import World

T = TypeVar("T")


@dataclass(eq=False, slots=True)
class Node:
    entity: int
    settings: UiNode
    components: dict[type, Any]
    children: list["Node"] = field(default_factory=list)

    def get(self, kind: type[T]) -> T | None:
        return self.components.get(kind)

    def walk(self) -> Iterator["Node"]:
        """Itself and its descendants, in the order of drawing."""
        waiting = [self]
        while waiting:
            yield (node := waiting.pop())
            waiting += reversed(node.children)

    def buttons(self) -> list[int]:
        """The enabled ones among those."""
        return [node.entity for node in self.walk() if (button := node.get(UiButton)) and button.enabled]


@dataclass(eq=False, slots=True)
class Tree:
    """It is replaced when any of its nodes changes, so what is made from it can be kept by identity."""

    root: Node
    menu: Node | None  # its last
    buttons: list[int]

    @property
    def rank(self) -> tuple[int, bool, bool, int]:
        """Within one `order`, menus are on top and whatever follows an entity is at the bottom."""
        settings = self.root.settings
        return settings.order, self.menu is not None, settings.world_offset is None, self.root.entity


class Trees:
    def __init__(self, world: World) -> None:
        self._world = world
        self._changed = world.track(*UI_COMPONENTS, Hierarchy, among=(UiNode,))
        self._by_root: dict[int, Tree] = {}
        self._root_of: dict[int, int] = {}  # of hidden nodes too
        self._members: dict[int, list[int]] = {}
        self._ranked: list[Tree] = []
        self.menu: Node | None = None
        """The open one, as of the last call of `ranked`."""

    def ranked(self) -> list[Tree]:
        """From the bottom to the top. It is the same list for as long as nothing changes."""
        if self._changed:
            self._update()
        return self._ranked

    def _update(self) -> None:
        """Each part can be done again, so an interruption loses nothing."""
        world, changed = self._world, self._changed.peek()
        stale = {self._root_of[entity] for entity in changed if entity in self._root_of}
        # A node that left a tree, or came between two, changes the roots of those around it.
        around = {*changed, *(member for root in stale for member in self._members.get(root, ()))}
        around.update(child for entity in changed if world.alive(entity) for child in world.children(entity))
        stale.update(self._root_of[entity] for entity in around if entity in self._root_of)
        roots = {self._root(entity) for entity in around if world.has(entity, UiNode)}
        self._changed.mark_all([*stale, *around])
        for root in stale | roots:
            self._by_root.pop(root, None)
            for member in self._members.pop(root, ()):
                self._root_of.pop(member, None)
        for root in roots:
            self._read(root)
        self._ranked = sorted(self._by_root.values(), key=lambda tree: tree.rank)
        self.menu = next((tree.menu for tree in reversed(self._ranked) if tree.menu), None)
        self._changed.clear()

    def _root(self, entity: int) -> int:
        world = self._world
        while (parent := world.parent(entity)) is not None and world.has(parent, UiNode):
            entity = parent
        return entity

    def _read(self, root: int) -> None:
        table = self._world.table
        nodes = [top := Node(root, table[root][UiNode], table[root])]
        for node in nodes:
            found = [
                Node(child, table[child][UiNode], table[child])
                for child in self._world.children(node.entity)
                if UiNode in table[child]
            ]
            found.sort(key=lambda child: (child.settings.order, child.entity))
            node.children = [child for child in found if child.settings.visible]
            nodes += found
        self._members[root] = [node.entity for node in nodes]
        self._root_of.update(dict.fromkeys(self._members[root], root))
        if top.settings.visible:
            menus = [node for node in top.walk() if UiMenu in node.components]
            self._by_root[root] = Tree(top, menus[-1] if menus else None, top.buttons())
