"""Small scenes, models and images to test with, and a way to compare worlds."""

import json

import msgspec
import numpy as np

from components.source_info import SourceInfo
from cubelet import App, Mesh, Model, Part, PhysicsSettings, SceneError, Surface, Transform
from cubelet_core.assets.gltf.write import encode_glb
from cubelet_core.assets.images import save_image
from cubelet_core.assets.library import AssetLibrary
from cubelet_core.geometry.primitives import primitive
from scenes.catalog import Catalog
from scenes.fields import fields_of


def entity(name, keys=None, **components):
    return {"name": name, **(keys or {}), "components": components}


def write_scene(folder, *entities, file="scene.json", **document):
    path = folder / file
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"entities": entities, **document}))
    return path


def load(folder, *entities, components=(), **document):
    path = write_scene(folder, *entities, **document)
    return App.load(path, size=(32, 32), threads=1, components=components)


def faults(folder, *entities, **options):
    """What loading reports, without the file's name."""
    try:
        load(folder, *entities, **options)
    except SceneError as error:
        return [fault.removeprefix(f"{folder / 'scene.json'}: ") for fault in error.faults]
    return []


def get(app, name, kind):
    return app.world.get(app.find(name), kind)


def write_box(path, low, high, color=(1, 1, 1, 1)):
    """A .glb of one unlit box."""
    cube = primitive("cube")
    positions = np.where(cube.positions < 0, low, high)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(
        encode_glb(Model.from_parts([Part(Mesh(positions, cube.indices), Surface(color, unlit=True))]))
    )


def write_image(path, *rows):
    """An opaque image from rows of RGB colours."""
    pixels = np.array(rows, np.uint8)
    save_image(path, np.dstack([pixels, np.full(pixels.shape[:2], 255, np.uint8)]))


def state(app):
    """All that saving must keep. Entities go by their order, and files by where they are."""
    world = app.world
    order = {entity: index for index, entity in enumerate(world.entities())}
    kinds = set(world.resource(Catalog).kinds.values()) - {Transform}

    def plain(field, value):
        if value is None:
            return None
        if field.sequence:
            return [plain(field._replace(sequence=None), item) for item in value]
        if field.nested:
            return fields(value)
        if "entity" in field.marks:
            return order[value]
        if "path" in field.marks:
            return world.resource(AssetLibrary).find(value) or value
        return msgspec.to_builtins(value, enc_hook=lambda array: array.tolist())

    def fields(component):
        return {key: plain(f, getattr(component, f.name)) for key, f in fields_of(type(component)).items()}

    app.update()
    entities = [
        {
            "name": world.name(entity),
            "parent": order.get(world.parent(entity)),
            "matrix": world.get(entity, Transform).world_from_local.round(9).tolist(),
            "kept": (origin := world.try_get(entity, SourceInfo) or SourceInfo("")).kept,
            "kept in": origin.kept_in,
        }
        | {type(part).__name__: fields(part) for part in world.components(entity) if type(part) in kinds}
        for entity in order
    ]
    materials = {name: fields(material) for name, material in app.materials.items()}
    return entities, materials, fields(world.resource(PhysicsSettings))
