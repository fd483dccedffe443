"""The scene graph of a MagicaVoxel file: which models it shows at frame 0, and where. Z is up."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cubelet_core import limits
from cubelet_core.errors import AssetError
from cubelet_core.voxel.formats.vox_chunks import Chunk

Dictionary = dict[bytes, bytes]

_WHOLE_NUMBER = re.compile(rb"[-+]?\d{1,10}")
_UNTURNED = 4


class Row(NamedTuple):
    """A row of a transform. Its rotation only exchanges and negates axes."""

    axis: int
    sign: int
    shift: int


Pose = tuple[Row, ...]

IDENTITY: Pose = (Row(0, 1, 0), Row(1, 1, 0), Row(2, 1, 0))


class Instance(NamedTuple):
    model: int
    world_from_model: Pose


class _Node(NamedTuple):
    place: str
    children: tuple[int, ...] = ()
    model: int | None = None
    parent_from_node: Pose = IDENTITY
    hidden: bool = False
    layer: int | None = None


class SceneGraph:
    """Collects a file's nodes and layers, which may refer to later ones."""

    CHUNKS = (b"nTRN", b"nGRP", b"nSHP", b"LAYR")

    def __init__(self) -> None:
        self.nodes: dict[int, _Node] = {}
        self._hidden_layers: set[int] = set()

    def add(self, chunk: Chunk) -> None:
        number, attributes = chunk.integer(), chunk.dictionary()
        if chunk.kind == b"LAYR":
            if attributes.get(b"_hidden") == b"1":
                self._hidden_layers.add(number)
        elif number in self.nodes:
            raise chunk.fault(f"there is already a node {number}")
        else:
            read = {b"nTRN": _transform, b"nGRP": _group, b"nSHP": _shape}[chunk.kind]
            self.nodes[number] = read(chunk, attributes)

    def visible_instances(self, model_count: int) -> Iterator[Instance]:
        """One for each path from the root to a shape, in the file's order."""
        if 0 not in self.nodes:
            raise AssetError("the scene graph has no node 0, which is its root")
        self._check(0, (), {}, model_count)
        pending = [(0, IDENTITY)]
        while pending:
            number, world_from_parent = pending.pop()
            node = self.nodes[number]
            if node.hidden or node.layer in self._hidden_layers:
                continue
            world_from_node = _composed(world_from_parent, node.parent_from_node)
            pending += [(child, world_from_node) for child in reversed(node.children)]
            if node.model is not None:
                yield Instance(node.model, world_from_node)

    def _check(self, number: int, above: tuple[int, ...], sizes: dict[int, int], model_count: int) -> int:
        """The number of nodes from this one down, counting a shared node each time that it is used."""
        if number not in sizes:
            node, path, size = self.nodes[number], (*above, number), 1
            limits.HIERARCHY_DEPTH.check(len(path), node.place)
            if node.model is not None and not 0 <= node.model < model_count:
                raise AssetError(f"{node.place}: it shows model {node.model}, but the file has {model_count}")
            for child in node.children:
                if child not in self.nodes:
                    raise AssetError(f"{node.place}: its child, node {child}, is not in the file")
                if child in path:
                    raise AssetError(f"{node.place}: the scene graph has a cycle through node {child}")
                size += self._check(child, path, sizes, model_count)
            limits.VOX_NODES.check(size, node.place)
            sizes[number] = size
        return sizes[number]


def _composed(outer: Pose, inner: Pose) -> Pose:
    if inner is IDENTITY:
        return outer
    return tuple(
        Row(inner[axis].axis, sign * inner[axis].sign, sign * inner[axis].shift + shift)
        for axis, sign, shift in outer
    )


def _transform(chunk: Chunk, attributes: Dictionary) -> _Node:
    child, _, layer = chunk.integer(), chunk.integer(), chunk.integer()
    keys = [chunk.dictionary() for _ in range(chunk.count("frames", 4))] or [{}]
    before, after, progress = _keys_at_frame_zero(chunk, attributes, keys)
    start, end = (_numbers(chunk, keys[key], b"_t", (0, 0, 0)) for key in (before, after))
    (code,) = _numbers(chunk, keys[before], b"_r", (_UNTURNED,))
    axes = (code & 3, code >> 2 & 3, 3 - (code & 3) - (code >> 2 & 3))
    if sorted(axes) != [0, 1, 2] or not 0 <= code < 128:
        raise chunk.fault(f"_r is {code}, which is not the code of a rotation")
    pose = tuple(
        Row(axis, -1 if code >> 4 + row & 1 else 1, int(start[row] + (end[row] - start[row]) * progress))
        for row, axis in enumerate(axes)
    )
    hidden = attributes.get(b"_hidden") == b"1"
    return _Node(chunk.place, (child,), None, pose, hidden, None if layer == -1 else layer)


def _group(chunk: Chunk, _: Dictionary) -> _Node:
    return _Node(chunk.place, tuple(chunk.integer() for _ in range(chunk.count("children", 4))))


def _shape(chunk: Chunk, attributes: Dictionary) -> _Node:
    frames = [(chunk.integer(), chunk.dictionary()) for _ in range(chunk.count("models", 8))]
    if not frames:
        return _Node(chunk.place)
    shown, _, _ = _keys_at_frame_zero(chunk, attributes, [key for _, key in frames])
    return _Node(chunk.place, model=frames[shown][0])


def _keys_at_frame_zero(
    chunk: Chunk, attributes: Dictionary, keys: list[Dictionary]
) -> tuple[int, int, float]:
    """The indices of the keys before and after frame 0, and how far it is from the one to the other."""
    times = [_numbers(chunk, key, b"_f", (0,))[0] for key in keys]
    first, last = min(times), max(times)
    looped = attributes.get(b"_loop") == b"1"
    now = first + -first % (last - first + 1) if looped else min(max(0, first), last)
    before, after = max(time for time in times if time <= now), min(time for time in times if time >= now)
    return times.index(before), times.index(after), (now - before) / (after - before or 1)


def _numbers(chunk: Chunk, entries: Dictionary, key: bytes, default: tuple[int, ...]) -> tuple[int, ...]:
    if key not in entries:
        return default
    words = entries[key].split()
    if len(words) != len(default) or not all(map(_WHOLE_NUMBER.fullmatch, words)):
        wanted = "three whole numbers" if len(default) == 3 else "a whole number"
        raise chunk.fault(f"{key.decode()} must be {wanted}, not {repr(entries[key][:40])[1:]}")
    return tuple(map(int, words))
