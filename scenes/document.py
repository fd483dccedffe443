"""A scene file as plain data, from and to JSON or TOML."""

import json
import re
from collections import Counter
from pathlib import Path
from typing import Any

from cubelet_core import limits
from cubelet_core.errors import SceneError
from cubelet_core.files import read_file, write_file
from scenes.report import Report, shown

FORMAT_VERSION = 1
VERSION_KEY = "formatVersion"
ASSET_ROOT_KEY = "assetRoot"
SUFFIXES = (".json", ".toml")

Document = dict[str, Any]

_TOML_NUMBERS = re.compile(r"\[\n((?: +[-+.e\d]+,\n){1,4}) *\]")  # a vector, as written a number a line


def read_document(path: Path, report: Report) -> Document:
    def note_repeats(pairs: list[tuple[str, Any]]) -> Document:
        found = dict(pairs)
        if len(found) < len(pairs):
            key = Counter(key for key, _ in pairs).most_common(1)[0][0]
            report.warn("$", f"the key {key!r} is given twice in one object, and only the last counts")
        return found

    content = read_file(path)
    try:
        if path.suffix.lower() == ".toml":
            import tomllib

            document = tomllib.loads(content.decode("utf-8-sig"))
            json.dumps(document, default=str)  # refuses a hexadecimal number that is too long to print
        else:
            document = json.loads(content, object_pairs_hook=note_repeats)
    except json.JSONDecodeError as error:
        raise SceneError(f"{path}: line {error.lineno}, column {error.colno}: {_json_cause(error)}") from None
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise SceneError(f"{path}: line {line}: this is not UTF-8 text; save the file as UTF-8") from None
    except ValueError as error:
        raise SceneError(f"{path}: {error}") from None
    except RecursionError:
        raise SceneError(f"{path}: nested past the limit of {limits.NESTING.most} levels") from None
    if not isinstance(document, dict):
        raise SceneError(f'{path}: $: a scene is an object with a list of "entities"')
    _check_nesting(document, path)
    version = document.get(VERSION_KEY, FORMAT_VERSION)
    if version != FORMAT_VERSION:
        raise SceneError(
            f"{path}: $.{VERSION_KEY}: this Cubelet reads format {FORMAT_VERSION}, not {shown(version)}"
        )
    return document


def write_document(path: Path, document: Document, report: Report) -> None:
    """Replace the file atomically, in the format of its suffix."""
    report.raise_errors()
    document = {VERSION_KEY: FORMAT_VERSION} | document
    try:
        if path.suffix.lower() == ".toml":
            import msgspec.toml

            text = msgspec.toml.encode(_without_nulls(document, "$", report)).decode()
            content = _TOML_NUMBERS.sub(lambda found: f"[{' '.join(found[1].split())[:-1]}]", text).encode()
        elif path.suffix.lower() == ".json":
            content = (_json_text(document, "") + "\n").encode(errors="backslashreplace")
        else:
            raise SceneError(f"{path}: a scene is saved as {' or '.join(SUFFIXES)}")
    except (TypeError, ValueError) as error:
        raise SceneError(f"{path}: cannot write: {error}") from None
    report.raise_errors()
    write_file(path, content, durable=True)


def _json_cause(error: json.JSONDecodeError) -> str:
    """The usual slips in typed JSON, by name."""
    before, ahead = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if not error.doc.strip():
        return "the file is empty"
    if not ahead:
        return "the file ends too early; it may be cut off, or lack a closing bracket"
    if ahead.startswith(("//", "/*", "#")):
        return "JSON has no comments; TOML has"
    if ahead.startswith("```"):
        return "remove the Markdown fence (```) around the scene"
    if "trailing comma" in error.msg:  # Python 3.13 points at the comma, and earlier ones past it
        before, ahead = ",", ahead[1:].lstrip()
    if before.endswith(",") and ahead[0] in "]}":
        return f"JSON allows no comma before {ahead[0]}"
    if ahead[0] in "'\u2018\u201c":
        return 'JSON text stands in plain double quotes (")'
    if "escape" in error.msg:
        return "a backslash must be doubled in JSON; a path can use / instead"
    if error.msg.startswith("Expecting ','"):
        return "a comma or a closing bracket is missing before this"
    return error.msg


def _check_nesting(document: Document, path: Path) -> None:
    level: list[Any] = [document]
    for depth in range(limits.NESTING.most + 2):
        limits.NESTING.check(depth, str(path))
        inner = (part.values() if type(part) is dict else part for part in level)
        level = [value for values in inner for value in values if type(value) in (dict, list)]
        if not level:
            return


def _json_text(value: Any, indent: str) -> str:
    """Indented, but with each vector and other short value on one line."""
    inner = indent + "  "
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else ()
    if not any(isinstance(part, dict | list | tuple) for part in parts):
        line = json.dumps(value, ensure_ascii=False, default=_date_text)
        if len(line) <= 80 or not isinstance(value, dict):
            return line
    if isinstance(value, dict):
        lines = [
            f"{json.dumps(key, ensure_ascii=False)}: {_json_text(part, inner)}" for key, part in value.items()
        ]
        return "{\n" + ",\n".join(inner + line for line in lines) + f"\n{indent}}}"
    return "[\n" + ",\n".join(inner + _json_text(part, inner) for part in value) + f"\n{indent}]"


def _date_text(value: Any) -> str:
    """TOML has dates and times; JSON holds them as text."""
    if not hasattr(value, "isoformat"):
        raise TypeError(f"JSON cannot hold a {type(value).__name__}")
    return str(value.isoformat())


def _without_nulls(value: Any, place: str, report: Report) -> Any:
    """TOML has no null. A key that is null means the same as one that is absent."""
    if isinstance(value, dict):
        for key in (key for key, part in value.items() if part is None):
            report.warn(f"{place}.{key}", f"TOML has no null, so {key!r} is left out")
        return {key: _without_nulls(v, f"{place}.{key}", report) for key, v in value.items() if v is not None}
    if isinstance(value, list | tuple):
        if None in value:
            report.error(place, "TOML cannot hold a null in a list; save this scene as JSON")
        return [
            _without_nulls(part, f"{place}[{i}]", report) for i, part in enumerate(value) if part is not None
        ]
    return value
