"""Makes one component from its object in a scene, field by field, reporting every fault."""

import re
from collections.abc import Callable, Iterable
from typing import Any

import msgspec

from cubelet_core.text import did_you_mean
from scenes.dialect import UNUSED_KEYS, modernized
from scenes.fields import REQUIRED, Field, fields_of, folded
from scenes.report import Report

Kept = dict[Any, Any]

_SKIP = object()  # the field keeps its default
_HEX_CAUSE = re.compile(r"Expected `str` matching regex '\^#.*")


def split_keys(
    given: dict[str, Any], known: Iterable[str], unused: Iterable[str], place: str, report: Report
) -> tuple[dict[str, Any], Kept]:
    """The values of the `known` keys, however their case is typed, and the other keys, to be kept."""
    found = {key: given[key] for key in known if key in given}
    if len(found) == len(given):
        return found, {}
    spellings, kept = {folded(key): key for key in known}, {}
    for key in (key for key in given if key not in known):
        meant = spellings.get(folded(key))
        if meant and meant not in found:
            found[meant] = given[key]
            continue
        kept[key] = given[key]
        if meant:
            report.warn(f"{place}.{key}", f"{meant!r} is given too, so {key!r} is kept but not used")
        elif key not in unused:
            report.warn(f"{place}.{key}", f"unknown key {key!r}{did_you_mean(key, [*known, *unused])}")
    return found, kept


def expect(value: Any, kind: type, place: str, report: Report) -> bool:
    """Whether `value` is an object, a list or text, as `kind` asks. Reports it if not."""
    if not isinstance(value, kind):
        wanted = {"dict": "an object", "list": "a list", "str": "text"}[kind.__name__]
        report.error(place, f"expected {wanted}, not {_shown(value)}")
    return isinstance(value, kind)


class Decoder:
    """`find_entity(reference, place)` gives the entity that an id or a name stands for, or None."""

    def __init__(self, report: Report, find_entity: Callable[[Any, str], int | None]) -> None:
        self._report, self._find_entity = report, find_entity

    def decode(self, kind: type, given: Any, place: str) -> tuple[Any, Kept]:
        """The component, or None if it has a fault; and the keys that it did not use."""
        report, fields, errors_before = self._report, fields_of(kind), len(self._report.errors)
        if not expect(given, dict, place, report):
            return None, {}
        found, kept = split_keys(modernized(kind, given), fields, UNUSED_KEYS.get(kind, ()), place, report)
        values = {}
        for key, field in fields.items():
            if found.get(key) is not None:
                value = self._value(field, found[key], f"{place}.{key}", kept)
                if value is not _SKIP:
                    values[field.name] = value
            elif field.default is REQUIRED:
                report.error(place, f"{key!r} must be given")
        if len(report.errors) > errors_before:
            return None, kept
        try:
            return kind(**values), kept
        except (TypeError, ValueError) as error:  # from a constructor with checks of its own
            report.error(place, str(error))
            return None, kept

    def _value(self, field: Field, given: Any, place: str, kept: Kept) -> Any:
        if field.nested:
            return self._nested(field, field.nested, given, place, kept)
        if "entity" in field.marks:
            return self._find_entity(given, place)
        if field.choices and isinstance(given, str) and given not in field.choices:
            meant = next((choice for choice in field.choices if folded(choice) == folded(given)), None)
            if meant is None:
                hint = did_you_mean(given, field.choices) or f"; it can be {', '.join(field.choices)}"
                self._report.warn(place, f"unknown {field.key} {given!r}, so the default is used{hint}")
                kept[field.key] = given
            return meant or _SKIP
        if "keys" in field.marks and isinstance(given, dict):
            given = self._listed(field, given, place)
        try:
            return msgspec.convert(
                given if field.annotation is Any else _whole_numbers(given), field.annotation
            )
        except msgspec.ValidationError as error:
            cause, _, inside = str(error).removesuffix("`").partition(" - at `$")
            cause = _HEX_CAUSE.sub('Expected a colour such as "#ff8800"', cause).replace("`", "")
            self._report.error(place + inside, f"{cause[0].lower()}{cause[1:]} (it is {_shown(given)})")
            return _SKIP

    def _nested(self, field: Field, kind: type, given: Any, place: str, kept: Kept) -> Any:
        if not field.repeated:
            value, unused = self.decode(kind, given, place)
        elif expect(given, list, place, self._report):
            pairs = [self.decode(kind, part, f"{place}[{index}]") for index, part in enumerate(given)]
            value = (tuple if isinstance(field.default, tuple) else list)(part for part, _ in pairs)
            unused = {index: keys for index, (_, keys) in enumerate(pairs) if keys}
        else:
            return _SKIP
        if unused:
            kept[field.key] = unused
        return value

    def _listed(self, field: Field, given: dict[str, Any], place: str) -> list[Any]:
        """{"x": 1, "z": 2} as a list. A missing part takes the default's; w and alpha may be left off."""
        keys, lowered = field.marks["keys"], {key.lower(): value for key, value in given.items()}
        for key in (key for key in lowered if key not in tuple(keys) and (keys, key) != ("rgb", "a")):
            self._report.error(f"{place}.{key}", f"the parts of {field.key} are {', '.join(keys)}")
        defaults = field.default if isinstance(field.default, tuple) else (0, 0, 0)
        values = [lowered.get(key, default) for key, default in zip(keys[:3], defaults, strict=False)]
        return values + [lowered[key] for key in keys[3:] if key in lowered]


def _whole_numbers(value: Any) -> Any:
    """JSON does not tell 4 from 4.0."""
    if isinstance(value, list):
        return [_whole_numbers(part) for part in value]
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**53 else value


def _shown(value: Any) -> str:
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."
