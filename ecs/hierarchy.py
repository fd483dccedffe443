"""Who is whose parent."""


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
