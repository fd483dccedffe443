"""Small voxel files that use every feature, and ways to damage them."""

from tests.voxel.octree_files import bcf, branch
from tests.voxel.vox_builder import chunk, group, ints, layer, model, shape, transform, vox

SAMPLES = {
    ".vox": vox(
        model((2, 3, 4), (0, 0, 0, 1), (1, 2, 3, 200), (1, 0, 0, 0)),
        model((5, 5, 5), (4, 4, 4, 9)),
        transform(0, 1),
        group(1, 2, 3, 6),
        transform(2, 4, {"r": 17, "t": "-3 40 5", "f": 2}, {"t": "900 0 0", "f": 7}, loop=1),
        transform(3, 4, {"t": "1 1 1"}, layer=0, hidden=0),
        shape(4, 0, 1, frames=(0, 3)),
        transform(6, 7, layer=1),
        shape(7, 1),
        layer(0, name="ground"),
        chunk("NOTE", ints(0)),
        version=200,
    ),
    ".bcf": bcf(
        branch(21, 38, 21, 71, 72, 74, 71, 38, kind=0)
        + branch(38, 71, 72, 74, 74, 71, 71, 38)
        + branch(74, 71, 71, 72, 74, 71, 72, 72, kind=2)
        + bytes([0, 0x80, 200, 0x90, 1, 2, 0, 0, 255, 128, 7, 8])
    ),
    ".csm": b"# two\n>a [1 2 3 4 [0 0 9 9 0 0 9 9] 6 7 255]\n> 3\n|\n>b /xz <a\n>cd ^y <a\n>cda <\n>h 200\n",
}
_NUMBERS = (0, 1, 2, 4, -1, -12, 255, 256, 65536, 1 << 20, 2**31 - 1, -(2**31))


def mutated(data, rng):
    damaged = bytearray(data)
    for _ in range(rng.choice((1, 1, 2, 4))):
        at, other = rng.randrange(len(damaged) + 1), rng.randrange(len(data))
        piece = data[other : other + rng.choice((1, 2, 4, 12, 40))]
        length, new = rng.choice(
            (
                (1, rng.randbytes(1)),
                (1, bytes([rng.choice(b"0123456789 -\x00\x01\x02")])),
                (4, ints(rng.choice(_NUMBERS))),
                (len(piece), piece),
                (0, piece * rng.choice((1, 1, 30))),
                (len(piece), b""),
            )
        )
        damaged[at : at + length] = new
    return bytes(damaged)
