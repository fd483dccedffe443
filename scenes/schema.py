"""A JSON Schema of the scene format, made from the component classes, for editors to complete by."""

from collections.abc import Iterable
from typing import Any

import msgspec

from components.elapsed import Elapsed
from components.material import DEFAULT_MATERIAL, Material
from components.physics import PhysicsSettings
from components.saved_state import SavedState
from scenes.catalog import Catalog
from scenes.dialect import OLD_VALUES
from scenes.document import FORMAT_VERSION, VERSION_KEY
from scenes.entity_tree import PARENT_KEYS, STATE_KEY
from scenes.fields import REQUIRED, Field, fields_of

Schema = dict[str, Any]

_TEXT = {"type": "string"}
_REFERENCE = {"type": ["integer", "string", "null"], "description": "An entity's id or name."}


def scene_schema(components: Iterable[type] = ()) -> Schema:
    """The schema of scenes that may also hold these `components`. Unknown keys are allowed, as in loading."""
    definitions: Schema = {}
    kinds = {name: _class(kind, definitions) for name, kind in Catalog(components).kinds.items()}
    named = {"name": _TEXT, "components": _link("components")}
    definitions["components"] = _object(kinds | {"MeshCollider": kinds["Collider"]})
    definitions["prefabNode"] = _object(named | {"children": _list(_link("prefabNode"))})
    entity = _object(
        {"id": {"type": ["integer", "string"]}, STATE_KEY: _class(SavedState, definitions)}
        | named
        | dict.fromkeys(PARENT_KEYS, _REFERENCE)
    )
    material = _class(Material, definitions) | _object({"id": _TEXT, "name": _TEXT}, "id")
    document = {
        VERSION_KEY: {"const": FORMAT_VERSION},
        "entities": _list(entity),
        "materials": _or_null(_list(material)),
        "prefabs": _or_null(_list(_object({"id": _TEXT, "root": _link("prefabNode")}, "id", "root"))),
        "assetRoot": _TEXT,
        "voxelData": _list(_TEXT),
        "imageData": _list(_TEXT),
        "clock": _class(Elapsed, definitions),
        "physics": _class(PhysicsSettings, definitions),
    }
    head = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "Cubelet scene"}
    return head | _object(document, "entities") | {"$defs": definitions}


def _class(kind: type, definitions: Schema) -> Schema:
    """A link to the class's definition, which is added if it is new."""
    name = f"{kind.__module__}.{kind.__name__}"
    if name not in definitions:
        definition = definitions[name] = {}  # first, since a class can hold itself
        fields = fields_of(kind)
        properties = {key: _field(kind, field, definitions) for key, field in fields.items()}
        definition |= _object(properties, *(key for key, f in fields.items() if f.default is REQUIRED))
        if kind.__doc__:
            definition["description"] = " ".join(kind.__doc__.split())
    return _link(name)


def _field(kind: type, field: Field, definitions: Schema) -> Schema:
    if field.nested or "entity" in field.marks:
        schema = _class(field.nested, definitions) if field.nested else _REFERENCE
        schema = _list(schema) if field.sequence else schema
        return _or_null(schema) if "nullable" in field.marks else schema
    if field.choices:
        older = OLD_VALUES.get(kind, {}).get(field.key, ())
        schema = {"enum": [*field.choices, *older, *[None] * ("nullable" in field.marks)]}
    else:
        (schema,), more = msgspec.json.schema_components(
            [field.annotation], schema_hook=lambda _: {"$comment": "any"}
        )
        definitions |= more
    if "image" in field.marks:
        schema = {"anyOf": [schema, {"type": "integer", "minimum": 0}]}
    # A vector or a colour can be an object too, and a material's colour can be either.
    spare_colors = kind is Material and field.key in ("color", "emissive")
    if keys := "rgba" if spare_colors else field.marks.get("keys"):
        forms = [schema, _object({key: {"type": "number"} for key in keys})]
        listed = _list({"type": "number", "minimum": 0, "maximum": 1}) | {"minItems": 3, "maxItems": 4}
        schema = {"anyOf": [*forms, listed] if spare_colors else forms}
    default = getattr(DEFAULT_MATERIAL, field.name) if kind is Material else field.default
    return schema | {"default": default} if type(default) in (bool, int, float, str, tuple) else schema


def _object(properties: Schema, *required: str) -> Schema:
    return {"type": "object", "properties": properties} | ({"required": list(required)} if required else {})


def _list(item: Schema) -> Schema:
    return {"type": "array", "items": item}


def _or_null(schema: Schema) -> Schema:
    return {"anyOf": [schema, {"type": "null"}]}


def _link(name: str) -> Schema:
    return {"$ref": f"#/$defs/{name}"}
