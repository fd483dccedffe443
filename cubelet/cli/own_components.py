"""`--components`: tells a command a game's own component classes."""

import argparse
import dataclasses
import sys
from contextlib import redirect_stdout, suppress
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

from cubelet_core.errors import InvalidValueError
from cubelet_core.text import did_you_mean
from ecs.columns import ColumnComponent
from ecs.component import Component
from scenes.catalog import Catalog


def add_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--components",
        action="append",
        metavar="MODULE[:NAME,...]",
        help="import a game's own from a module or a .py file; a name is a class or a list of them",
    )


def classes(arguments: argparse.Namespace) -> list[type]:
    found = [kind for given in arguments.components or () for kind in _classes(given)]
    Catalog(found)  # so that a class that no scene can hold is not taken for a fault of each file
    return found


def _classes(given: str) -> list[type]:
    source, colon, names = given.rpartition(":")
    if not colon or "/" in names or "\\" in names:  # the colon of a drive letter
        source, names = given, ""
    module = _imported(source)
    if not names:
        if found := _defined_in(module):
            return found
        raise InvalidValueError(
            f"{source} has no Component or dataclass; name its classes, as {source}:Health"
        )
    found = []
    for name in names.replace(",", " ").split():
        if not hasattr(module, name):
            raise InvalidValueError(f"{source} has no {name!r}{did_you_mean(name, vars(module))}")
        value = getattr(module, name)
        found += value if isinstance(value, list | tuple) else [value]
    return found


def _defined_in(module: ModuleType) -> list[type]:
    """Those of the module's own package. A dataclass that no scene can hold is taken to be something else."""
    package, found = module.__name__.partition(".")[0], list[type]()
    for kind in vars(module).values():
        if isinstance(kind, type) and kind.__module__.partition(".")[0] == package:
            if issubclass(kind, Component | ColumnComponent):
                found.append(kind)
            elif dataclasses.is_dataclass(kind):
                with suppress(InvalidValueError):
                    Catalog([kind])
                    found.append(kind)
    return found


def _imported(source: str) -> ModuleType:
    try:
        with redirect_stdout(sys.stderr):  # what it prints must not end up in a schema
            if source.lower().endswith(".py"):
                return _from_file(Path(source).resolve())
            sys.path.append(str(Path.cwd()))
            return import_module(source)
    except (Exception, SystemExit) as error:
        raise InvalidValueError(f"cannot import {source}: {type(error).__name__}: {error}") from None


def _from_file(path: Path) -> ModuleType:
    """Its folder goes last on the search path, so that a game's `components.py` does not hide ours."""
    top = next(folder for folder in path.parents if not (folder / "__init__.py").is_file())
    sys.path.append(str(top))
    if top != path.parent:
        return import_module(".".join(path.relative_to(top).with_suffix("").parts).removesuffix(".__init__"))
    spec = spec_from_file_location(f"game_{path.stem}", path)
    assert spec and spec.loader  # noqa: PT018
    sys.modules[spec.name] = module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
