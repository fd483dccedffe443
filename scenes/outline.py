"""A scene's entities before their components are read: names, ids and who is whose parent."""

from dataclasses import dataclass, field
from typing import Any

from cubelet_core import limits
from cubelet_core.text import did_you_mean
from scenes.decode import Kept, expect, split_keys
from scenes.dialect import ENTITY_KEYS
from scenes.report import Report

_PARENT_KEYS = ("parentId", "parentPersistentId", "parent")
_KEYS = ("id", "name", "components", *_PARENT_KEYS)


@dataclass(eq=False)
class Node:
    place: str
    name: str
    components: dict[str, Any]
    id: int | None = None
    kept: Kept = field(default_factory=dict)
    parent: "Node | None" = None


class Outline:
    def __init__(self, entities: list[Any], report: Report) -> None:
        limits.ENTITIES.check(len(entities), str(report.path))
        self._report = report
        self.nodes: list[Node] = []
        self._by_id: dict[int, Node] = {}
        self._by_text: dict[str, Node] = {}  # stable ids, and then names
        parents = [self._read(given, f"$.entities[{index}]") for index, given in enumerate(entities)]
        self._by_stable_id = dict(self._by_text)
        for node in self.nodes:
            self._by_text.setdefault(node.name, node)
        for node, given in zip(self.nodes, parents, strict=True):
            self._link(node, given)
        self._break_cycles()

    def find(self, reference: Any, place: str) -> Node | None:
        """The entity with this id, stable id or name. Warns if there is none."""
        if isinstance(reference, bool) or not isinstance(reference, int | float | str):
            self._report.error(place, f"expected an entity's id or name, not {reference!r:.60}")
            return None
        if isinstance(reference, str):
            node, what = self._by_text.get(reference), f"is called {reference!r}"
            what += "" if node else did_you_mean(reference, self._by_text)
        else:
            node, what = self._by_id.get(reference), f"has the id {reference}"  # type: ignore[arg-type]
        if node is None:
            self._report.warn(place, f"no entity {what}")
        return node

    def _read(self, given: Any, place: str) -> dict[str, Any]:
        """Adds a node, and returns its parent keys."""
        report, node = self._report, Node(place, "", {})
        self.nodes.append(node)
        if not expect(given, dict, place, report):
            return {}
        found, node.kept = split_keys(given, _KEYS, ENTITY_KEYS, place, report)
        found = {key: value for key, value in found.items() if value is not None}
        if expect(found.get("name", ""), str, f"{place}.name", report):
            node.name = found.get("name", "")
        if expect(found.get("components", {}), dict, f"{place}.components", report):
            node.components = found.get("components", {})
        if "id" in found and type(found["id"]) is not int:
            report.error(f"{place}.id", f"expected an integer, not {found['id']!r:.60}")
        elif "id" in found and self._by_id.setdefault(found["id"], node) is not node:
            report.warn(f"{place}.id", f"the id {found['id']} is used twice; references go to the first")
        node.id = found.get("id")
        holder = node.components.get("PersistentId")
        stable_id = holder.get("id") if isinstance(holder, dict) else node.kept.get("persistentId")
        if isinstance(stable_id, str):
            self._by_text.setdefault(stable_id, node)
        return {key: found[key] for key in _PARENT_KEYS if key in found}

    def _link(self, node: Node, given: dict[str, Any]) -> None:
        for key, reference in given.items():
            if (
                key == "parentPersistentId"
                and isinstance(reference, str)
                and reference not in self._by_stable_id
            ):
                self._report.warn(f"{node.place}.{key}", f"no entity has the stable id {reference!r}")
            else:
                node.parent = node.parent or self.find(reference, f"{node.place}.{key}")
        if node.parent is None:
            node.kept |= given

    def _break_cycles(self) -> None:
        walked_from: dict[Node, Node] = {}
        for start in self.nodes:
            path, node = [], start
            while node not in walked_from:
                walked_from[node] = start
                path.append(node)
                if node.parent is None:
                    break
                node = node.parent
            else:
                if walked_from[node] is start and path:
                    names = [repr(link.name or link.place) for link in [*path[path.index(node) :][:8], node]]
                    self._report.error(node.place, f"it is its own ancestor: {' -> '.join(names)}")
                    node.parent = None
