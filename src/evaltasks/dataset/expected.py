"""Reads the keys of `expected` that a row keeps as they were typed.

A row's hash covers the typed form, and a project's own scorer may use one of these names in its own
way. So the scorer that needs a key reads it here, and a fault in it is a ValueError.
"""

from collections.abc import Mapping
from typing import Any, Literal

from evaltasks.common.files.grid import name_key
from evaltasks.common.validation import listed
from evaltasks.dataset import cells
from evaltasks.dataset.row import Expected

COLUMNS = {
    "forbidden": ("must_not_contain", "must_not_mention", "must_not_say"),
    "patterns": ("pattern", "regex"),
    "criteria": ("criterion",),
    "fields": ("expected_fields",),
    "label": ("expected_label", "gold_label", "true_label"),
    "state": ("expected_state", "final_state"),
}
"""Each key, and the other names of a column that gives it from beside `expected`."""
_KEY_OF = {name_key(name): key for key, names in COLUMNS.items() for name in (key, *names)}


def expected_in(metadata: Mapping[str, Any]) -> dict[str, Any]:
    """A sample's `expected`, with the keys that stand beside it as columns."""
    beside = {
        _KEY_OF[key]: metadata[name] for name in metadata if (key := name_key(str(name))) in _KEY_OF
    }
    within = metadata.get("expected")
    return beside | within if isinstance(within, dict) else beside


def texts_of(expected: Expected, key: Literal["forbidden", "patterns", "criteria"]) -> list[str]:
    """The items under `key`, or none. One text holds an item a line; in `forbidden`, `;` too."""
    given = _given(expected, key)
    if isinstance(given, str):
        given = cells.items(given, ";") if key == "forbidden" else cells.lines(given, key)
    found = listed(given)
    kinds = str if key == "patterns" else str | int | float
    if not all(isinstance(one, kinds) and not isinstance(one, bool) for one in found):
        raise ValueError(f"expected.{key} should be text, or a list of texts")
    texts = list(map(str, found))
    sides = (side for text in texts for side in (text.split("|") if key == "forbidden" else [text]))
    if not all(map(str.strip, sides)):
        raise ValueError(f"expected.{key} has an empty item, which would match any answer")
    return texts


def label_of(expected: Expected) -> str | None:
    """The expected class as text: 1 and 1.0 are "1", and true is "true"."""
    given = _given(expected, "label")
    if isinstance(given, list | dict):
        raise ValueError("expected.label should be one class")
    if isinstance(given, bool):
        return str(given).lower()
    if isinstance(given, float) and given.is_integer():
        return str(int(given))
    return None if given is None else str(given).strip()


def object_of(expected: Expected, key: Literal["fields", "state"]) -> dict[str, Any] | None:
    """The object under `key`. Columns such as `expected.fields.total` are its keys too."""
    given = _given(expected, key)
    found: dict[str, Any] | None = cells.literal(given.strip()) if isinstance(given, str) else given
    if not isinstance(found, dict | None):
        raise ValueError(f'expected.{key} should be a JSON object, such as {{"status": "paid"}}')
    for name, value in (expected.model_extra or {}).items():
        if name.startswith(f"{key}."):
            found = _with(found, name.split(".")[1:], value)
    return found


def _with(within: Any, path: list[str], value: Any) -> dict[str, Any]:
    keys = dict(within) if isinstance(within, dict) else {}
    first, *rest = path
    return {**keys, first: _with(keys.get(first), rest, value) if rest else value}


def _given(expected: Expected, key: str) -> Any:
    extra = expected.model_extra or {}
    given = extra.get(key)
    if given is None:
        given = next((extra[name] for name in extra if _KEY_OF.get(name_key(name)) == key), None)
    return None if cells.is_empty(given) else given
