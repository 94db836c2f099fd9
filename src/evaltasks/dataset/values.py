"""From what a file has in one column to the value of a field."""

from collections.abc import Callable
from typing import Any

from evaltasks.common.files.grid import name_key
from evaltasks.dataset import cells, names, unwrap
from evaltasks.dataset.formats import Cell
from evaltasks.dataset.names import EXPECTED, NAMES, named

FROM_CELL: dict[str, Callable[[str], Any]] = {
    "input": unwrap.input_cell,
    "facts": cells.facts,
    "relevant": cells.relevant,
    "refuse": cells.flag,
    "tool_calls": cells.items,
    "tags": cells.items,
    "critical": cells.flag,
    "vars": cells.literal,
}
_OWN = {name_key(name): field for field in EXPECTED for name in (field, *NAMES[field])}


def is_gap(field: str, value: Any) -> bool:
    return isinstance(value, Cell) and value in cells.GAPS and field != "input"


def plain(value: Any) -> Any:
    return str(value) if isinstance(value, Cell) else value


def value_of(field: str, column: str, value: Any) -> Any:
    if isinstance(value, Cell):
        many = field == "reference" and named([column], names.MANY_REFERENCES)
        parse = cells.literal if many or field[:9] == "expected." else FROM_CELL.get(field, str)
        try:
            value = parse(str(value))
        except ValueError as error:
            raise ValueError(f"{column}: {error}") from None
    if field == "reference" and isinstance(value, dict | list):
        return _answer_texts(value)
    return value


def _answer_texts(given: Any) -> Any:
    """SQuAD gives each answer's text with its place in the passage."""
    if isinstance(given, dict):
        return given["text"] if given.keys() == {"text", "answer_start"} else given
    spans = all(isinstance(one, dict) and one.keys() == {"text", "answer_start"} for one in given)
    return list(dict.fromkeys(str(one["text"]) for one in given)) if spans else given


def expected_parts(value: Any) -> dict[str, Any]:
    """Our own object, or else the reference itself."""
    if isinstance(value, Cell):
        parsed = cells.literal(str(value))
        value = parsed if isinstance(parsed, dict) and named(parsed, EXPECTED) else str(value)
    if not isinstance(value, dict):
        return {"reference": value}
    return {_OWN.get(name_key(str(key)), str(key)): part for key, part in value.items()}


def put(row: dict[str, Any], field: str, value: Any) -> None:
    key = field.removeprefix("expected.")
    within = row.setdefault("expected", {}) if key != field or field in EXPECTED else row
    if value is not None:
        if key in within:
            raise ValueError(f'{key}: given twice; to leave a column out: fields={{"{key}": None}}')
        within[key] = value
