"""Animations as clips. A faulty one is left empty with a warning, so that the others keep their indices."""

from typing import Any

import msgspec
import numpy as np

from cubelet_core import limits
from cubelet_core.arrays import Array
from cubelet_core.assets.gltf.accessors import Accessors
from cubelet_core.assets.gltf.document import Document
from cubelet_core.assets.rig import INTERPOLATIONS, PATHS, Clip
from cubelet_core.errors import AssetError

_WIDTHS = {"translation": 3, "rotation": 4, "scale": 3, "weights": 1}


class _Target(msgspec.Struct):
    path: str
    node: int | None = None


class _Channel(msgspec.Struct):
    sampler: int
    target: _Target


class _Sampler(msgspec.Struct):
    input: int
    output: int
    interpolation: str = "LINEAR"


class _Animation(msgspec.Struct):
    channels: list[_Channel] = []
    samplers: list[_Sampler] = []


def read_clips(document: Document, accessors: Accessors) -> tuple[Clip, ...]:
    reader, found = _Reader(document, accessors), []
    for index, tree in enumerate(document.animations if isinstance(document.animations, list) else ()):
        place = f"animations[{index}]"
        document.budget.spend(0, place)
        try:
            tracks, duration = reader.tracks(tree, place)
        except AssetError as error:
            document.warnings[f"{error}; the clip is left empty"] = None
            tracks, duration = [], 0.0
        found.append((tree.get("name", "") if isinstance(tree, dict) else "", duration, tracks))
    data = np.concatenate([np.zeros(0), *reader.arrays], dtype=np.float32)
    data.flags.writeable = False
    return tuple(
        Clip(name, duration, np.array(tracks, np.int32).reshape(-1, 7), data)
        for name, duration, tracks in found
    )


class _Reader:
    def __init__(self, document: Document, accessors: Accessors) -> None:
        self._document, self._accessors = document, accessors
        self.arrays: list[Array] = []  # each accessor once
        self._stored: dict[tuple[int, int], tuple[int, int]] = {}  # by accessor and width
        self._last_keys: dict[int, float] = {}
        self._size = self._track_count = 0

    def tracks(self, tree: Any, place: str) -> tuple[list[tuple[int, ...]], float]:
        """The rows of `Clip.tracks`, and the duration."""
        document, tracks, duration = self._document, list[tuple[int, ...]](), 0.0
        animation = document.convert(tree, _Animation, place)
        self._track_count += len(animation.channels)
        limits.CLIP_TRACKS.check(self._track_count, document.describe(place))
        for number, channel in enumerate(animation.channels):
            node, path, where = channel.target.node, channel.target.path, f"{place}.channels[{number}]"
            if node is None or path not in _WIDTHS:
                document.warn_once(where, "only nodes and morph weights are animated; the rest is left out")
                continue
            document.item("nodes", node, where)
            if not 0 <= channel.sampler < len(animation.samplers):
                raise document.error(where, f"there is no sampler {channel.sampler}")
            sampler = animation.samplers[channel.sampler]
            if sampler.interpolation not in INTERPOLATIONS:
                raise document.error(where, f"the interpolation {sampler.interpolation!r:.40} is unknown")
            times, keys = self._store(sampler.input, 1, where)
            values, size = self._store(sampler.output, _WIDTHS[path], where)
            per_key = 3 if sampler.interpolation == "CUBICSPLINE" else 1
            width = size // (keys * per_key) if path == "weights" and keys else _WIDTHS[path]
            if not 0 < width * keys * per_key <= size:
                raise document.error(where, f"{size // _WIDTHS[path]} values do not go with {keys} times")
            duration = max(duration, self._last_key(sampler.input, where))
            kind = INTERPOLATIONS.index(sampler.interpolation)
            tracks.append((node, PATHS.index(path), kind, width, keys, times, values))
        return tracks, duration

    def _store(self, accessor: int, width: int, place: str) -> tuple[int, int]:
        """Where an accessor's numbers begin in the clips' data, and how many they are."""
        if (accessor, width) not in self._stored:
            rows = self._accessors.read(accessor, (width,), place)
            if np.count_nonzero(np.isfinite(rows)) < rows.size:
                raise self._document.error(place, f"accessors[{accessor}] has numbers that are not finite")
            self._stored[accessor, width], self._size = (self._size, rows.size), self._size + rows.size
            self.arrays.append(rows.ravel())
        return self._stored[accessor, width]

    def _last_key(self, accessor: int, place: str) -> float:
        if accessor not in self._last_keys:
            times = self._accessors.read(accessor, (1,), place)[:, 0]
            if (times[1:] < times[:-1]).any():
                raise self._document.error(place, f"the times in accessors[{accessor}] go backwards")
            self._last_keys[accessor] = float(times[-1])
        return self._last_keys[accessor]
