"""Convert a scene between JSON and TOML, a voxel model to another voxel format, or any mesh to .glb."""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from cubelet import opening
from cubelet.cli import options
from cubelet.cli.messages import remark, result
from cubelet_core.assets import mesh_files
from cubelet_core.assets.library import AssetLibrary
from cubelet_core.assets.model import Model, Part, Texture
from cubelet_core.errors import AssetError, LimitError
from cubelet_core.files import write_file
from cubelet_core.geometry.mesh import Mesh
from cubelet_core.voxel.formats import SUFFIXES as VOXEL_SUFFIXES
from cubelet_core.voxel.formats import load_voxels, save_voxels
from cubelet_core.voxel.meshing import box_mesh
from ecs.world import World
from scenes.document import SUFFIXES as SCENE_SUFFIXES

_VOXEL_SIZE = 0.1
_SMALLEST, _LARGEST = 1e-9, 1e9  # metres; float32 positions hold every grid of these


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", metavar="IN", help="a scene, a sample, a voxel model or a mesh file")
    parser.add_argument("target", metavar="OUT", type=Path, help="its suffix gives the format")
    parser.add_argument(
        "--voxel-size", type=metres, metavar="M", help=f"metres a voxel, for .glb (default {_VOXEL_SIZE})"
    )
    options.add_shared(parser)


def execute(arguments: argparse.Namespace) -> int:
    source, target = opening.locate(arguments.source), arguments.target
    if arguments.voxel_size and target.suffix.lower() != ".glb":
        arguments.parser.error("--voxel-size goes with a .glb file; the other formats count in cells")
    if source.suffix.lower() in SCENE_SUFFIXES:
        _convert_scene(source, target, arguments.assets)
    elif opening.is_voxel_model(source):
        _convert_voxels(source, target, arguments.voxel_size or _VOXEL_SIZE)
    elif mesh_files.is_mesh_file(source):
        _convert_mesh(source, target, arguments)
    else:
        scenes, voxels, meshes = map(", ".join, (SCENE_SUFFIXES, VOXEL_SUFFIXES, mesh_files.SUFFIXES))
        raise AssetError(f"{source}: convert takes a scene ({scenes}), a voxel model ({voxels}) or {meshes}")
    result(str(target))
    return 0


def metres(text: str) -> float:
    if not _SMALLEST <= float(text) <= _LARGEST:
        raise argparse.ArgumentTypeError(f"expected from {_SMALLEST:g} to {_LARGEST:g} metres, not {text!r}")
    return float(text)


def _convert_scene(source: Path, target: Path, asset_root: Path | None) -> None:
    from scenes.write import convert_scene

    world = World()
    world.set_resource(AssetLibrary(source.parent, asset_root))
    convert_scene(source, target, world)


def _convert_voxels(source: Path, target: Path, voxel_size: float) -> None:
    if target.suffix.lower() not in (*VOXEL_SUFFIXES, ".glb"):
        raise AssetError(f"{target}: a voxel model converts to {', '.join(VOXEL_SUFFIXES)} or .glb")
    box, warnings = load_voxels(source)
    if target.suffix.lower() == ".glb":
        try:
            mesh = box_mesh(box, ambient_occlusion=False)  # so that the file has the model's own colours
        except LimitError as error:
            raise LimitError(f"{source}: {error}") from None
        _write_glb(target, mesh, voxel_size)
    else:
        warnings += save_voxels(target, box)
    for warning in warnings:
        remark(f"warning: {warning}")


def _convert_mesh(source: Path, target: Path, arguments: argparse.Namespace) -> None:
    from cubelet_core.assets.gltf.write import encode_glb

    if target.suffix.lower() != ".glb":
        raise AssetError(f"{target}: a mesh file converts to .glb")
    model = opening.load_model(source, arguments.assets, arguments.up)
    write_file(target, encode_glb(model))
    warnings = list(model.warnings)
    plain = (replace(part.surface, color_texture=None) for part in model.parts)
    if any(isinstance(value, Texture) for surface in plain for value in vars(surface).values()):
        warnings.append(f"{target}: of a material's textures, only that of its colour is written")
    for warning in warnings:
        remark(f"warning: {warning}")


def _write_glb(target: Path, in_cells: Mesh, voxel_size: float) -> None:
    from cubelet_core.assets.gltf.write import encode_glb

    mesh = Mesh(in_cells.positions * np.float64(voxel_size), in_cells.indices, colors=in_cells.colors)
    write_file(target, encode_glb(Model.from_parts([Part(mesh)])))
