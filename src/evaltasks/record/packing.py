"""A record's dataclasses as JSON, and back."""

from functools import cache
from typing import Any

from pydantic import TypeAdapter


def pack(value: object) -> dict[str, Any]:
    """A record's dataclass as JSON values, without its defaults."""
    kind: type = type(value)
    packed: dict[str, Any] = _adapter(kind).dump_python(value, mode="json", exclude_defaults=True)
    return packed


def unpack[T](kind: type[T], packed: object) -> T:
    key: type = kind
    value: T = _adapter(key).validate_python(packed)
    return value


def seal(value: object) -> str:
    """For a log. Inspect copies and walks a sample many times over, and a string is one step."""
    kind: type = type(value)
    return _adapter(kind).dump_json(value, exclude_defaults=True).decode()


def unseal[T](kind: type[T], sealed: str) -> T:
    key: type = kind
    value: T = _adapter(key).validate_json(sealed)
    return value


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
