"""OBJ's material libraries, as surfaces."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from trimesh.exchange.obj import parse_mtl

from cubelet_core.assets.images import resized
from cubelet_core.assets.mesh_files.document import Document
from cubelet_core.assets.mesh_files.surfaces import fraction, linear_color, roughness_of
from cubelet_core.assets.model import AlphaMode, Image, Surface, Texture, Wrap
from cubelet_core.errors import AssetError

Statements = dict[str, Any]  # one material's, by lower-case keyword

# trimesh would open this one map itself, past our limits, and it keeps only the words of the others.
_COLOR_MAP = re.compile(r"^[ \t]*map_kd(?=\s)", re.MULTILINE | re.IGNORECASE)
_COMMENT = re.compile(r"^([ \t]*(?!newmtl)\w+[ \t].*?)[ \t]#(?![^\n]*\.\w+$).*", re.MULTILINE | re.IGNORECASE)
_BUMP_MAPS = ("norm", "map_bump", "bump")
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d\d?)?"
_OPTION = re.compile(
    rf"-(?:([sot]|mm|bm|boost|texres)((?: {_NUMBER}){{1,3}})|(clamp|blend[uv]|cc|imfchan|type)( \S+)) ", re.I
)


def surfaces(document: Document, libraries: list[str], used: set[str]) -> dict[str, Surface]:
    """Those of the `used` materials that the libraries have, by name. Only their textures are read."""
    known: dict[str, tuple[Statements, Path]] = {}
    paths = [document.find(name, "mtllib") for name in libraries]
    for path in dict.fromkeys(filter(None, paths)):
        known = {name: (each, path.parent) for name, each in _materials(document, path).items()} | known
    folded = {name.casefold(): found for name, found in known.items()}
    made = {}
    for name in sorted(used - {""}):
        if found := known.get(name) or folded.get(name.casefold()):
            made[name] = _Material(document, name, *found).surface()
        elif paths and all(paths) and name.lower() not in ("none", "(null)", "default"):
            document.warn(f"usemtl {name}", "no library has this material, so it is plain")
    return made


def named_files(document: Document, library: Path) -> Iterator[Path]:
    for statements in _materials(document, library).values():
        maps = (key for key in statements if key.startswith("map_") or key in (*_BUMP_MAPS, "disp", "refl"))
        yield from document.existing((_map(statements[key])[0] for key in maps), library.parent)


def _materials(document: Document, library: Path) -> dict[str, Statements]:
    try:
        text = document.text(document.read(library, "mtllib") or b"", library.name)
    except AssetError:
        document.warn("mtllib", f"{library.name} is not text in UTF-8 or ASCII; it is left out")
        return {}
    tidy = _COLOR_MAP.sub("map_color", _COMMENT.sub(r"\1", text))
    materials: dict[str, Statements] = parse_mtl(tidy)  # type: ignore[no-untyped-call]
    return materials


def _map(words: list[str]) -> tuple[str, dict[str, list[str]]]:
    """A map statement's file name, and its options."""
    line, options, start = " ".join(words), {}, 0
    while option := _OPTION.match(line, start):
        options[(option[1] or option[3]).lower()] = (option[2] or option[4]).lower().split()
        start = option.end()
    return line[start:], options


class _Material:
    def __init__(self, document: Document, name: str, statements: Statements, folder: Path) -> None:
        self._document, self._statements, self._folder = document, statements, folder
        self._place = f"material {name}"

    def surface(self) -> Surface:
        color_map, glow_map = self._texture("map_color"), self._texture("map_ke")
        color, glow = self._numbers("kd", 1), self._numbers("ke", 0)
        # Maya and others write black beside a map, which then stands alone.
        color = [1] if color_map and not any(color) else color
        glow = [1] if glow_map and not any(glow) else glow
        opacity = fraction(self._numbers("d", 1 - self._numbers("tr", 0)[0])[0])
        mode: AlphaMode = "blend" if opacity < 1 else "opaque"
        if alpha_map := self._texture("map_d"):
            color_map = self._with_alpha(color_map, alpha_map)
            alpha = color_map.image.pixels[..., 3]
            is_cutout = ((alpha < 26) | (alpha > 229)).mean() > 0.9  # such as leaves, which need no sorting
            mode = "mask" if opacity == 1 and is_cutout else "blend"
        roughness_map, metalness_map = self._texture("map_pr"), self._texture("map_pm")
        roughness = roughness_of(self._numbers("ns", 10)[0]) if any(self._numbers("ks", 1)) else 1
        normal_map, normal_scale = self._normal_map()
        return Surface(
            (*linear_color(color), opacity),
            metalness=1 if metalness_map else fraction(self._numbers("pm", 0)[0]),
            roughness=1 if roughness_map else fraction(self._numbers("pr", roughness)[0]),
            emissive=linear_color(glow),
            color_texture=color_map,
            emissive_texture=glow_map,
            metalness_texture=metalness_map,
            roughness_texture=roughness_map,
            normal_texture=normal_map,
            normal_scale=normal_scale,
            alpha_mode=mode,
            double_sided=True,
        )

    def _numbers(self, keyword: str, default: float) -> list[float]:
        with suppress(KeyError, ValueError):
            return [float(word) for word in np.ravel(self._statements[keyword])]
        return [default]

    def _texture(self, keyword: str) -> Texture | None:
        if keyword not in self._statements:
            return None
        name, options = _map(self._statements[keyword])
        if not (image := self._document.image(name, self._place, self._folder)):
            return None
        across, up = map(float, [*options.get("s", ()), "1", "1"][:2])
        right, above = map(float, [*options.get("o", ()), "0", "0"][:2])
        wrap: Wrap = "clamp" if options.get("clamp") == ["on"] else "repeat"
        # The file's v runs up the image, and a mesh's runs down.
        return Texture(image, wrap, wrap, uv_transform=(across, 0, right, 0, up, 1 - up - above))

    def _with_alpha(self, color: Texture | None, alpha: Texture) -> Texture:
        """A surface has no map for alpha alone. It is that image's own alpha or, if it has none, its grey."""
        pixels = alpha.image.pixels
        if color and color.image is alpha.image:
            return color
        channel = 3 if pixels[..., 3].min() < 255 else 1
        joined = color.image.pixels.copy() if color else np.full_like(pixels, 255)
        height, width = joined.shape[:2]
        self._document.budget.spend_texels(width * height, "map_d")
        joined[..., 3] = resized(np.ascontiguousarray(pixels[..., channel]), (width, height))
        joined.flags.writeable = False
        return replace(color or alpha, image=Image(joined))

    def _normal_map(self) -> tuple[Texture | None, float]:
        """Exporters put normal maps under the keywords for heights too. Heights are grey, normals blue."""
        keyword = next((keyword for keyword in _BUMP_MAPS if keyword in self._statements), "")
        if not (texture := self._texture(keyword)):
            return None, 1
        red, _, blue, _ = texture.image.pixels[::8, ::8].mean(axis=(0, 1))
        if keyword != "norm" and blue < red + 32:
            self._document.warn(self._place, "a bump map of heights is left out; only normal maps are read")
            return None, 1
        return texture, float(_map(self._statements[keyword])[1].get("bm", ["1"])[0])
