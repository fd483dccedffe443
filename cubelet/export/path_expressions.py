"""Works out which paths a game's code can spell, without running it.

A path is text, in which `ANY` stands for what is known only at play time.
"""

import ast
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import reduce
from itertools import islice, product
from pathlib import Path

from cubelet.export.layout import SAMPLES
from cubelet.export.selection import ANY

ANCHORED = "\1"  # starts an absolute path that comes from `__file__` or `SAMPLE_ASSETS`, so a page has it too
ELSEWHERE = "\2"  # starts a path in the player's home

_MOST_VALUES = 64  # of one expression
_MOST_DEPTH = 60  # of nested expressions and names
_UNCHANGED = ("resolve", "absolute", "as_posix", "abspath", "realpath", "normpath", "fspath", "str")
_JOINS = ("Path", "PurePath", "PosixPath", "PurePosixPath", "joinpath")
_HOLE = re.compile(r"\{[^{}]*\}|%(\(\w+\))?[-#0 +.\d]*[sdif]")
_SPELLING = (ast.Constant, ast.JoinedStr, ast.BinOp, ast.Call, ast.Attribute, ast.Subscript)


class PathExpressions:
    """A name stands for all that is assigned to that name in any module, which errs towards too many."""

    def __init__(self, trees: Mapping[Path, ast.Module], top: Path) -> None:
        self._top = top
        self._nodes = [(node, file) for file, tree in trees.items() for node in ast.walk(tree)]
        self._assigned: defaultdict[str, list[tuple[ast.expr, Path]]] = defaultdict(list)
        self._named: dict[str, set[str]] = {"SAMPLE_ASSETS": {_anchored(SAMPLES / "assets")}}
        self._parts: set[ast.AST] = set()  # of larger expressions, or docstrings
        self._depth = 0
        for node, file in self._nodes:
            match node:
                case ast.Assign(targets=targets, value=value):
                    for target in targets:
                        self._assigned[_name_of(target)].append((value, file))
                case ast.AnnAssign(target=target, value=ast.expr() as value):
                    self._assigned[_name_of(target)].append((value, file))
                case ast.alias(name=name, asname=str(other)):
                    self._assigned[other].append((ast.Name(name), file))
                case ast.Expr(value=ast.Constant() as docstring):
                    self._parts.add(docstring)

    def paths(self) -> set[str]:
        """Those of every whole expression."""
        found = [
            (node, self._values(node, file)) for node, file in self._nodes if isinstance(node, _SPELLING)
        ]
        return {path for node, paths in found if node not in self._parts for path in paths}

    def arguments(self, *functions: str) -> set[str]:
        """What calls of these names get first."""
        calls = ((node, file) for node, file in self._nodes if isinstance(node, ast.Call) and node.args)
        chosen = ((call.args[0], file) for call, file in calls if _name_of(call.func) in functions)
        return {path for node, file in chosen for path in self._values(node, file)}

    def keywords(self, name: str) -> set[str]:
        """What any call gets for this keyword."""
        given = ((node, file) for node, file in self._nodes if isinstance(node, ast.keyword))
        return {path for node, file in given if node.arg == name for path in self._values(node.value, file)}

    def _values(self, node: ast.expr, file: Path) -> set[str]:
        if self._depth > _MOST_DEPTH:
            return {ANY}
        self._depth += 1
        values = set(islice(self._evaluate(node, file), _MOST_VALUES))
        self._depth -= 1
        return values or {ANY}

    def _evaluate(self, node: ast.expr, file: Path) -> Iterable[str]:
        def part(inner: ast.expr) -> list[str]:
            self._parts.add(inner)
            return sorted(self._values(inner, file))

        match node:
            case ast.Constant(value=str(text)) if text.isprintable():
                return [text.replace("\\", "/")]
            case ast.Name(id="__file__"):
                return [_anchored(file)]
            case ast.Attribute(attr="parent", value=value):
                return map(_parent, part(value))
            case ast.Subscript(value=ast.Attribute(attr="parents", value=value), slice=ast.Constant(int(n))):
                return (reduce(lambda path, _: _parent(path), range(min(n, 99) + 1), p) for p in part(value))
            case ast.Name(id=name) | ast.Attribute(attr=name):
                return sorted(self._values_of_name(name))
            case ast.JoinedStr(values=values):
                return map("".join, product(*map(part, values)))
            case ast.FormattedValue(value=value):
                return part(value)
            case ast.IfExp(body=body, orelse=other):
                return [*self._values(body, file), *self._values(other, file)]
            case ast.BinOp(left=left, op=ast.Div(), right=right):
                return map(_joined, product(part(left), part(right)))
            case ast.BinOp(left=left, op=ast.Add(), right=right):
                return map("".join, product(part(left), part(right)))
            case ast.BinOp(left=text, op=ast.Mod()) | ast.Call(func=ast.Attribute(attr="format", value=text)):
                return (_HOLE.sub(ANY, each) for each in part(text))
            case ast.Call(func=function, args=arguments):
                name = _name_of(function)
                owner = function.value if isinstance(function, ast.Attribute) else None
                is_method = owner and _name_of(owner) not in ("os", "path", "pathlib", "glob", "resources")
                operands = [owner, *arguments] if owner and is_method else arguments
                if name == "files":
                    return self._package_folders(arguments, file)
                if name == "home":
                    return [ELSEWHERE]
                if name in ("cwd", "getcwd"):
                    return ["."]
                if name == "join" and is_method and owner and _name_of(owner):
                    operands = arguments  # as in `os.path.join`, under another name
                if name in _CALLS and operands and not isinstance(owner, ast.Constant):
                    return map(_CALLS[name], product(*map(part, operands)))
        return []

    def _values_of_name(self, name: str) -> set[str]:
        """Only a constant is surely what was assigned. Another name may be a parameter too."""
        if name not in self._named:
            self._named[name] = {ANY}  # while it is worked out, since it may refer to itself
            values = {path for node, file in self._assigned[name] for path in self._values(node, file)}
            self._named[name] = values if name.isupper() else values | {ANY}
        return self._named[name]

    def _package_folders(self, arguments: list[ast.expr], file: Path) -> Iterator[str]:
        """For `importlib.resources.files`."""
        for package in self._values(arguments[0], file) if arguments else [ANY]:
            yield _anchored(file.parent if ANY in package else self._top.joinpath(*package.split(".")))


def _name_of(node: ast.expr) -> str:
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def _anchored(path: Path) -> str:
    return ANCHORED + path.as_posix()


def _parent(path: str) -> str:
    return ANY if path.endswith(ANY) else posixpath.dirname(path) or "."


def _joined(parts: Iterable[str]) -> str:
    return reduce(lambda a, b: b if b.startswith((ANCHORED, ELSEWHERE)) else f"{a}/{b}", parts)


def _globbed(parts: Iterable[str]) -> str:
    return "/".join(name if name == "**" else name.replace("*", ANY) for name in _joined(parts).split("/"))


_CALLS = dict.fromkeys((*_UNCHANGED, *_JOINS, "join"), _joined) | {
    "dirname": lambda parts: _parent(_joined(parts)),
    "with_name": lambda parts: _joined([_parent(parts[0]), *parts[1:]]),
    "with_suffix": lambda parts: posixpath.splitext(parts[0])[0] + "".join(parts[1:]),
    "rglob": lambda parts: _globbed([parts[0], "**", *parts[1:]]),
    **dict.fromkeys(("glob", "iglob"), _globbed),
    **dict.fromkeys(("iterdir", "listdir", "scandir"), lambda parts: _joined([*parts, ANY])),
}
