"""Turns prefab instances into ordinary entities."""

from typing import Any

from cubelet_core import limits
from cubelet_core.text import did_you_mean
from scenes.decode import expect
from scenes.outline import Node
from scenes.report import Report

_INSTANCE = "PrefabInstance"


def merged(base: Any, patch: Any) -> Any:
    """`patch` over `base`: objects key by key, and anything else whole."""
    if not (isinstance(base, dict) and isinstance(patch, dict)):
        return patch
    return base | {key: merged(base.get(key), value) for key, value in patch.items()}


class Prefabs:
    def __init__(self, given: Any, report: Report) -> None:
        self._report = report
        self._roots: dict[str, tuple[Any, str]] = {}
        self._sizes: dict[str, int | None] = {}  # None while it is being counted
        for index, prefab in enumerate(given if expect(given, list, "$.prefabs", report) else ()):
            place = f"$.prefabs[{index}]"
            if expect(prefab, dict, place, report) and expect(prefab.get("id"), str, f"{place}.id", report):
                self._roots[prefab["id"]] = (prefab.get("root"), f"{place}.root")

    def expand(self, nodes: list[Node]) -> list[Node]:
        """The entities that the instances among `nodes` add. Each instance becomes its prefab's root."""
        # The editor saves an instance's children as ordinary entities, and they must not be made twice.
        parents = {node.parent for node in nodes}
        instances = [(node, name) for node in nodes if node not in parents and (name := self._wanted(node))]
        total = len(nodes) + sum(self._size(name, 0) - 1 for _, name in instances)
        limits.ENTITIES.check(total, f"{self._report.path}, with its prefabs expanded")
        added: list[Node] = []
        for node, name in instances if not self._report.errors else ():
            self._instantiate(node, name, added)
        return added

    def _wanted(self, node: Node) -> str | None:
        """The id of the prefab that a childless node should become, if any."""
        instance = node.components.get(_INSTANCE)
        if not isinstance(instance, dict) or instance.get("expanded") or "MeshRenderer" in node.components:
            return None
        name = instance.get("prefabId")
        if isinstance(name, str) and name in self._roots:
            return name
        hint = did_you_mean(str(name), self._roots)
        self._report.warn(f"{node.place}.components.{_INSTANCE}", f"prefab {name!r} is not defined{hint}")
        return None

    def _size(self, name: str, depth: int) -> int:
        """How many entities one instance has. This walk also checks the prefab's shape."""
        given, place = self._roots[name]
        if name not in self._sizes:
            self._sizes[name] = None
            self._sizes[name] = self._count(given, place, depth)
        if self._sizes[name] is None:
            self._report.error(place, f"prefab {name!r} contains itself")
        return self._sizes[name] or 1

    def _count(self, given: Any, place: str, depth: int) -> int:
        limits.NESTING.check(depth, f"{self._report.path}: {place}")
        report = self._report
        if not (
            expect(given, dict, place, report)
            and expect(given.get("name") or "", str, f"{place}.name", report)
            and expect(given.get("components") or {}, dict, f"{place}.components", report)
            and expect(given.get("children") or [], list, f"{place}.children", report)
        ):
            return 1
        if children := given.get("children"):
            return 1 + sum(
                self._count(c, f"{place}.children[{i}]", depth + 1) for i, c in enumerate(children)
            )
        inner = self._wanted(Node(place, "", given.get("components") or {}))
        return self._size(inner, depth + 1) if inner else 1

    def _instantiate(self, node: Node, name: str, added: list[Node]) -> None:
        instance, first = node.components[_INSTANCE], len(added)
        root = self._build(*self._roots[name], node, added)
        own = node.components | {
            _INSTANCE: instance | {"expanded": True}
        }  # so that a saved copy stays as it is
        node.components = merged(root, own)
        if scale := _product(_scale(root), _scale(own)):
            node.components["Transform"] = node.components["Transform"] | {"scale": scale}
        patch = instance.get("overridePatch") or {}
        place = f"{node.place}.components.{_INSTANCE}.overridePatch"
        for key, fields in patch.items() if expect(patch, dict, place, self._report) else ():
            if not isinstance(fields, dict) or key == _INSTANCE:
                self._report.warn(f"{place}.{key}", f"a patch names components, and {key!r} is not one")
                continue
            # Recolouring a group must not give its empty nodes a cube.
            needs_one = key == "MeshRenderer" and not {"meshId", "modelPath"} & fields.keys()
            for target in (node, *added[first:]):
                if key in target.components or not needs_one:
                    target.components = merged(target.components, {key: fields})

    def _build(self, given: dict[str, Any], place: str, node: Node, added: list[Node]) -> dict[str, Any]:
        """Adds a prefab node's descendants under `node`, and returns the prefab node's own components."""
        components = {key: v for key, v in (given.get("components") or {}).items() if key != "PersistentId"}
        for index, child in enumerate(given.get("children") or ()):
            below = Node(f"{place}.children[{index}]", child.get("name") or "", {}, parent=node)
            added.append(below)
            below.components = self._build(child, below.place, below, added)
        inner = Node(place, "", components)
        if not given.get("children") and (name := self._wanted(inner)):
            first = len(added)
            self._instantiate(inner, name, added)
            for descendant in added[first:]:
                descendant.parent = node if descendant.parent is inner else descendant.parent
        return inner.components


def _scale(components: dict[str, Any]) -> Any:
    transform = components.get("Transform")
    scale = transform.get("scale") if isinstance(transform, dict) else None
    return [scale.get(axis, 1) for axis in "xyz"] if isinstance(scale, dict) else scale


def _product(first: Any, second: Any) -> list[float] | None:
    """None unless both are three numbers; a faulty one is reported when its Transform is read."""
    if not all(isinstance(scale, list) and len(scale) == 3 for scale in (first, second)):
        return None
    if not all(isinstance(value, int | float) and abs(value) < 1e30 for value in first + second):
        return None
    return [a * b for a, b in zip(first, second, strict=True)]
