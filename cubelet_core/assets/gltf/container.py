"""From the bytes of a .glb or .gltf file to its JSON and its binary chunk."""

import json
from collections.abc import Callable
from typing import Any

from cubelet_core.assets.gltf import codes
from cubelet_core.errors import AssetError
from cubelet_core.text import printable

# A still model needs none of these. They can be most of a file, and `extras` may be of any type.
_PRUNED = frozenset({"animations", "cameras", "extras", "name"})


def unpack(data: bytes, source: str, *, rigged: bool = False) -> tuple[dict[str, Any], memoryview | None]:
    """The pruned JSON of a glTF 2 file, and its binary chunk if it has one. Errors name `source`.

    If `rigged`, it keeps animations, cameras and names.
    """
    text, binary = _split_glb(memoryview(data), source) if data.startswith(codes.GLB_MAGIC) else (data, None)
    tree = _parse(text, source, _prune_extras if rigged else _prune)
    asset = tree.get("asset") if isinstance(tree, dict) else None
    if not isinstance(asset, dict) or "version" not in asset:
        raise AssetError(f"{source}: not a glTF 2.0 file: it has no asset.version")
    version, needed = str(asset["version"]), str(asset.get("minVersion", 2))
    if version.partition(".")[0] != "2":
        raise _wrong_version(source, version)
    if needed not in ("2", "2.0"):
        raise _wrong_version(source, needed)
    return tree, binary


def _split_glb(data: memoryview, source: str) -> tuple[bytes, memoryview | None]:
    if len(data) < codes.GLB_HEADER.size:
        raise AssetError(f"{source}: the file is cut off inside its header")
    _, version, length = codes.GLB_HEADER.unpack_from(data)
    if version != 2:
        raise _wrong_version(source, f"{version}.0")
    if length > len(data):
        raise AssetError(f"{source}: the file is cut off: it has {len(data):,} of its {length:,} bytes")
    chunks: dict[bytes, memoryview] = {}
    start = codes.GLB_HEADER.size
    for _ in range(2):  # the JSON comes first and the binary chunk second; later ones belong to extensions
        if start + codes.CHUNK_HEADER.size <= length:
            size, kind = codes.CHUNK_HEADER.unpack_from(data, start)
            start += codes.CHUNK_HEADER.size + size
            if start > len(data):
                raise AssetError(f"{source}: the file is cut off inside a chunk of {size:,} bytes")
            chunks[kind] = data[start - size : start]
    if codes.JSON_CHUNK not in chunks:
        raise AssetError(f"{source}: the file has no JSON chunk")
    # Some writers pad with zeros instead of spaces.
    return bytes(chunks[codes.JSON_CHUNK]).rstrip(b"\0"), chunks.get(codes.BINARY_CHUNK)


def _parse(text: bytes, source: str, prune: Callable[[list[tuple[str, Any]]], Any]) -> Any:
    if not text.strip():
        raise AssetError(f"{source}: the file is empty")
    if text.startswith(b"version https://git-lfs"):
        raise AssetError(f"{source}: this is a Git LFS pointer, not the model; run `git lfs pull`")
    try:
        return json.loads(text, object_pairs_hook=prune, parse_float=_number)
    except json.JSONDecodeError as error:
        unfinished = error.pos >= len(error.doc.rstrip()) or error.msg.startswith("Unterminated")
        cause = "the file is cut off" if unfinished else f"not valid JSON: {error.msg}"
        raise AssetError(f"{source}: line {error.lineno}, column {error.colno}: {cause}") from None
    except RecursionError:
        raise AssetError(f"{source}: the JSON is nested too deeply") from None
    except ValueError as error:
        raise AssetError(f"{source}: neither a GLB file nor JSON in UTF-8: {error}") from None


def _prune(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    tree = dict(pairs)
    if _PRUNED.isdisjoint(tree) and None not in tree.values():  # as nearly every accessor and view is
        return tree
    return {key: value for key, value in pairs if value is not None and key not in _PRUNED}


def _prune_extras(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Of `extras`, only the names of morph targets stay."""
    tree = dict(pairs)
    if None in tree.values():
        tree = {key: value for key, value in pairs if value is not None}
    if not isinstance(tree.get("name", ""), str):
        del tree["name"]
    extras = tree.pop("extras", None)
    if isinstance(extras, dict) and isinstance(names := extras.get("targetNames"), list):
        tree["extras"] = {"targetNames": names}
    return tree


def _number(text: str) -> float:
    """glTF lets an integer be written as 3.0."""
    value = float(text)
    return int(value) if value.is_integer() and abs(value) < 2**53 else value


def _wrong_version(source: str, version: str) -> AssetError:
    shown = printable(version[:20]) + (".0" if version.isdigit() else "")
    return AssetError(f"{source}: this is glTF {shown}; only glTF 2.0 is read")
