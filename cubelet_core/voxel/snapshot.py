"""The .cubebox file: a `CubeBox` exactly as it is stored, so every colour survives and no cell is listed.

After `MAGIC` comes one zlib stream of little-endian 32-bit words: the size and depth, then the distinct
nodes, children first and the root last. A node is 0 and its value; 1 and the numbers of eight earlier
nodes; or a count of runs from 2 up, that many starts and that many values.

Zeros may follow the stream. A reader refuses a few bytes that stand for a great deal, so a very repetitive
model is padded to a size that justifies it, of 256 KiB at most.
"""

import zlib
from functools import cache

import numpy as np

from cubelet_core import limits
from cubelet_core.arrays import Array
from cubelet_core.errors import AssetError, InvalidValueError
from cubelet_core.voxel.box import CubeBox
from cubelet_core.voxel.budget import check_copies, least_file_size
from cubelet_core.voxel.cube import Cube
from cubelet_core.voxel.nodes import BRICK_CELLS, Brick, Node, from_runs, height_of, join

SUFFIX = ".cubebox"
MAGIC = b"CUBEBOX1"
_UNIFORM, _BRANCH = 0, 1


def encode_snapshot(box: CubeBox) -> bytes:
    packer, packed = zlib.compressobj(1), [MAGIC]
    numbers: dict[Node, int] = {}

    def write(*parts: Array | list[int]) -> None:
        packed.extend(packer.compress(np.asarray(part, "<u4").tobytes()) for part in parts)

    def number(node: Node) -> int:
        if node not in numbers:
            if isinstance(node, int):
                write([_UNIFORM, node])
            elif isinstance(node, Brick):
                write([len(node.starts)], node.starts, node.values)
            else:
                write([_BRANCH, *map(number, node.children)])
            numbers[node] = len(numbers)
        return numbers[node]

    write([*box.size, box.depth])
    number(box.cube.node)
    return b"".join([*packed, packer.flush()]).ljust(least_file_size(_runs(box.cube.node)), b"\0")


def decode_snapshot(data: bytes) -> CubeBox:
    if not data.startswith(MAGIC):
        raise AssetError(f"not a {SUFFIX} file: it does not begin with {MAGIC.decode()}")
    unpacker = zlib.decompressobj()
    try:
        content = unpacker.decompress(data[len(MAGIC) :], limits.FILE_BYTES.most + 1)
    except zlib.error as error:
        raise AssetError(f"the file is damaged: {error}") from None
    limits.FILE_BYTES.check(len(content), "the unpacked file")
    if not unpacker.eof or len(content) % 4 or len(content) < 24:
        raise AssetError("the file is cut off")
    words = np.frombuffer(content, "<u4")
    *size, depth = words[:4].tolist()
    limits.VOXEL_DEPTH.check(depth, "voxel grid")
    nodes: dict[Node, None] = {}
    numbered: list[Node] = []
    at = 4
    while at < len(words):
        kind = int(words[at])
        length = {_UNIFORM: 1, _BRANCH: 8}.get(kind, 2 * kind)
        if at + 1 + length > len(words):
            raise AssetError(f"node {len(nodes)} reaches past the end of the file")
        node = _node(kind, words[at + 1 : at + 1 + length], numbered)
        if node in nodes or height_of(node) > depth:
            raise AssetError(
                f"node {len(nodes)} is {'a repeat' if node in nodes else 'deeper than the model'}"
            )
        nodes[node] = None
        numbered.append(node)
        at += 1 + length
    check_copies(_runs(numbered[-1]), limits.OCTREE_NODES, len(data), "the tree")
    try:
        return CubeBox(Cube(numbered[-1]), size, depth)
    except InvalidValueError as error:
        raise AssetError(str(error)) from None


def _runs(root: Node) -> int:
    """With their copies, and counted no further than the limit, so that any box can be saved."""

    @cache
    def count(node: Node) -> int:
        if isinstance(node, int):
            return 1
        return len(node.starts) if isinstance(node, Brick) else sum(map(count, node.children))

    return min(count(root), limits.OCTREE_NODES.most)


def _node(kind: int, words: Array, earlier: list[Node]) -> Node:
    if kind == _UNIFORM:
        return int(words[0])
    if kind == _BRANCH:
        if words.max() >= len(earlier):
            raise AssetError(f"node {len(earlier)} names node {words.max()}, which does not come before it")
        return join([earlier[number] for number in words.tolist()])
    starts = words[:kind]
    if starts[0] or starts[-1] >= BRICK_CELLS or (starts[1:] <= starts[:-1]).any():
        raise AssetError(f"the runs of node {len(earlier)} are out of order")
    return from_runs(starts, words[kind:].astype(np.uint32))
