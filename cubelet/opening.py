"""Tells what kind of file a path is, and puts it into a world."""

import os
from pathlib import Path

from components.camera import FRAMING_FOV, Camera
from components.environment import Environment
from components.meshes import MeshRenderer
from components.voxels import CubeObject
from cubelet_core.assets import mesh_files
from cubelet_core.assets.library import IF_NOT_EXPORTED, AssetLibrary
from cubelet_core.assets.model import Model
from cubelet_core.assets.upright import UpAxis, check_up, stood_up
from cubelet_core.errors import AssetError, MissingAssetError
from cubelet_core.text import did_you_mean
from cubelet_core.voxel.formats import SUFFIXES as VOXEL_SUFFIXES
from ecs.world import World
from scenes import samples
from scenes.document import SUFFIXES as SCENE_SUFFIXES
from scenes.read import SceneExtras, read_scene
from systems.voxels.building import VoxelFile
from systems.voxels.model import VoxelModels

MODEL_SUFFIXES = (".glb", ".gltf", ".vrm", *mesh_files.SUFFIXES)
_SLATE = (0.23, 0.25, 0.29)


def locate(path: str | os.PathLike[str]) -> Path:
    """The file at `path` or, if there is none, the sample scene of that name."""
    file, known = Path(path), samples.sample_scenes()
    if os.path.isfile(file):  # noqa: PTH113 - unlike Path.is_file, it never raises
        return file
    if str(path) in known:
        return known[str(path)]
    if os.path.isdir(file):  # noqa: PTH112
        raise AssetError(f"{file}: this is a folder, not a scene or a model")
    if file.suffix or len(file.parts) > 1:
        raise MissingAssetError(f"{file}: no such file{IF_NOT_EXPORTED}")
    hint = IF_NOT_EXPORTED or did_you_mean(str(path), known) or f"; the samples are {', '.join(known)}"
    raise MissingAssetError(f"{file}: no such file or sample scene{hint}")


def is_model(path: Path) -> bool:
    return path.suffix.lower() in MODEL_SUFFIXES


def is_voxel_model(path: Path) -> bool:
    return path.suffix.lower() in VOXEL_SUFFIXES


def load_model(
    path: str | os.PathLike[str], assets: str | os.PathLike[str] | None = None, up: UpAxis | None = None
) -> Model:
    """The model in a glTF, OBJ, STL, PLY, COLLADA, `.shape.json` or voxel file, for a `CustomMesh` or a look.

    Every App that shows the file shares the same data, so leave it unchanged. `assets` is the asset root,
    under which the files that it names may lie. `up` is the axis that is up in the file, such as "z", and is
    turned to +Y. A voxel is 0.1 m wide.
    """
    check_up(up)
    given = Path(path)
    library = AssetLibrary(given.parent, None if assets is None else Path(assets))
    name = given.name if library.find(given.name) else os.fspath(path)
    if is_model(given):
        return library.model(name, up)
    if is_voxel_model(given):
        file = library.load(name, VoxelFile.read)
        voxels = VoxelModels().get(file.box, CubeObject().voxel_size, ambient_occlusion=True)
        return stood_up(Model(voxels.parts, voxels.bounds, file.warnings), up or "y")
    if given.name.lower().endswith(".shape.json"):
        from cubelet_core.assets.shape_json import load_shape

        return stood_up(library.load(name, load_shape), up or "y")
    kinds = ", ".join((*MODEL_SUFFIXES, ".shape.json", *VOXEL_SUFFIXES))
    raise AssetError(f"{path}: a model's name ends in {kinds}")


def open_file(path: Path, world: World, up: UpAxis | None = None) -> None:
    """`up` is for a model. Scenes and voxel files say for themselves what is up."""
    check_up(up)
    if path.suffix.lower() in SCENE_SUFFIXES:
        read_scene(path, world)
    elif is_model(path) or is_voxel_model(path):
        world.spawn(showing(path, world, up), name=path.stem)
        studio = Environment() if is_model(path) else None  # voxels have no gloss to show
        camera = Camera(fov=FRAMING_FOV, mode="fit", background_color=_SLATE, environment=studio)
        world.spawn(camera, name="Camera")
    else:
        kinds = ", ".join((*SCENE_SUFFIXES, *MODEL_SUFFIXES, *VOXEL_SUFFIXES))
        raise AssetError(f"{path}: Cubelet opens files that end in {kinds}")
    world.ensure_resource(SceneExtras).path = path.absolute()


def showing(path: Path, world: World, up: UpAxis | None = None) -> MeshRenderer | CubeObject:
    """The component that draws a model. It is read here, so that a fault names the file and not an entity."""
    file, library = str(path.resolve()), world.resource(AssetLibrary)
    if is_model(path):
        library.model(file, up)
        return MeshRenderer(model_path=file, up=up)
    library.load(file, VoxelFile.read)
    return CubeObject(model_path=file)
