"""glTF 2.0 as a model at rest, measured the way Three.js measures it. Its rig is read on demand."""

from pathlib import Path

from cubelet_core.assets.model import Model


def load_gltf(path: Path, asset_root: Path | None = None) -> Model:
    """The default scene of a .glb or .gltf file, with skins posed and default morph weights applied.

    The files that it names must lie under its own folder or under `asset_root`. A texture that cannot
    be had is left out with a warning. Any other fault raises `AssetError` or `LimitError`, and
    `MissingAssetError` means that `path` itself does not exist.
    """
    from cubelet_core.assets.gltf.assemble import read_model  # imports pygltflib, which is slow

    return read_model(path, asset_root)
