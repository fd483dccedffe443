"""Who is whose parent."""

from collections.abc import Callable


class RelativeToParent:
    """A base for a component whose values are relative to the entity's parent."""

    __slots__ = ()

    def hold_in_world(self) -> Callable[[], None]:
        """A function to call once the parent has changed, which undoes the effect of that change."""
        raise NotImplementedError


class Forest:
    """The links between entities. It checks nothing: `World` does."""

    def __init__(self) -> None:
        self.parents: dict[int, int] = {}
        self._children: dict[int, dict[int, None]] = {}  # ordered sets

    def link(self, entity: int, parent: int | None) -> None:
        if entity in self.parents:
            former = self.parents.pop(entity)
            del self._children[former][entity]
            if not self._children[former]:
                del self._children[former]
        if parent is not None:
            self.parents[entity] = parent
            self._children.setdefault(parent, {})[entity] = None

    def __bool__(self) -> bool:
        return bool(self.parents)

    def __contains__(self, entity: int) -> bool:
        """Whether it has a parent or a child."""
        return entity in self.parents or entity in self._children

    def rebuild(self) -> None:
        """Work out the children from `parents`, after a `link` that was interrupted."""
        children: dict[int, dict[int, None]] = {}
        for entity, parent in self.parents.items():
            children.setdefault(parent, {})[entity] = None
        self._children = children

    def linked(self) -> set[int]:
        """The entities that have a parent or a child."""
        return self.parents.keys() | self._children.keys()

    def children(self, entity: int) -> list[int]:
        return list(self._children.get(entity, ()))

    def descendants(self, entity: int) -> list[int]:
        """Level by level."""
        found = self.children(entity)
        for descendant in found:
            found.extend(self._children.get(descendant, ()))
        return found

    def ancestors(self, entity: int) -> list[int]:
        found = []
        while entity in self.parents:
            entity = self.parents[entity]
            found.append(entity)
        return found

    def levels(self, entity: int) -> int:
        """How many levels an entity and its descendants take up."""
        deepest = (self.descendants(entity) or [entity])[-1]
        return 1 + len(self.ancestors(deepest)) - len(self.ancestors(entity))
