"""Turns prefab instances into ordinary entities."""

from functools import reduce
from typing import Any, NamedTuple

from cubelet_core import limits
from scenes.catalog import Catalog
from scenes.entity_tree import Node
from scenes.report import Report

Components = dict[str, Any]

_INSTANCE = "PrefabInstance"
_MODEST_COPIES = 1 << 17  # up to this many, files of any size are believed


class _Tree(NamedTuple):
    """A prefab's node. Nested instances share their children, so a tree is measured before it is built."""

    place: str
    name: str = ""
    components: Components = {}  # noqa: RUF012 - never changed
    children: tuple["_Tree", ...] = ()
    patches: tuple[Components, ...] = ()  # still owed to the descendants, innermost first
    size: int = 1
    height: int = 1
    items: int = 0  # in the lists of its descendants' components


class Prefabs:
    def __init__(self, given: list[Any], catalog: Catalog, report: Report) -> None:
        self._catalog, self._report = catalog, report
        self._given: dict[str, tuple[Any, str]] = {}
        self._trees: dict[str, _Tree | None] = {}  # None while it is being read
        for index, prefab in enumerate(given):
            place = f"$.prefabs[{index}]"
            if report.expect(prefab, dict, place) and report.expect(prefab.get("id"), str, f"{place}.id"):
                self._given[prefab["id"]] = (prefab.get("root"), f"{place}.root")

    def read_all(self) -> None:
        """So that the faults of those that have no instance are reported too."""
        for name in self._given:
            self._prefab(name, 0)

    def instance(self, name: str) -> list[Node]:
        """The entities of one more instance, its root first."""
        tree = self._prefab(name, 0)
        root = Node(f"prefab {name!r}", (tree and tree.name) or name, {_INSTANCE: {"prefabId": name}})
        return [root, *self.expand([root])]

    def expand(self, nodes: list[Node]) -> list[Node]:
        """The entities that the instances among `nodes` add. Each instance becomes its prefab's root."""
        # The editor saves an instance's children as ordinary entities, and they must not be made twice.
        parents = {node.parent for node in nodes}
        childless = (node for node in nodes if node not in parents)
        trees = {node: tree for node in childless if (tree := self._instance(node.components, node.place, 0))}
        total = len(nodes) + sum(tree.size - 1 for tree in trees.values())
        subject = f"{self._report.path}, with its prefabs expanded"
        limits.ENTITIES.check(total, subject)
        copies = total + sum(tree.items + _list_items(tree.components) for tree in trees.values())
        if trees and copies > _MODEST_COPIES:
            file_size = self._report.path.stat().st_size
            limits.PREFAB_COPIES_PER_BYTE.check((copies - _MODEST_COPIES) / file_size, subject)
        added: list[Node] = []
        for node, tree in trees.items():
            node.place, node.components = tree.place, tree.components
            first = len(added)
            _build(tree, node, (), added)
            names = {below.name: below for below in reversed(added[first:])} | {tree.name: node}
            for member in (node, *added[first:]):
                member.instance = names
        return added

    def _prefab(self, name: str, depth: int) -> _Tree | None:
        given, place = self._given[name]
        if name not in self._trees:
            self._trees[name] = None
            self._trees[name] = self._tree(given, place, depth)
        if self._trees[name] is None:
            self._report.error(place, f"prefab {name!r} contains itself")
        return self._trees[name]

    def _tree(self, given: Any, place: str, depth: int) -> _Tree:
        report = self._report
        limits.NESTING.check(depth, f"{report.path}: {place}")
        if not report.expect(given, dict, place):
            return _Tree(place)
        name = report.optional(given.get("name"), str, f"{place}.name")
        components = self._respelled(report.optional(given.get("components"), dict, f"{place}.components"))
        components.pop("PersistentId", None)
        listed = enumerate(report.optional(given.get("children"), list, f"{place}.children"))
        children = tuple(self._tree(child, f"{place}.children[{i}]", depth + 1) for i, child in listed)
        if not children and (instance := self._instance(components, place, depth + 1)):
            return instance._replace(name=name)
        height = 1 + max((child.height for child in children), default=0)
        limits.HIERARCHY_DEPTH.check(height, f"{report.path}: {place}")
        size = 1 + sum(child.size for child in children)
        items = sum(child.items + _list_items(child.components) for child in children)
        return _Tree(place, name, components, children, (), size, height, items)

    def _instance(self, components: Components, place: str, depth: int) -> _Tree | None:
        """What a childless node becomes, if it is an instance to expand."""
        report, instance = self._report, components.get(_INSTANCE)
        inside = f"{place}.components.{_INSTANCE}"
        if instance is None or not report.expect(instance, dict, inside):
            return None
        own, name = self._respelled(components), instance.get("prefabId")
        if instance.get("expanded") or "MeshRenderer" in own:
            return None
        if not isinstance(name, str) or name not in self._given:
            report.unknown(inside, f"prefab {name!r} is not defined", str(name), self._given)
            return None
        if not (root := self._prefab(name, depth)):
            return None
        own[_INSTANCE] = instance | {"expanded": True}  # so that a saved copy stays as it is
        both = _merged(root.components, own)
        if scale := _product(_scale(root.components), _scale(own)):
            both["Transform"] = both["Transform"] | {"scale": scale}
        patch = self._patch(instance.get("overridePatch"), f"{inside}.overridePatch")
        return root._replace(
            place=f"{place} (with {self._given[name][1]})",
            components=_patched(both, patch),
            patches=(*root.patches, patch) if patch else root.patches,
            items=root.items + (root.size - 1) * _list_items(patch),
        )

    def _patch(self, given: Any, place: str) -> Components:
        patch = {}
        for key, fields in self._respelled(self._report.optional(given, dict, place)).items():
            if isinstance(fields, dict) and key != _INSTANCE:
                patch[key] = fields
            else:
                self._report.warn(f"{place}.{key}", f"a patch names components, and {key!r} is not one")
        return patch

    def _respelled(self, components: Components) -> Components:
        """Under their own names, so that a MeshCollider merges with a Collider."""
        kinds = {name: self._catalog.find(name) for name in components}
        return {kind.__name__ if kind else name: components[name] for name, kind in kinds.items()}


def _build(tree: _Tree, node: Node, outer_patches: tuple[Components, ...], added: list[Node]) -> None:
    patches = (*tree.patches, *outer_patches)
    for child in tree.children:
        added.append(below := Node(child.place, child.name, reduce(_patched, patches, child.components)))
        below.parent = node
        _build(child, below, patches, added)


def _list_items(value: Any) -> int:
    """The objects and vectors in lists, such as an `Instanced`'s: each copy reads them all again."""
    if isinstance(value, dict):
        return sum(map(_list_items, value.values()))
    if isinstance(value, list):
        return sum(1 + _list_items(item) for item in value if not isinstance(item, int | float))
    return 0


def _merged(base: Any, patch: Any) -> Any:
    """`patch` over `base`: objects key by key, and anything else whole."""
    if not (isinstance(base, dict) and isinstance(patch, dict)):
        return patch
    return base | {key: _merged(base.get(key), value) for key, value in patch.items()}


def _patched(components: Components, patch: Components) -> Any:
    # Recolouring a group must not give its empty nodes a cube.
    if "MeshRenderer" not in components and not {"meshId", "modelPath"} & {*patch.get("MeshRenderer", ())}:
        patch = {key: fields for key, fields in patch.items() if key != "MeshRenderer"}
    return _merged(components, patch)


def _scale(components: Components) -> Any:
    transform = components.get("Transform")
    scale = transform.get("scale") if isinstance(transform, dict) else None
    return [scale.get(axis, 1) for axis in "xyz"] if isinstance(scale, dict) else scale


def _product(first: Any, second: Any) -> list[float] | None:
    """None unless both are three numbers; a faulty one is reported when its Transform is read."""
    if not all(isinstance(scale, list) and len(scale) == 3 for scale in (first, second)):
        return None
    if not all(type(value) in (int, float) and abs(value) < 1e30 for value in first + second):
        return None
    return [a * b for a, b in zip(first, second, strict=True)]
