"""Between an object's fields and the plain values of a message. It goes by what scenes go by."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

import msgspec
import numpy as np

from cubelet.network.messages import Fields
from cubelet_core.errors import InvalidValueError, NetworkError
from scenes.fields import REQUIRED, Field, fields_of
from scenes.values import array_hook

_SIMPLE = frozenset((bool, int, float, str, type(None)))


@cache
def _by_name(kind: type) -> dict[str, Field]:
    return {field.name: field for field in fields_of(kind).values()}


class FieldWriter:
    """`public_name(value)` gives what clients are to call a path or an `Image`."""

    def __init__(self, public_name: Callable[[Any], str]) -> None:
        self._public_name = public_name

    def whole(self, thing: object) -> Fields:
        """The fields that are not at their defaults."""
        kind: type = type(thing)
        return {
            key: self._value(kind, field, value)
            for key, field in fields_of(kind).items()
            if not _is_default(value := getattr(thing, field.name, REQUIRED), field.default)
        }

    def some(self, thing: object, names: Iterable[str]) -> Fields:
        """Those of these attributes that are fields."""
        kind: type = type(thing)
        fields = _by_name(kind)
        return {
            field.key: self._value(kind, field, getattr(thing, name, REQUIRED))
            for name in names
            if (field := fields.get(name))
        }

    def _value(self, kind: type, field: Field, value: Any) -> Any:
        if field.sequence and value is not None and value is not REQUIRED:
            return [self._item(kind, field, item) for item in value]
        return self._item(kind, field, value)

    def _item(self, kind: type, field: Field, value: Any) -> Any:
        if value is REQUIRED:
            raise InvalidValueError(f"a {kind.__name__} cannot be sent: it keeps no attribute {field.name!r}")
        if value is not None and field.nested:
            return self.whole(value)
        if value is not None and "path" in field.marks:
            return self._public_name(value) if value != "" else ""
        if type(value) in _SIMPLE:
            return value
        try:
            return msgspec.to_builtins(value, enc_hook=_from_numpy)
        except TypeError as error:
            raise InvalidValueError(f"{kind.__name__}.{field.name} cannot be sent: {error}") from None


class FieldReader:
    """`local_path(name)` gives the path for a file's public name."""

    def __init__(self, local_path: Callable[[str], str]) -> None:
        self._local_path = local_path

    def whole(self, kind: type, given: Any) -> Any:
        return made(kind, self.some(kind, given))

    def some(self, kind: type, given: Any) -> dict[str, Any]:
        """By attribute."""
        fields = fields_of(kind)
        if not (isinstance(given, dict) and given.keys() <= fields.keys()):
            raise NetworkError(f"these are not the fields of a {kind.__name__}: {given!r:.80}")
        return {fields[key].name: self._value(kind, fields[key], value) for key, value in given.items()}

    def _value(self, kind: type, field: Field, given: Any) -> Any:
        if not (field.nested or "path" in field.marks):
            try:
                return msgspec.convert(given, field.annotation, dec_hook=array_hook)
            except (ValueError, TypeError, RecursionError) as error:
                raise NetworkError(f"{kind.__name__}.{field.name} cannot be that: {error}") from None
        if given is None and "nullable" in field.marks:
            return None
        if field.sequence is None:
            return self._item(kind, field, given)
        if not isinstance(given, list):
            raise NetworkError(f"{kind.__name__}.{field.name} must be a list")
        return field.sequence(self._item(kind, field, item) for item in given)

    def _item(self, kind: type, field: Field, given: Any) -> Any:
        if field.nested:
            return self.whole(field.nested, given)
        if not isinstance(given, str):
            raise NetworkError(f"{kind.__name__}.{field.name} must be a file's name")
        return given and self._local_path(given)


def made(kind: type, values: dict[str, Any]) -> Any:
    try:
        return kind(**values)
    except (TypeError, ValueError, OverflowError) as error:
        raise NetworkError(f"a {kind.__name__} cannot be made: {error}") from None


def _is_default(value: Any, default: Any) -> bool:
    if default is REQUIRED:
        return False
    try:
        return value is default or (type(value) is type(default) and (value == default) is True)
    except ValueError:  # there are arrays in them
        return False


def _from_numpy(value: Any) -> Any:
    if not isinstance(value, np.ndarray | np.generic):
        raise TypeError(f"a message cannot hold the type {type(value).__name__}")
    return value.tolist()
