"""Spells MagicaVoxel files by hand, sharing no code with the reader or the writer."""

import struct

from cubelet_core.voxel.formats import load_vox_to_cubebox


def ints(*numbers):
    return struct.pack(f"<{len(numbers)}i", *numbers)


def entries(**pairs):
    texts = [text.encode() for key, value in pairs.items() for text in (f"_{key}", str(value))]
    return ints(len(pairs)) + b"".join(ints(len(text)) + text for text in texts)


def chunk(kind, content=b"", children=b""):
    return kind.encode("latin-1") + ints(len(content), len(children)) + content + children


def vox(*chunks, version=150):
    return b"VOX " + ints(version) + chunk("MAIN", children=b"".join(chunks))


def model(size, *voxels):
    return chunk("SIZE", ints(*size)) + chunk("XYZI", ints(len(voxels)) + b"".join(map(bytes, voxels)))


def transform(node, child, *frames, layer=-1, **attributes):
    keys = [entries(**frame) for frame in frames or ({},)]
    return chunk(
        "nTRN", ints(node) + entries(**attributes) + ints(child, -1, layer, len(keys)) + b"".join(keys)
    )


def group(node, *children):
    return chunk("nGRP", ints(node) + entries() + ints(len(children), *children))


def shape(node, *models, frames=None):
    keys = [entries(f=frame) for frame in frames] if frames else [entries()] * len(models)
    shown = b"".join(ints(number) + key for number, key in zip(models, keys, strict=True))
    return chunk("nSHP", ints(node) + entries() + ints(len(models)) + shown)


def layer(number, **attributes):
    return chunk("LAYR", ints(number) + entries(**attributes) + ints(-1))


def scene(*instances):
    """A root group that shows each (model, frame) pair."""
    nodes = [transform(0, 1), group(1, *range(2, 2 + 2 * len(instances), 2))]
    for place, (number, frame) in enumerate(instances):
        nodes += [transform(2 + 2 * place, 3 + 2 * place, frame), shape(3 + 2 * place, number)]
    return b"".join(nodes)


# The red of each colour is its index.
REDS = chunk("RGBA", b"".join(bytes((index % 256, 0, 0, 255)) for index in range(1, 257)))


def reds(data):
    """The red of each occupied cell of a file."""
    cells, colors = load_vox_to_cubebox(data).voxels()
    return dict(zip(map(tuple, cells.tolist()), colors[:, 0].tolist(), strict=True))
