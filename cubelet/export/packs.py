"""Packs: the archives that browser/page/packs.js reads. Each is gzip of a line of JSON and then the files."""

import gzip
import json
from collections.abc import Mapping

Files = dict[str, bytes]


def pack(files: Mapping[str, bytes]) -> bytes:
    """Equal files give equal bytes."""
    names = sorted(files)
    index = json.dumps([(name, len(files[name])) for name in names]).encode()
    return gzip.compress(b"".join([index, b"\n", *map(files.__getitem__, names)]), 6, mtime=0)


def unpack(packed: bytes) -> Files:
    index, _, content = gzip.decompress(packed).partition(b"\n")
    files, start = {}, 0
    for name, size in json.loads(index):
        files[name] = content[start : (start := start + size)]
    return files
