"""Checks one plain value of a scene against its field's annotation, and words the fault in JSON's terms."""

import re
from typing import Any

import msgspec
import numpy as np

from scenes.report import Report, shown

FAULTY = object()

_WORDS = {
    "float": "a number",
    "int": "a whole number",
    "str": "text",
    "bool": "true or false",
    "array": "a list",
    "object": "an object",
}
_EXPECTED = re.compile(r"Expected `(?P<types>[^`]+)`(?P<bounds>.*?)(, got .*)?")


def converted(given: Any, annotation: Any, place: str, report: Report) -> Any:
    """`given` as the annotated type, or `FAULTY` once that is reported."""
    if type(given) is annotation:
        return given
    try:
        try:
            return msgspec.convert(given, annotation, dec_hook=array_hook)
        except msgspec.ValidationError:
            return msgspec.convert(whole_numbers(given), annotation, dec_hook=array_hook)
    except msgspec.ValidationError as error:
        cause, _, inside = str(error).partition(" - at `$")
        inside = inside.removesuffix("`")
        for index in re.findall(r"\d+", inside) if re.fullmatch(r"(\[\d+\])+", inside) else ():
            given = given[int(index)]
        report.error(place + inside, _reworded(cause, given))
    except UnicodeEncodeError:
        report.error(place, f"{shown(given)} holds half of a Unicode character")
    except TypeError as error:  # an annotation that msgspec cannot follow
        report.error(place, f"a scene cannot fill this field: {error}")
    return FAULTY


def whole_numbers(value: Any) -> Any:
    """JSON does not tell 4 from 4.0."""
    if isinstance(value, list):
        return [whole_numbers(part) for part in value]
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**53 else value


def array_hook(kind: Any, given: Any) -> Any:
    """NumPy arrays are the one type that is read beyond those that msgspec knows."""
    if getattr(kind, "__origin__", kind) is not np.ndarray:
        return given  # for msgspec to refuse
    array = np.array(given)
    if array.dtype.kind not in "biuf":
        raise ValueError("Expected `array` of numbers")
    return array


def _reworded(cause: str, given: Any) -> str:
    match = _EXPECTED.fullmatch(cause)
    if not match:
        return cause[0].lower() + cause[1:]
    wanted = " or ".join(_WORDS.get(word, word) for word in match["types"].split(" | ") if word != "null")
    bounds = match["bounds"]
    if bounds.startswith(" matching regex '^#"):
        wanted, bounds = 'a colour such as "#ff8800"', ""
    elif "float" in match["types"] and (bounds.endswith("1e+30") or given != given):
        wanted, bounds = "a finite number", " within ±1e30"
    return f"expected {wanted}{bounds.removesuffix('.0')}, not {shown(given)}"
