"""From the columns that a file has to the fields of a row."""

import json
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from evaltasks.common.wording import did_you_mean, some
from evaltasks.dataset import cells, expected, names, unwrap, values
from evaltasks.dataset.formats import Cell
from evaltasks.dataset.names import EXPECTED, INPUTS, NAMES, named

Fields = Mapping[str, str | None]
"""Our field, and the column that it comes from. None takes it from no column."""

ONLY_BY_NAME = ("vars", "turns", "goal")
"""Fields that `fields` can name. Under their own names they are read from the metadata."""


def with_variables(fields: Fields | None, columns: Iterable[str] | str | None) -> Fields:
    """`fields`, with a variable for each of these columns."""
    columns = [columns] if isinstance(columns, str) else columns or ()
    return {**(fields or {}), **{f"vars.{name.rpartition('.')[2]}": name for name in columns}}


def known_names(fields: Fields) -> list[str]:
    usual = [name for field, others in NAMES.items() for name in (field, *others)]
    return ["input", "question", *filter(None, fields.values()), *usual, "expected", "answer"]


def is_read(column: str) -> bool:
    """Whether a column that a row keeps as metadata is one that systems or scorers of ours read."""
    return bool(named([column], ONLY_BY_NAME) or expected.expected_in({column: None}))


class Columns:
    """Shapes the records of one file. Faults are ValueErrors, for the caller to place."""

    def __init__(self, columns: Collection[str], fields: Fields):
        _check_fields(columns, fields)
        self.variables = {
            field.removeprefix("vars."): name
            for field, name in fields.items()
            if name and field.startswith("vars.")
        }
        self.fields = {_field(key): name for key, name in fields.items() if key[:5] != "vars."}
        free = set(columns) - set(named(columns, self.variables.values()))
        self._fallbacks = {
            "input": () if named(free, INPUTS) else names.OTHER_INPUTS,
            "reference": names.other_references(columns),
        }
        self._has_input = bool(fields.get("input", named(free, [*INPUTS, *names.OTHER_INPUTS])))
        # In a trace, `tool_calls` are the calls that were made.
        answered = named(columns, ["answer"]) and not named(columns, names.REFERENCES)
        if answered and names.records_a_run(columns) and not named(columns, NAMES["tool_calls"]):
            self.fields.setdefault("tool_calls", None)
        self._plans: dict[tuple[str, ...], dict[str, str]] = {}

    def shape(self, record: dict[str, Any]) -> dict[str, Any]:
        record = self._with_nested(record)
        plan, row = self.plan(tuple(record)), dict[str, Any]()
        for column, value in record.items():
            field = plan.get(column)
            if value is None or value != value or (field and values.is_gap(field, value)):
                continue  # pandas has NaN for an empty cell
            if field is None:
                row[f"source_{column}" if column in NAMES else column] = values.plain(value)
            elif field == "expected":
                for key, part in values.expected_parts(value).items():
                    values.put(row, f"expected.{key}", part)
            else:
                values.put(row, field, values.value_of(field, column, value))
        if not isinstance(row.get("input"), str):
            self._shape_input(row, plan)
        if self.variables:
            row["vars"] = cells.variables(row) | self._variables(record, plan)
        if not self._has_input and cells.variables(row):
            row.setdefault("input", "")
        return row

    def plan(self, columns: tuple[str, ...]) -> dict[str, str]:
        """The field of each column. The columns left over are metadata."""
        if columns in self._plans:
            return self._plans[columns]
        plan = {
            column: field
            for field, name in self.fields.items()
            for column in named(columns, [name] if name else [])
        }
        variables = named(columns, self.variables.values())
        for field in (field for field in NAMES if field not in self.fields):
            taken = [*plan, *variables] if field == "input" else plan
            free = [column for column in columns if column not in taken]
            plan |= dict.fromkeys(self._usual(free, field), field)
        for column in columns:
            if column not in plan and column.partition(".")[0].strip().lower() == "expected":
                plan[column] = "expected" + column.strip()[len("expected") :]
        return self._plans.setdefault(columns, plan)

    def _usual(self, columns: list[str], field: str) -> list[str]:
        own = [field, f"expected.{field}"] if field in EXPECTED else [field]
        found = [column for column in columns if column == field]
        for others in (own, NAMES[field], self._fallbacks.get(field, ())):
            found = found or named(columns, others)
        if len(found) > 1:
            choice = json.dumps({field: found[0]}, ensure_ascii=False)
            raise ValueError(f"{some(found)} could each be the {field}; choose: fields={choice}")
        return found

    def _with_nested(self, record: dict[str, Any]) -> dict[str, Any]:
        """`answers.text` in `fields` reaches into a record, and into JSON in a cell."""
        for name in (*self.fields.values(), *self.variables.values()):
            if name and "." in name and name not in record:
                value: Any = record
                for key in name.split("."):
                    value = cells.literal(str(value)) if isinstance(value, Cell) else value
                    value = value.get(key) if isinstance(value, dict) else None
                record = {**record, name: value}
        return record

    def _shape_input(self, row: dict[str, Any], plan: dict[str, str]) -> None:
        columns = [column for column, field in plan.items() if field == "input"]
        wrapped = isinstance(row.get("input"), dict)
        if wrapped:
            unwrap.unwrap_input(row)
            unwrap.unwrap_reference(row)
        if isinstance(row.get("input"), list) and row["input"]:
            # Under these names, a chat may end with the start of an answer, to be finished.
            question = named(columns, (name for name in INPUTS if name != "messages"))
            unwrap.take_last_turn(row, text_too=wrapped or not question)

    def _variables(self, record: dict[str, Any], plan: dict[str, str]) -> dict[str, Any]:
        """An empty cell gives empty text, so that every row has every variable."""
        found = {}
        for variable, name in self.variables.items():
            column = name if name in record else next(iter(named(record, [name])), name)
            field = plan.get(column) or plan.get(column.partition(".")[0], "")
            if field in EXPECTED or field.startswith("expected"):
                raise ValueError(f"vars: {name} is what the row expects, which no system may see")
            value = record.get(column)
            empty = value is None or value != value or values.is_gap("vars", value)
            found[variable] = "" if empty else values.plain(value)
        return found


def _check_fields(columns: Collection[str], fields: Fields) -> None:
    known = [*NAMES, *ONLY_BY_NAME, *expected.COLUMNS]
    for field, name in fields.items():
        if field not in known and not field.startswith(("expected.", "vars.")):
            raise ValueError(f"fields: there is no field {field}{did_you_mean(field, known)}")
        if name and not named(columns, [name, name.partition(".")[0]]):
            option = "vars" if field.startswith("vars.") else "fields"
            raise ValueError(f"{option}: there is no column {name}; it has {some(columns, 12)}")


def _field(given: str) -> str:
    key = given.removeprefix("expected.")
    return key if key in NAMES or given in ONLY_BY_NAME else f"expected.{key}"
