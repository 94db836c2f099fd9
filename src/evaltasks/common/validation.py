"""Typed settings, and validation faults in plain words."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator
from pydantic_core import PydanticCustomError

from evaltasks.common.wording import did_you_mean


def _typed_number(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a number")
    if not isinstance(value, str):
        return value
    whole, comma, fraction = value.strip().partition(",")
    if comma and len(fraction) == 3 and whole != "0":
        raise ValueError(f"{value} could be a decimal or thousands; write it without the comma")
    text = value.strip().replace(",", ".")
    return float(text[:-1]) / 100 if text.endswith("%") else text


Number = Annotated[float, BeforeValidator(_typed_number)]
"""Also as people type it: `0,02` or `2%`."""


class Settings(BaseModel):
    """Keys in any case, with `-` or `_`. An unknown key is a fault: a typo must not drop a rule."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _plain_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return {} if given is None else given
        plain = {}
        for key, value in given.items():
            name = plain_key(key)
            if name not in cls.model_fields or name in plain:
                cause = "given twice" if name in plain else "unknown key"
                hint = "" if name in plain else did_you_mean(name, cls.model_fields)
                raise PydanticCustomError("key", "{cause}", {"cause": cause + hint, "key": name})
            plain[name] = value
        # `tasks:` with nothing under it means no tasks.
        return {
            name: value
            for name, value in plain.items()
            if value is not None or cls.model_fields[name].default_factory is None
        }


def explain(error: ValidationError) -> str:
    """The first fault, as `field.subfield: cause`."""
    first = error.errors(include_url=False)[0]
    cause = first["msg"].removeprefix("Value error, ").removeprefix("Input ")
    if first["type"] in ("model_type", "dict_type", "dataclass_type"):
        cause = "should be keys with values"
    elif first["type"] == "missing":
        cause = "missing"
    field = ".".join(str(key) for key in keys_of(error))
    return f"{field}: {cause}" if field else cause


def keys_of(error: ValidationError) -> list[str | int]:
    first = error.errors(include_url=False)[0]
    return [*first["loc"], *([first["ctx"]["key"]] if first["type"] == "key" else [])]


def listed(given: Any) -> list[Any]:
    """Where a file may give one value, several or none."""
    return given if isinstance(given, list) else [] if given is None else [given]


def plain_key(key: object) -> str:
    """One spelling for `Max-Tokens`, `max tokens` and `max_tokens`."""
    return str(key).strip().lower().replace("-", "_").replace(" ", "_")
