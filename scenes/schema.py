"""A JSON Schema of the scene format, made from the component classes, for editors to complete by."""

from typing import Any

import msgspec

from components.material import Material
from components.physics import PhysicsSettings
from scenes.catalog import Catalog
from scenes.document import FORMAT_VERSION, VERSION_KEY
from scenes.fields import REQUIRED, Field, fields_of

Schema = dict[str, Any]

_REFERENCE = {"type": ["integer", "string", "null"], "description": "An entity's id or name."}


def scene_schema(catalog: Catalog) -> Schema:
    """Unknown keys are allowed, as they are by the reader."""
    components = {name: _object(kind) for name, kind in catalog.kinds.items()}
    components["MeshCollider"] = {"$ref": "#/$defs/components/properties/Collider"}
    material = _object(Material)
    material["properties"] |= {"id": {"type": "string"}, "name": {"type": "string"}}
    named = {"name": {"type": "string"}, "components": {"$ref": "#/$defs/components"}}
    parents = dict.fromkeys(("parentId", "parentPersistentId", "parent"), _REFERENCE)
    node = {"$ref": "#/$defs/prefabNode"}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Cubelet scene",
        "type": "object",
        "required": ["entities"],
        "properties": {
            VERSION_KEY: {"const": FORMAT_VERSION},
            "entities": _list_of(
                {"type": "object", "properties": {"id": {"type": "integer"}} | named | parents}
            ),
            "materials": _list_of(material | {"required": ["id"]}),
            "prefabs": _list_of({"type": "object", "properties": {"id": {"type": "string"}, "root": node}}),
            "physics": _object(PhysicsSettings),
        },
        "$defs": {
            "components": {"type": "object", "properties": components},
            "prefabNode": {"type": "object", "properties": named | {"children": _list_of(node)}},
        },
    }


def _list_of(item: Schema) -> Schema:
    return {"type": "array", "items": item}


def _object(kind: type) -> Schema:
    fields = fields_of(kind)
    schema: Schema = {"type": "object", "properties": {key: _field(field) for key, field in fields.items()}}
    if required := [key for key, field in fields.items() if field.default is REQUIRED]:
        schema["required"] = required
    return schema | ({"description": " ".join(kind.__doc__.split())} if kind.__doc__ else {})


def _field(field: Field) -> Schema:
    if field.nested:
        return _list_of(_object(field.nested)) if field.repeated else _object(field.nested)
    if "entity" in field.marks:
        return _REFERENCE
    schema = msgspec.json.schema(field.annotation)
    if "keys" in field.marks:
        keyed = {"type": "object", "properties": {key: {"type": "number"} for key in field.marks["keys"]}}
        schema = {"anyOf": [schema, keyed]}
    if isinstance(field.default, bool | int | float | str | tuple):
        schema["default"] = field.default
    return schema
