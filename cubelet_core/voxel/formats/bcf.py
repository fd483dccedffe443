"""BCF, a binary octree of bytes."""

import struct

from cubelet_core import limits
from cubelet_core.errors import AssetError
from cubelet_core.voxel.formats.byte_tree import BRANCHES, ByteTree

_MAGIC = b"1FCB"  # "BCF1" as a little-endian number; both spellings are read
_VERSION = 1
_HEADER = struct.Struct("<4sB3xI")
# A node's first byte. Below the first of these it is the value of a leaf.
_WIDE_LEAF, _EIGHT_LEAVES, _BRANCH = 0x80, 0x90, 0xA0
_OFFSETS = tuple(struct.Struct(f"<8{code}") for code in "BHIQ")  # by the branch's low bits


def decode_bcf(data: bytes) -> ByteTree:
    if not any(magic.startswith(data[:4]) for magic in (_MAGIC, _MAGIC[::-1])):
        raise AssetError(f"not a BCF file: it starts with {repr(data[:4])[1:]} instead of '1FCB' or 'BCF1'")
    if len(data) < _HEADER.size:
        raise AssetError("the file is cut off in its header" if data else "the file is empty")
    _, version, root = _HEADER.unpack_from(data)
    if version != _VERSION:
        raise AssetError(f"this is BCF version {version}, and only version {_VERSION} is known")
    tree = ByteTree()
    known: dict[int, int] = {}

    def body(offset: int, size: int) -> bytes:
        if offset + size >= len(data):
            raise AssetError(f"node at byte {offset:,}: the file is cut off inside it")
        return data[offset + 1 : offset + 1 + size]

    def node(offset: int, above: tuple[int, ...]) -> int:
        if not _HEADER.size <= offset < len(data):
            where = (
                "in the header" if offset < _HEADER.size else "past the end: the file is cut off or damaged"
            )
            raise AssetError(f"{_place(above)}: it points to byte {offset:,}, which is {where}")
        first = data[offset]
        if first < _WIDE_LEAF:
            return first
        if first < _EIGHT_LEAVES:
            return body(offset, 1)[0]
        if first < _BRANCH:
            return tree.branch(tuple(body(offset, 8)))
        if first >= _BRANCH + len(_OFFSETS):
            raise AssetError(f"node at byte {offset:,}: no kind of node starts with 0x{first:02X}")
        if offset in above:
            raise AssetError(f"{_place(above)}: the offsets form a cycle, back to byte {offset:,}")
        if offset not in known:
            path, layout = (*above, offset), _OFFSETS[first - _BRANCH]
            limits.VOXEL_DEPTH.check(len(path), _place(path))
            children = layout.unpack(body(offset, layout.size))
            known[offset] = tree.branch(tuple([node(child, path) for child in children]))
        return known[offset]

    tree.root = node(root, ())
    limits.VOXEL_DEPTH.check(tree.heights[tree.root], "the tree")  # shared nodes can pile up deeper
    return tree


def _place(path: tuple[int, ...]) -> str:
    return f"node at byte {path[-1]:,}" if path else "header"


def encode_bcf(tree: ByteTree) -> bytes:
    """Nodes follow their parent depth first, with the narrowest offsets that reach the whole file."""
    kind = next(kind for kind, layout in enumerate(_OFFSETS) if _file_size(tree, layout) <= 1 << layout.size)
    layout, data = _OFFSETS[kind], bytearray(_HEADER.pack(_MAGIC, _VERSION, _HEADER.size))

    def write(node: int) -> int:
        offset = len(data)
        if node < BRANCHES:
            data.extend((node,) if node < _WIDE_LEAF else (_WIDE_LEAF, node))
        elif tree.heights[node] == 1:
            data.extend((_EIGHT_LEAVES, *tree.children[node]))
        else:
            data.extend((_BRANCH + kind, *bytes(layout.size)))
            layout.pack_into(data, offset + 1, *[write(child) for child in tree.children[node]])
        return offset

    write(tree.root)
    return bytes(data)


def _file_size(tree: ByteTree, layout: struct.Struct) -> int:
    sizes = [1] * _WIDE_LEAF + [2] * (BRANCHES - _WIDE_LEAF)
    for height, children in zip(tree.heights[BRANCHES:], tree.children[BRANCHES:], strict=True):
        sizes.append(9 if height == 1 else 1 + layout.size + sum(sizes[child] for child in children))
    return _HEADER.size + sizes[tree.root]
