"""docs/api.md says what is public, and public_api.txt pins it.

After adding to the API and to the page, run `python -m tests.test_public_api` and commit the new lines.
A line that goes or changes in any other way than by a new optional parameter breaks users' programs.
"""

import argparse
import inspect
import re
import subprocess
import sys
import typing
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import msgspec
import numpy as np
import pytest

import cubelet
from cubelet.cli import _COMMANDS

PINNED = Path(__file__).with_name("public_api.txt")
ROOT = Path(__file__).parents[1]
OUR_PACKAGES = {"cubelet", "cubelet_core", "ecs", "components", "systems", "scenes"}


def listed():
    """Each `Name` and `Name.member` in the page's first columns, with what is in its brackets, or None."""
    found, owner = {}, None
    _, tables = (ROOT / "docs/api.md").read_text("utf-8").split("## App\n")
    for cell in re.findall(r"^\| (`.*?) \|", tables, re.MULTILINE):
        for dot, name, arguments in re.findall(r"`(\.?)(\w+)(\([^`]*\))?`", cell):
            owner = owner if dot else name
            found[f"{owner}.{name}" if dot else name] = arguments[1:-1] if arguments else None
    return found


LISTED = listed()
CALLED = [name for name, arguments in LISTED.items() if arguments is not None]


def lookup(name):
    """None for an attribute that only instances have."""
    owner, _, member = name.partition(".")
    return getattr(getattr(cubelet, owner), member, None) if member else getattr(cubelet, owner)


def parameters(name):
    every = inspect.signature(lookup(name)).parameters.values()
    private = ("self", "view") if name == "Frame" else ("self",)
    return [each for each in every if each.name not in private and not each.name.startswith("_")]


def annotation_parts(annotation):
    yield annotation
    for part in annotation if isinstance(annotation, list) else typing.get_args(annotation):
        yield from annotation_parts(part)


def default_of(name, parameter):
    default = parameter.default
    if repr(default) == "<factory>":
        field = getattr(lookup(name), "__dataclass_fields__", {}).get(parameter.name)
        fields = [field] if field else msgspec.structs.fields(lookup(name))
        default = next(each for each in fields if each.name == parameter.name).default_factory()
    if isinstance(default, np.ndarray):
        default = default.tolist()
    if inspect.isroutine(default) or inspect.isclass(default):
        return default.__name__
    if type(default).__module__.partition(".")[0] in OUR_PACKAGES:
        return f"{type(default).__name__}()"  # whose own defaults are pinned
    return " ".join(repr(default).replace("'", '"').split())


def spelled(name, parameter):
    stars = {parameter.VAR_POSITIONAL: "*", parameter.VAR_KEYWORD: "**"}.get(parameter.kind, "")
    default = "" if parameter.default is parameter.empty else f"={default_of(name, parameter)}"
    return stars + parameter.name + default


def signature_lines(name):
    """A line for each parameter, in order, so that an addition is an added line."""
    yield f"{name}()"
    for parameter in parameters(name):
        parts = annotation_parts(parameter.annotation)
        choices = [
            each for part in parts if typing.get_origin(part) is typing.Literal for each in part.__args__
        ]
        keyword = "  (keyword)" if parameter.kind is parameter.KEYWORD_ONLY else ""
        if parameter.name == "phase":  # the rest are the engine's
            choices = [
                each for each in choices if each in ("input", "interface", "control", "react", "frame")
            ]
        yield f"    {spelled(name, parameter)}{keyword}" + (
            f"  [{' '.join(sorted(choices))}]" if choices else ""
        )


def command_lines(command):
    parser = argparse.ArgumentParser(add_help=False)
    import_module(f"cubelet.cli.{command}").configure(parser)
    yield f"cubelet {command}"
    for action in sorted(parser._actions, key=lambda action: action.option_strings):
        words = [*(action.option_strings or [action.dest.upper()]), f"default={action.default}"]
        words += [f"nargs={action.nargs}"] * (action.nargs is not None)
        words += [f"[{' '.join(sorted(action.choices))}]"] if action.choices else []
        yield "    " + " ".join(words)


def description():
    lines = []
    for name in sorted(LISTED):
        lines += signature_lines(name) if name in CALLED else [name]
    for command in sorted(_COMMANDS):
        lines += command_lines(command)
    return "\n".join(lines) + "\n"


def test_the_api_is_as_pinned():
    assert description().splitlines() == PINNED.read_text("utf-8").splitlines(), __doc__


def test_the_page_has_every_exported_name_and_no_other():
    assert sorted(name for name in LISTED if "." not in name) == sorted(cubelet.__all__)


def test_every_listed_member_exists():
    with cubelet.App() as app:
        mesh = cubelet.Mesh([(0, 0, 0)], [(0,)])
        instances = [app, app.world, app.hud, app.world.columns(cubelet.Transform), mesh]
        by_class = {type(each).__name__: each for each in [*instances, cubelet.SceneError("faulty")]}
        members = [name.split(".") for name in LISTED if "." in name]
        missing = [
            (owner, member)
            for owner, member in members
            if not hasattr(by_class.get(owner, lookup(owner)), member)
            and member not in inspect.get_annotations(lookup(owner))
        ]
    assert missing == []


def test_the_page_shows_true_signatures():
    for name in CALLED:
        real = [spelled(name, each) for each in parameters(name)]
        if LISTED[name].endswith("..."):
            assert ", ".join([*real, ""]).startswith(LISTED[name].removesuffix("...")), name
        else:
            assert ", ".join(real) == LISTED[name], name


def test_classes_functions_and_properties_have_docstrings():
    def lacks_one(thing):
        if inspect.isclass(thing):  # tuples and dataclasses are given their signature for one
            return not thing.__doc__ or thing.__doc__.startswith(f"{thing.__name__}(")
        return (inspect.isroutine(thing) or isinstance(thing, property)) and not thing.__doc__

    assert [name for name in LISTED if lacks_one(lookup(name))] == []


def test_the_classes_in_public_signatures_are_exported():
    hidden = set()
    for name in LISTED:
        annotations = [each.annotation for each in parameters(name)] if name in CALLED else []
        thing = lookup(name)
        function = getattr(thing, "fget", None) or getattr(thing, "func", thing)
        if inspect.isfunction(function) or inspect.ismethod(function):
            with suppress(NameError):  # of a type that is imported only for checking
                annotations.append(typing.get_type_hints(function).get("return"))
        for part in annotation_parts(annotations):
            if inspect.isclass(part) and part.__module__.partition(".")[0] in OUR_PACKAGES:
                hidden.add(part.__name__)
    assert hidden - set(cubelet.__all__) == {"Processor"}  # which stands for esper's class


def test_late_names_are_not_imported_early():
    code = "import cubelet, sys; print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True, check=True)
    assert {"cubelet.batch", "scenes.schema", "cubelet_core.voxel.fabric"} & set(done.stdout.split()) == set()


def test_an_unknown_name_is_an_attribute_error():
    with pytest.raises(AttributeError, match="Teapot"):
        _ = cubelet.Teapot


if __name__ == "__main__":
    PINNED.write_text(description(), "utf-8")
