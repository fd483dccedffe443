"""A glTF file as pygltflib's classes, with checked ways to follow its references."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import pygltflib

from cubelet_core import browser
from cubelet_core.assets.budget import Budget
from cubelet_core.assets.gltf import extensions
from cubelet_core.assets.gltf.container import unpack
from cubelet_core.assets.page.sidecars import Sidecar, read_sidecar
from cubelet_core.errors import AssetError
from cubelet_core.files import read_file
from cubelet_core.text import printable

T = TypeVar("T")


@dataclass
class _Node(pygltflib.Node):  # type: ignore[misc]
    weights: list[float] = field(default_factory=list)  # which pygltflib lacks


@dataclass
class _Gltf(pygltflib.GLTF2):  # type: ignore[misc]
    nodes: list[_Node] = field(default_factory=list)


class Document:
    """One file while it is read. A `place` is a JSON path, such as "meshes[2].primitives[0]"."""

    def __init__(self, path: Path, *, rigged: bool = False) -> None:
        data = read_file(path)
        tree, self.binary_chunk = unpack(data, str(path), rigged=rigged)
        self.path = path
        # These are checked one by one, so that a faulty one does not cost the others.
        self.animations, self.cameras = tree.pop("animations", []), tree.pop("cameras", [])
        self.warnings: dict[str, None] = {}  # an ordered set
        self.faults: set[str] = set()  # the warnings about lost images
        self._causes: set[str] = set()
        self.budget = Budget(str(path))
        self.budget.file_bytes += len(data)
        # msgspec fills pygltflib's classes, because `GLTF2.from_json` checks no types and takes about
        # a millisecond for each node, mesh and accessor.
        self.gltf: Any = self.convert(tree, _Gltf, "")
        for name in extensions.refused(self.gltf):
            raise self.error("extensionsRequired", f"the extension {name} is not supported")
        for place, name in extensions.left_out(self.gltf):
            fate = (
                "is used only on request"
                if name == extensions.LIGHTS
                else "is not supported, and is left out"
            )
            self.warn(place, f"the extension {name} {fate}")

    @cached_property
    def sidecar(self) -> Sidecar:
        """What export has unpacked of it, in a page."""
        return read_sidecar(self.path) if browser.IN_BROWSER else Sidecar()

    def describe(self, place: str) -> str:
        return f"{self.path}: {printable(place)}" if place else str(self.path)

    def error(self, place: str, cause: str) -> AssetError:
        return AssetError(f"{self.describe(place)}: {printable(cause)}")

    def warn(self, place: str, cause: str) -> None:
        self.warnings[f"{self.describe(place)}: {printable(cause)}"] = None

    def warn_once(self, place: str, cause: str) -> None:
        """Warn only at the first place that has this cause."""
        if cause not in self._causes:
            self._causes.add(cause)
            self.warn(place, cause)

    def item(self, kind: str, index: int | None, place: str) -> Any:
        """The entry of the top-level list `kind` that `place` refers to."""
        items = getattr(self.gltf, kind)
        if index is None:
            raise self.error(place, f"must refer to one of the {kind}")
        if not 0 <= index < len(items):
            raise self.error(place, f"there is no {kind}[{index}]; the file has {len(items)}")
        return items[index]

    def extension(self, owner: Any, name: str, fields: type[T], place: str) -> T | None:
        """The extension `name` of the object at `place`, if it has it."""
        if name not in owner.extensions:
            return None
        return self.convert(owner.extensions[name], fields, f"{place}.extensions.{name}")

    def optional_extension(self, owner: Any, name: str, fields: type[T], place: str) -> T | None:
        """The same for an extension that a model can do without: a malformed one is only a warning."""
        try:
            return self.extension(owner, name, fields, place)
        except AssetError as error:
            self.warnings[f"{error}; it is left out"] = None
            return None

    def numbers(
        self, values: Sequence[float] | None, default: Sequence[float], place: str
    ) -> Sequence[float]:
        """`values`, which must be as many as `default` has, or `default` where they are absent."""
        if values and len(values) != len(default):
            raise self.error(place, f"must be {len(default)} numbers, not {len(values)}")
        return values or default

    def convert(self, tree: Any, target: type[T], place: str) -> T:
        try:
            return msgspec.convert(tree, target, dec_hook=_attributes)
        except (msgspec.ValidationError, UnicodeError) as error:
            cause, _, inner = str(error).partition(" - at `$")
            raise self.error((place + inner.rstrip("`")).lstrip("."), cause) from None


def _attributes(target: type, tree: Any) -> Any:
    """Make pygltflib's `Attributes`, the one class of its that is not a dataclass."""
    return target(**msgspec.convert(tree, dict[str, int]))
