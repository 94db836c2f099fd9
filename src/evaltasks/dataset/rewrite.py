"""From rows back to the records of a file, in the columns that the file has."""

import json
from typing import Any

from evaltasks.dataset import cells, names
from evaltasks.dataset.columns import Columns, Fields
from evaltasks.dataset.names import EXPECTED, NAMES, named
from evaltasks.dataset.row import Row

SEPARATORS = {"facts": "; ", "tags": ", ", "relevant": ", "}
"""A cell's list is written as a person would type it, where that reads back the same."""


class Layout:
    """Where one file keeps each field of a row."""

    def __init__(self, records: list[dict[str, Any]], fields: Fields, table: bool):
        columns = list(dict.fromkeys(key for record in records for key in record))
        shaper = Columns(columns, fields)
        self.table, self.variables = table, shaper.variables
        self.columns = {field: name for field, name in shaper.fields.items() if name}
        for keys in dict.fromkeys(map(tuple, records)):
            self.columns |= {field: column for column, field in shaper.plan(keys).items()}
        whole = [record.get(self.columns.get("expected", "")) for record in records]
        as_object = any(isinstance(_parsed(value), dict) for value in whole)
        flat = any(field in EXPECTED or "." in field for field in self.columns)
        self.nested = as_object or not (table or flat or "expected" in self.columns)
        if "expected" in self.columns and not as_object:
            self.columns.setdefault("reference", self.columns["expected"])
        self.has_input = "input" in self.columns or not records
        if "input" not in self.columns and not self.variables:
            self.columns["input"] = "input"

    def record(self, row: Row) -> dict[str, Any]:
        line, variables = row.plain(), row.variables
        record: dict[str, Any] = {}
        expected = line.pop("expected", {})
        if variables:
            line["vars"] = {
                name: variables[name] for name in variables if name not in self.variables
            }
        if not row.input and self.has_input and self.table:  # an empty cell is a missing input
            line["input"] = {"vars": line.pop("vars")}
        for field, value in line.items():
            if value not in ("", {}) or (field == "input" and self.has_input):
                record[self.columns.get(field, field)] = self._written(field, value)
        for key, value in expected.items():
            field = key if key in EXPECTED else f"expected.{key}"
            if self.nested and field not in self.columns:
                record.setdefault(self.columns.get("expected", "expected"), {})[key] = value
            else:
                record[self.columns.get(field, field)] = self._written(field, value)
        return record | {self.variables[key]: variables.get(key) for key in self.variables}

    def edited(self, record: dict[str, Any], was: Row, now: Row) -> dict[str, Any]:
        """`record`, in which only the columns that differ between the two rows are new."""
        before, after = self.record(was), self.record(now)
        changed = (key for key in before | after if before.get(key) != after.get(key))
        return record | {key: after.get(key) for key in changed}

    def _written(self, field: str, value: Any) -> Any:
        if field == "reference" and named([self.columns.get(field, "")], names.MANY_REFERENCES):
            return value if isinstance(value, list) else [value]
        if not self.table or field not in SEPARATORS:
            return value
        items = [f"{key}: {value[key]:g}" for key in value] if field == "relevant" else value
        typed = SEPARATORS[field].join(items)
        plain = typed[0] not in "[{" and cells.items(typed, ";" if field == "facts" else ",;|")
        return typed if plain == items and typed not in cells.GAPS else value


def cell_text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False, default=str)


def essence(row: Row) -> dict[str, Any]:
    """What must survive any format. A table has only text, and no space around it."""
    line, expected = row.plain(), row.expected
    found: dict[str, Any] = {key: _words(line.get(key)) for key in NAMES if key not in EXPECTED}
    found |= {key: _words(value) for key, value in line.get("expected", {}).items()}
    found["reference"] = list(map(_words, expected.reference))
    found["vars"] = {key: _words(value) for key, value in row.variables.items() if _words(value)}
    return found


def _words(value: Any) -> list[str]:
    return cell_text(value).split()


def _parsed(value: Any) -> Any:
    found = cells.literal(str(value)) if isinstance(value, str) and value else value
    return None if isinstance(value, str) and not _is_ours(found) else found


def _is_ours(found: Any) -> bool:
    return isinstance(found, dict) and bool(named(found, EXPECTED))
