"""Writes components.md from the components, and commands.md from argparse: `python -m docs.generate`."""

import argparse
import ast
import inspect
import json
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import msgspec

import cubelet
from components.material import DEFAULT_MATERIAL
from cubelet.cli import _COMMANDS
from scenes.fields import REQUIRED, fields_of

HERE = Path(__file__).parent
# The page's sections, with the modules of components/ that each holds.
SUBJECTS = {
    "Placing and drawing": ("transform", "meshes", "material"),
    "Cameras and light": ("camera", "environment", "light"),
    "Physics": ("physics",),
    "Characters, vehicles and drones": ("character", "navigation", "vehicle", "drone"),
    "Animation and effects": ("animation", "sprites", "tween", "sound"),
    "Interface": ("ui",),
    "Voxels and signed distance fields": ("voxels", "fields"),
}
UNBOUNDED = 1e15  # a bound past this only keeps out infinity and overflow

COMPONENTS_HEAD = """\
<!-- Generated from the docstrings in components/ by `python -m docs.generate`. Edit those. -->

# Components

Every field of every built-in component. Python takes the first spelling, and a [scene](scenes.md) the second.
Units are metres, seconds and kilograms; +Y is up, and an entity faces its local +Z. A value that does not fit
its type raises `InvalidValueError` when it is assigned. A field whose default is None also takes None.

A *vector* is three numbers, *RGB* three with 1 as full, and a *hex colour* sRGB text such as `"#ff8800"`.
In Python, a colour field takes either and keeps its own kind: a code becomes linear where the RGB is, and
numbers for a hex colour are sRGB. A tween's `to` and `start` must be of the field's own kind.
The [primitives](scenes.md#primitives) and the rules for [paths](scenes.md#paths) are with the scene format.
"""
COMMANDS_HEAD = """\
<!-- Generated from cubelet/cli/ by `python -m docs.generate`. Edit the options' help there. -->

# Commands

`cubelet COMMAND`, or `python -m cubelet COMMAND`. `run` is the default, and a sample's name can stand for a
file. Results go to standard output and all else to standard error. The exit status is 0 for done, 1 for bad
input, 2 for bad usage and 130 after an interrupt.
"""


def table(header: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    head, *lines = (
        f"| {' | '.join(cell.replace('|', '&#124;') for cell in row)} |" for row in (header, *rows)
    )
    return "\n".join([head, "|---" * len(header) + "|", *lines]) + "\n" if lines else ""


def link(kind: type) -> str:
    return f"[`{kind.__name__}`](#{kind.__name__.lower()})"


@cache
def field_docstrings(kind: type) -> dict[str, str]:
    """The strings that follow its fields and its bases'. Python drops them, so they come from the source."""
    found = {}
    for base in reversed(kind.__mro__):
        if base.__module__.startswith("components."):
            [definition] = ast.parse(inspect.getsource(base)).body
            for statement, following in pairwise(definition.body):
                match statement, following:
                    case (
                        ast.AnnAssign(ast.Name(name)) | ast.Assign([ast.Name(name)]),
                        ast.Expr(ast.Constant(str(text))),
                    ):
                        found[name] = " ".join(text.split())
    return found


def type_name(annotation: Any) -> str:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _annotated_name(arguments[0], arguments[1:])
    if origin in (Union, UnionType):
        return ", or ".join(type_name(each) for each in arguments if each is not NoneType)
    if origin is Literal:
        return ", ".join(f"`{each}`" for each in arguments)
    if origin is tuple:
        count = "list of" if arguments[-1] is ... else f"{len(arguments)} x"
        names = dict.fromkeys(type_name(each) for each in arguments if each is not ...)
        return f"{count} {_grouped(', '.join(names))}"
    if origin is dict:
        return f"{type_name(arguments[1])} by name"
    plain = {bool: "bool", int: "integer", float: "number", str: "text", Any: "function"}
    if annotation in plain:
        return plain[annotation]
    return link(annotation) if annotation in component_classes() else f"`{annotation.__name__}`"


def _annotated_name(inner: Any, metas: tuple[msgspec.Meta, ...]) -> str:
    marks = {key: value for meta in metas for key, value in (meta.extra or {}).items()}
    given = {
        name: value
        for meta in metas
        for name in ("ge", "gt", "le", "lt", "pattern", "min_length", "max_length")
        if (value := getattr(meta, name)) is not None
    }
    for mark, name in (("image", "image"), ("path", "file"), ("entity", "entity")):
        if mark in marks:
            return name
    if name := {"xyzw": "rotation", "rgb": "RGB", "rgba": "RGB or RGBA"}.get(marks.get("keys")):
        return name
    if marks.get("keys") == "xyz" and type_name(get_args(inner)[0]) == "number":
        return "vector"
    if "pattern" in given:
        return "percentage" if "%" in given["pattern"] else "hex colour"
    if "max_length" in given:
        least, most = given.get("min_length"), given["max_length"]
        return f"{most if least == most else f'up to {most}'} x {_grouped(type_name(get_args(inner)[0]))}"
    signs = {"ge": "≥", "gt": ">", "le": "≤", "lt": "<"}
    bounds = {
        name: _number(given[name], ",") for name in signs if abs(given.get(name, UNBOUNDED)) < UNBOUNDED
    }
    if bounds.keys() == {"ge", "le"}:
        return f"{type_name(inner)} {bounds['ge']} to {bounds['le']}"
    return f"{type_name(inner)} {', '.join(f'{signs[name]} {bounds[name]}' for name in bounds)}".strip()


def _grouped(name: str) -> str:
    return f"({name})" if " " in name else name


def _number(value: float, separator: str = "") -> str:
    return format(int(value), separator) if value == int(value) else f"{value:.4g}"


def spelled(value: Any) -> str:
    """A default as Python takes it."""
    if isinstance(value, msgspec.Struct):
        return f"{type(value).__name__}()"
    if isinstance(value, tuple):
        return f"({', '.join(map(spelled, value))})"
    if isinstance(value, float):
        return _number(value)
    return json.dumps(value) if isinstance(value, str) else repr(value)


@cache
def component_classes() -> list[type]:
    """The public ones that a user fills in."""
    public = [getattr(cubelet, name) for name in cubelet.__all__]
    kinds = [each for each in public if inspect.isclass(each) and issubclass(each, cubelet.Component)]
    return [cubelet.Transform, *(kind for kind in kinds if kind.__module__.startswith("components."))]


def field_rows(kind: type) -> Iterator[tuple[str, ...]]:
    in_scenes = {field.name: field for field in fields_of(kind).values()}
    if kind is cubelet.Transform:
        declared = [(field.name, field.annotation, field.default) for field in in_scenes.values()]
    else:
        declared = [
            (field.name, field.type, in_scenes.get(field.name, field).default)
            for field in msgspec.structs.fields(kind)
        ]
    for name, annotation, default in declared:
        default = getattr(DEFAULT_MATERIAL, name) if kind is cubelet.Material else default
        is_stored = name in in_scenes and kind not in (cubelet.CustomMesh, cubelet.SdfShape)
        yield (
            f"`{name}`",
            f"`{in_scenes[name].key}`" if is_stored else "not stored",
            type_name(annotation),
            "required" if default is REQUIRED else f"`{spelled(default)}`",
            field_docstrings(kind).get(name, ""),
        )


def components_page() -> str:
    modules = [f"components.{module}" for names in SUBJECTS.values() for module in names]
    kinds = sorted(component_classes(), key=lambda kind: (modules.index(kind.__module__), kind.__name__))
    sections = {
        subject: [kind for kind in kinds if kind.__module__.removeprefix("components.") in names]
        for subject, names in SUBJECTS.items()
    }
    contents = ((subject, ", ".join(map(link, held))) for subject, held in sections.items())
    parts = [COMPONENTS_HEAD, table(("Subject", "Components"), contents)]
    for subject, held in sections.items():
        parts.append(f"## {subject}\n")
        for kind in held:
            parts.append(f"### {kind.__name__}\n\n{inspect.getdoc(kind)}\n")
            if brought := getattr(kind, "requires", ()):
                parts.append(f"It brings {' and '.join(map(link, brought))} with it.\n")
            parts.append(table(("Field", "In a scene", "Type", "Default", "Meaning"), field_rows(kind)))
    return "\n".join(parts)


def option_rows(command: str) -> Iterator[tuple[str, str]]:
    parser = argparse.ArgumentParser(add_help=False)
    import_module(f"cubelet.cli.{command}").configure(parser)
    for action in parser._actions:
        value = action.metavar or action.dest.upper()
        value = "{" + ",".join(action.choices) + "}" if action.choices else value
        words = [", ".join(action.option_strings), value * (action.nargs != 0), "..." * (action.nargs == "+")]
        yield f"`{' '.join(filter(None, words))}`", action.help or ""


def commands_page() -> str:
    users: dict[tuple[str, str], list[str]] = {}
    for command in _COMMANDS:
        for row in option_rows(command):
            users.setdefault(row, []).append(command)
    shared = {row: names for row, names in users.items() if len(names) > 1 and row[0].startswith("`-")}
    parts = [COMMANDS_HEAD]
    for command in _COMMANDS:
        parts.append(f"## {command}\n\n{import_module(f'cubelet.cli.{command}').__doc__}\n")
        parts.append(
            table(("Argument", "Meaning"), (row for row in option_rows(command) if row not in shared))
        )
        if common := [row[0].split()[0].strip("`") for row, names in shared.items() if command in names]:
            parts.append(f"[Shared options](#shared-options): `{'`, `'.join(common)}`.\n")
    parts += ["## Shared options\n", table(("Option", "Meaning"), shared)]
    return "\n".join(filter(None, parts))


PAGES = {HERE / "components.md": components_page, HERE / "commands.md": commands_page}

if __name__ == "__main__":
    for path, write in PAGES.items():
        path.write_text(write(), "utf-8", newline="\n")
