"""Which files an `LOD` stands for."""

import math
import re
from typing import get_args

from components.geometry import LodLevel
from components.meshes import LOD, MeshRenderer, Quality

_VARIANT = re.compile(r"(^|/)lod/([^/]+)\.(?:high|low)_fidelity(\.\w+)$", re.IGNORECASE)
_ORIGINAL = re.compile(r"(^|/)(?:glb/)?([^/]+)(\.\w+)$", re.IGNORECASE)


def original_path(renderer: MeshRenderer, lod: LOD | None) -> str:
    """The full-detail file, also where the MeshRenderer of an LOD names one of its lighter variants."""
    if lod is None:
        return renderer.model_path
    return lod.original_path or _VARIANT.sub(r"\1glb/\2\3", renderer.model_path.replace("\\", "/"))


def lod_levels(renderer: MeshRenderer, lod: LOD) -> tuple[LodLevel, ...]:
    """The two lighter levels, nearest first. A path is empty where there is nothing to guess it from."""
    distances = sorted(lod.distance_thresholds)
    if lod.override_quality:
        pinned = get_args(Quality).index(lod.override_quality)
        distances = [0 if pinned >= level else math.inf for level in (1, 2)]
    original = original_path(renderer, lod).replace("\\", "/")
    paths = {"high": lod.high_fidelity_path, "low": lod.low_fidelity_path}
    return tuple(
        LodLevel(
            distance,
            named or _ORIGINAL.sub(rf"\1lod/\2.{word}_fidelity\3", original),
            bool(named),
            renderer.up,
        )
        for distance, (word, named) in zip(distances, paths.items(), strict=True)
    )
