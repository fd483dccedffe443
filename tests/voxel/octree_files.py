"""Helpers for the tests of BCF and CSM."""

import struct

import numpy as np

from cubelet_core.voxel.formats.byte_colors import color_of_byte

COLORS = np.array([color_of_byte(byte) for byte in range(256)], np.uint32)


def bcf(nodes, root=12, magic=b"1FCB", version=1):
    return magic + struct.pack("<B3xI", version, root) + bytes(nodes)


def branch(*offsets, kind=1):
    return bytes([0xA0 + kind]) + struct.pack(f"<8{'BHIQ'[kind]}", *offsets)


def stacked(levels, bottom):
    """A BCF file in which all eight offsets of each branch lead to the next node."""
    return bcf(b"".join(branch(*[12 + 17 * (level + 1)] * 8) for level in range(levels)) + bytes(bottom))


def bytes_of(tree):
    """The byte in each cell of a decoded file, indexed [x, y, z]."""
    box = tree.to_box(file_size=1)
    order = np.argsort(COLORS)
    return order[COLORS[order].searchsorted(box.cube.to_dense(box.depth))]


def octants(*values):
    return np.reshape(values, (2, 2, 2)).T
