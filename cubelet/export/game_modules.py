"""Follows a game's imports, without running it."""

import ast
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from cubelet.export.runtime import PACKAGES
from cubelet_core.errors import AssetError
from cubelet_core.files import read_file

_ENGINE = Path(__file__).resolve().parents[2]


class Import(NamedTuple):
    module: str
    place: str  # the file and the line
    is_certain: bool  # it is in no function, `if` or `try`


class Modules:
    """The modules below `top`, which is first on the search path, and the `others` that they import."""

    def __init__(self, top: Path) -> None:
        self.top = top
        self.trees: dict[Path, ast.Module] = {}
        self.others: list[Import] = []

    def add(self, file: Path) -> None:
        waiting = [file]
        while waiting:
            if (file := waiting.pop()) in self.trees:
                continue
            tree = self.trees[file] = _parsed(file)
            package = file.relative_to(self.top).parent.parts if file.is_relative_to(self.top) else ()
            for name, line, is_certain in _imports(tree, package):
                own = list(self.files_of(name))
                waiting += own
                if not own and name and not self._is_namespace(name.partition(".")[0]):
                    self.others.append(Import(name, f"{file}:{line}", is_certain))

    def files_of(self, module: str) -> Iterator[Path]:
        """Those that importing it runs: its packages' and its own."""
        path = self.top
        # A game that lies in Cubelet's own folder must not take the engine for its modules.
        if path == _ENGINE and module.partition(".")[0] in PACKAGES:
            return
        for part in filter(str.isidentifier, module.split(".")):
            path /= part
            candidates = (path / "__init__.py", path.with_suffix(".py"))
            if found := next(filter(Path.is_file, candidates), None):
                yield found

    def _is_namespace(self, name: str) -> bool:
        return any((self.top / name).glob("*.py"))


def _parsed(file: Path) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(read_file(file), file)
    except SyntaxError as error:
        raise AssetError(f"{file}: line {error.lineno or 1}: {error.msg}") from None
    except (ValueError, RecursionError, MemoryError) as error:
        raise AssetError(f"{file}: cannot be read as Python: {error}") from None


def _imports(tree: ast.AST, package: tuple[str, ...]) -> Iterator[tuple[str, int, bool]]:
    """Absolute names. What follows `from x import` may be a module or not."""
    waiting = [(tree, True)]
    while waiting:
        node, is_certain = waiting.pop()
        children = list(ast.iter_child_nodes(node))
        match node:
            case ast.Import(names=names):
                yield from ((alias.name, node.lineno, is_certain) for alias in names)
            case ast.ImportFrom(module=module, names=names, level=level):
                base = [*(package[: len(package) - level + 1] if level else ()), *filter(None, [module])]
                yield from ((".".join([*base, alias.name]), node.lineno, is_certain) for alias in names)
            case ast.Call(
                func=ast.Name(id="import_module") | ast.Attribute(attr="import_module"),
                args=[ast.Constant(value=str(name)), *_],
            ):
                yield ".".join(package) + name if name[:1] == "." else name, node.lineno, is_certain
            case ast.If(test=ast.Name(id="TYPE_CHECKING") | ast.Attribute(attr="TYPE_CHECKING")):
                children = list(node.orelse)
        is_branch = isinstance(node, ast.If | ast.Try | ast.With | ast.FunctionDef | ast.AsyncFunctionDef)
        waiting += [(child, is_certain and not is_branch) for child in children]
