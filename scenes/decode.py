"""Makes one component from its object in a scene, field by field, reporting every fault."""

from collections.abc import Callable, Collection
from copy import deepcopy
from functools import partial
from typing import Any

from components.source_info import PathLocations, UnknownKeys
from cubelet_core.text import did_you_mean
from scenes import hints
from scenes.catalog import newer_fields
from scenes.dialect import UNUSED_KEYS, modernized
from scenes.embedded_images import EmbeddedImages
from scenes.fields import REQUIRED, Field, fields_of, folded
from scenes.report import Report, shown
from scenes.values import FAULTY, converted

_MAX_BRIGHTNESS = 16  # a light may be meant to go somewhat past 1


def split_keys(
    given: dict[str, Any],
    known: Collection[str],
    unused: Collection[str],
    place: str,
    report: Report,
    advise: Callable[[str], str] = lambda key: "",
) -> tuple[dict[str, Any], UnknownKeys]:
    """The values of the `known` keys, however their case is typed, and the other keys, to be kept.

    `advise(key)` may say where an unknown key belongs.
    """
    found, kept = {}, {}
    for key, value in given.items():
        if key in known:
            found[key] = value
        elif key in unused:
            kept[key] = value
        elif not (meant := _spelled(key, known)):
            kept[key] = value
            if tip := advise(key):
                report.warn(f"{place}.{key}", f"unknown key {key!r}; {tip}")
            else:
                report.unknown(f"{place}.{key}", f"unknown key {key!r}", key, (*known, *unused))
        elif meant in given or meant in found:
            report.warn(f"{place}.{key}", f"{meant!r} is given too, so {key!r} is dropped")
        else:
            found[meant] = value
    return found, kept


class Decoder:
    """`find_entity(reference, place)` gives the entity that an id or a name stands for, or None."""

    def __init__(
        self,
        report: Report,
        mentions: PathLocations,
        find_entity: Callable[[Any, str], int | None],
        images: EmbeddedImages,
    ) -> None:
        self._images = images
        self._report, self._mentions, self._find_entity = report, mentions, find_entity

    def decode(self, kind: type, given: Any, place: str) -> tuple[Any, UnknownKeys]:
        """The component, or None if it cannot be made; and the keys that it did not use.

        A faulty field keeps its default, so that what the other fields name can still be checked.
        """
        report, fields = self._report, fields_of(kind)
        if not report.expect(given, dict, place):
            return None, {}
        unused, advise = UNUSED_KEYS.get(kind, ()), partial(hints.for_component, kind)
        found, kept = split_keys(modernized(kind, given), fields, unused, place, report, advise)
        values, complete = {}, True
        for key, field in fields.items():
            if found.get(key) is not None and key in newer_fields(kind):
                with report.forgiving() as errors:
                    value = self._value(field, found[key], f"{place}.{key}", kept)
                if errors:
                    kept[key] = found[key]
                elif value is not FAULTY:
                    values[field.name] = value
            elif found.get(key) is not None:
                if (value := self._value(field, found[key], f"{place}.{key}", kept)) is not FAULTY:
                    values[field.name] = value
                    continue
            elif key in found and "nullable" in field.marks:
                values[field.name] = None
                continue
            if field.default is REQUIRED:
                complete = False
                if found.get(key) is None or key in kept:
                    report.error(place, f"{key!r} must be given")
        try:
            return kind(**values) if complete else None, kept
        except (TypeError, ValueError) as error:  # from a constructor with checks of its own
            report.error(place, str(error))
            return None, kept

    def _value(self, field: Field, given: Any, place: str, kept: UnknownKeys) -> Any:
        if field.sequence is None:
            value, unused = self._item(field, given, place)
        else:
            parts = enumerate(self._report.optional(given, list, place))
            pairs = [self._item(field, part, f"{place}[{index}]") for index, part in parts]
            value = field.sequence(item for item, _ in pairs if item is not FAULTY)
            unused = {index: keys for index, (_, keys) in enumerate(pairs) if keys} or None
        if unused is not None:
            kept[field.key] = unused
        return value

    def _item(self, field: Field, given: Any, place: str) -> tuple[Any, Any]:
        """The value, and what of it is kept for saving, or None."""
        report = self._report
        if field.nested:
            if not isinstance(given, dict):
                keys = list(fields_of(field.nested))
                some = ", ".join(keys[:4]) + (" ..." if keys[4:] else "")
                report.error(place, f"expected an object (with {some}), not {shown(given)}")
                return FAULTY, None
            value, unused = self.decode(field.nested, given, place)
            return FAULTY if value is None else value, unused or None
        if "entity" in field.marks:
            return None if given is None else self._find_entity(given, place), None
        if "image" in field.marks and type(given) is int:
            return self._images.image(given, place) or FAULTY, None
        if "path" in field.marks:
            if not report.expect(given, str, place):
                return FAULTY, None
            self._mentions.setdefault(given, f"{report.path}: {place}")
            return given, None
        if field.choices and isinstance(given, str):
            if meant := given if given in field.choices else _spelled(given, field.choices):
                return meant, None
            hint = did_you_mean(given, field.choices) or f"; it can be {', '.join(field.choices)}"
            report.warn(place, f"unknown {field.key} {given!r}, so the default is used{hint}")
            return FAULTY, given
        if "coded" in field.marks and isinstance(given, str):
            given = given.strip()  # a pasted colour often comes with a space or a line break
        if "keys" in field.marks and isinstance(given, dict):
            given = self._listed(field, given, place)
        elif "keys" in field.marks and not isinstance(given, list):
            report.error(place, f"expected a list [{', '.join(field.marks['keys'][:3])}], not {shown(given)}")
            return FAULTY, None
        elif "keys" not in field.marks and isinstance(given, list | dict):
            given = deepcopy(given)  # or a prefab's instances would share it, with each other and the prefab
        value = converted(given, field.annotation, place, report)
        if field.marks.get("keys") == "rgb" and value is not FAULTY and max(value) > _MAX_BRIGHTNESS:
            report.warn(place, "a colour's parts go from 0 to 1, not to 255, so this is very bright")
        return value, None

    def _listed(self, field: Field, given: dict[str, Any], place: str) -> list[Any]:
        """{"x": 1, "z": 2} as a list. A missing part takes the default's; w and alpha may be left off."""
        keys, parts = tuple(field.marks["keys"]), {key.lower(): value for key, value in given.items()}
        for key in parts:
            if key not in keys and (key, keys[0]) != ("a", "r"):  # a colour may have an alpha to spare
                self._report.error(f"{place}.{key}", f"the parts of {field.key} are {', '.join(keys)}")
        defaults = field.default if isinstance(field.default, tuple) else (0, 0, 0)
        values = [parts.get(key, default) for key, default in zip(keys[:3], defaults, strict=False)]
        return values + [parts[key] for key in keys[3:] if key in parts]


def _spelled(word: str, known: Collection[str]) -> str | None:
    wanted = folded(word)
    return next((other for other in known if folded(other) == wanted), None)
