"""Materials are shared by id, so those of two files must be kept apart."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from components.material import Material, Materials
from components.meshes import GeometryAsset, Instanced, MeshRenderer
from ecs.snapshot import overwrite
from ecs.store import ByKind
from ecs.world import World
from scenes.read import Decoded, SceneExtras

_ID_FIELDS: dict[type, tuple[str, ...]] = {
    MeshRenderer: ("material_id", "materials"),
    GeometryAsset: ("material_id",),
    Instanced: ("base_material_id",),
}


def add_materials(world: World, path: Path, decoded: Decoded) -> None:
    """Those of an instance. One whose id the world uses for another look gets an id of its own."""
    materials, scene, new_ids = world.resource(Materials), world.resource(SceneExtras), {}
    for name, material in decoded.materials.items():
        if (path, name) not in scene.borrowed:
            scene.borrowed[path, name] = _free_id(name, material, path, materials)
        new_ids[name] = new_id = scene.borrowed[path, name]
        if new_id not in materials:
            materials[new_id] = scene.owned[new_id] = material
    _rename(decoded.components.values(), new_ids)


def replace_materials(world: World, decoded: Decoded) -> None:
    """Drop those of the scene that ends, unless the entities that are left use them, and add the next's.

    What the game's code has made stays. A save holds those too, and gives them their values.
    """
    materials, old = world.ensure_resource(Materials), world.ensure_resource(SceneExtras)
    kept, owned, new_ids = list(world.table.values()), decoded.extras.owned, {}
    used, carried = set(_used_ids(kept)), {}
    for name, material in old.owned.items():
        if materials.get(name) is material:
            del materials[name]
            if name in used:
                carried[name] = material
    for name, material in decoded.materials.items():
        if name in materials:
            overwrite(materials[name], material)
        else:
            materials[name] = owned[name] = material
    for name, material in carried.items():
        new_ids[name] = new_id = _free_id(name, material, old.path or Path("kept"), materials)
        if new_id not in materials:
            materials[new_id] = owned[new_id] = material
    _rename(kept, new_ids)


def _free_id(name: str, material: Material, source: Path, taken: Mapping[str, Material]) -> str:
    """The first that is unused, or that has the same look."""
    numbered = (f"{source.stem}:{name}:{number}" for number in itertools.count(2))
    choices = itertools.chain((name, f"{source.stem}:{name}"), numbered)
    return next(choice for choice in choices if taken.get(choice, material) == material)


def _fields(entities: Iterable[ByKind]) -> Iterator[tuple[object, str]]:
    for components in entities:
        for kind in _ID_FIELDS.keys() & components.keys():
            yield from ((components[kind], field) for field in _ID_FIELDS[kind])


def _used_ids(entities: Iterable[ByKind]) -> Iterator[str]:
    for component, field in _fields(entities):
        ids = getattr(component, field)
        yield from [ids] if isinstance(ids, str) else ids


def _rename(entities: Iterable[ByKind], new_ids: Mapping[str, str]) -> None:
    if all(old == new for old, new in new_ids.items()):
        return
    for component, field in _fields(entities):
        ids = getattr(component, field)
        new = new_ids.get(ids, ids) if isinstance(ids, str) else tuple(new_ids.get(one, one) for one in ids)
        if new != ids:
            setattr(component, field, new)
