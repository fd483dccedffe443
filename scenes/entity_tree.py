"""A scene's entities before their components are read: names, ids and who is whose parent."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from components.source_info import UnknownKeys
from cubelet_core import limits
from scenes import hints
from scenes.decode import split_keys
from scenes.dialect import ENTITY_KEYS
from scenes.report import Report, shown
from scenes.values import whole_numbers

PARENT_KEYS = ("parentId", "parentPersistentId", "parent")
STATE_KEY = "savedState"
_KEYS = ("id", "name", "components", STATE_KEY, *PARENT_KEYS)


@dataclass(eq=False)
class Node:
    place: str
    name: str
    components: dict[str, Any]
    id: int | str | None = None
    state: Any = None
    kept: UnknownKeys = field(default_factory=dict)
    parent: "Node | None" = None
    instance: "Mapping[str, Node]" = field(default_factory=dict)  # the nodes of its prefab, by their names

    def depth(self) -> int:
        """1 for a root."""
        depth, above = 1, self.parent
        while above:
            depth, above = depth + 1, above.parent
        return depth


class EntityTree:
    def __init__(self, entities: list[Any], report: Report) -> None:
        limits.ENTITIES.check(len(entities), str(report.path))
        self._report = report
        self.nodes: list[Node] = []
        self._by_id: dict[float | str, Node] = {}
        self._by_quoted_id: dict[str, Node] = {}
        self._by_stable_id: dict[str, Node] = {}
        parents = [self._read(given, f"$.entities[{index}]") for index, given in enumerate(entities)]
        self._by_text = {node.name: node for node in reversed(self.nodes) if node.name}
        self._by_text |= self._by_stable_id | self._by_quoted_id
        for node, given in zip(self.nodes, parents, strict=True):
            self._link(node, given)
        self._break_cycles()

    def lookup(self, reference: str | float) -> Node | None:
        """The first entity with this id, stable id or name."""
        if isinstance(reference, str):
            return self._by_text.get(reference) or self._by_id.get(_unquoted(reference))
        return self._by_id.get(reference)

    def find(self, reference: Any, place: str) -> Node | None:
        """The same, with a warning if there is none."""
        report, node = self._report, None
        if isinstance(reference, str):
            node = self.lookup(reference)
            if reference and not node:
                report.unknown(place, f"no entity is called {reference!r}", reference, self._by_text)
        elif type(reference) not in (int, float):
            report.error(place, f"expected an entity's id or name, not {shown(reference)}")
        elif not (node := self.lookup(reference)):
            report.warn(place, f"no entity has the id {reference}")
        return node

    def _read(self, given: Any, place: str) -> dict[str, Any]:
        """Adds a node, and returns its parent keys."""
        report = self._report
        entity = given if report.expect(given, dict, place) else {}
        found, kept = split_keys(entity, _KEYS, ENTITY_KEYS, place, report, hints.for_entity)
        name = report.optional(found.get("name"), str, f"{place}.name")
        components = report.optional(found.get("components"), dict, f"{place}.components")
        self.nodes.append(node := Node(place, name, components, state=found.get(STATE_KEY), kept=kept))
        number = whole_numbers(found.get("id"))
        if isinstance(number, str):  # the editor's export quotes its ids
            self._by_quoted_id.setdefault(number, node)
            number = _unquoted(number) if number else None
        if number is not None and (isinstance(number, str) or report.expect(number, int, f"{place}.id")):
            node.id = number
            if self._by_id.setdefault(number, node) is not node:
                report.warn(f"{place}.id", f"the id {number} is used twice; references go to the first")
        holder = components.get("PersistentId")
        stable_id = holder.get("id") if isinstance(holder, dict) else kept.get("persistentId")
        if isinstance(stable_id, str):
            self._by_stable_id.setdefault(stable_id, node)
        return {key: found[key] for key in PARENT_KEYS if found.get(key) not in (None, "")}

    def _link(self, node: Node, given: dict[str, Any]) -> None:
        for key, reference in given.items():
            place = f"{node.place}.{key}"
            if key == "parentPersistentId" and type(reference) is str and reference not in self._by_stable_id:
                self._report.warn(place, f"no entity has the stable id {reference!r}")
            elif parent := self.find(reference, place):
                node.parent = node.parent or parent
        if node.parent is None:
            node.kept |= given

    def _break_cycles(self) -> None:
        seen: set[Node] = set()
        for start in self.nodes:
            path: list[Node] = []
            node: Node | None = start
            while node and node not in seen:
                seen.add(node)
                path.append(node)
                node = node.parent
            if node and node in path:
                names = [repr(link.name or link.place) for link in [*path[path.index(node) :][:8], node]]
                self._report.error(node.place, f"it is its own ancestor: {' -> '.join(names)}")
                node.parent = None


def _unquoted(text: str) -> int | str:
    """The id "7" is the id 7."""
    return int(text) if re.fullmatch(r"0|[1-9][0-9]{0,15}", text) else text
