"""From the names that a file uses to the fields of a row."""

import json
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

from evaltasks.common.files.grid import name_key
from evaltasks.common.wording import did_you_mean, some
from evaltasks.dataset import cells, expected
from evaltasks.dataset.formats import Cell

Fields = Mapping[str, str | None]
"""Our field, and the column that it comes from. None takes it from no column."""

MANY_REFERENCES = ("references", "answers", "ground_truths", "golden_answers")
NAMES = {
    "id": ("_id", "qid", "query_id", "question_id", "test_id", "case_id", "sample_id"),
    "input": ("question", "query", "user_input", "prompt", "messages"),
    "reference": (
        *("ground_truth", "expected_output", "expected_answer", "expected_response", "ideal"),
        *("reference_answer", "gold_answer", "golden_answer", "correct_answer", "target"),
        *MANY_REFERENCES,
    ),
    "facts": ("key_facts", "expected_facts", "must_contain"),
    "relevant": ("relevant_ids", "relevant_docs", "relevant_doc_ids", "reference_context_ids"),
    "refuse": ("should_refuse",),
    "tool_calls": ("expected_tools", "expected_tool_calls", "reference_tool_calls"),
    "tags": ("tag",),
    "group": (),
    "critical": (),
    "split": (),
}
EXPECTED = ("reference", "facts", "relevant", "refuse", "tool_calls")
ONLY_BY_NAME = ("vars", "turns", "goal")
"""Fields that `fields` can name. Under their own names they are read from the metadata."""
FROM_CELL: dict[str, Callable[[str], Any]] = {
    "input": cells.chat,
    "facts": cells.facts,
    "relevant": cells.relevant,
    "refuse": cells.flag,
    "tool_calls": cells.items,
    "tags": cells.items,
    "critical": cells.flag,
    "vars": cells.literal,
}
# Beside any of these, `answer` is what some system said, and not what it should have said.
NOT_BESIDE_ANSWER = ("expected", "contexts", "retrieved_contexts", "reference", *NAMES["reference"])


def with_variables(fields: Fields | None, names: Iterable[str] | str | None) -> Fields:
    """`fields`, with a variable for each of these columns."""
    names = [names] if isinstance(names, str) else names or ()
    return {**(fields or {}), **{f"vars.{name.rpartition('.')[2]}": name for name in names}}


def known_names(fields: Fields) -> list[str]:
    usual = [name for field, names in NAMES.items() for name in (field, *names)]
    return ["input", "question", *filter(None, fields.values()), *usual, "expected", "answer"]


class Columns:
    """Shapes the records of one file. Faults are ValueErrors, for the caller to place."""

    def __init__(self, columns: Collection[str], fields: Fields):
        known = [*NAMES, *ONLY_BY_NAME, *expected.COLUMNS]
        self.fields: dict[str, str | None] = {}
        self.variables: dict[str, str] = {}
        for field, name in fields.items():
            option = "vars" if field.startswith("vars.") else "fields"
            if field not in known and not field.startswith(("expected.", "vars.")):
                raise ValueError(f"fields: there is no field {field}{did_you_mean(field, known)}")
            if name and not _named(columns, [name, name.partition(".")[0]]):
                raise ValueError(f"{option}: there is no column {name}; it has {some(columns, 12)}")
            if option == "vars" and name:
                self.variables[field.removeprefix("vars.")] = name
            elif field in ONLY_BY_NAME or field in NAMES:
                self.fields[field] = name
            else:
                key = field.removeprefix("expected.")
                self.fields[key if key in NAMES else f"expected.{key}"] = name
        usual = _named(columns, ["input", *NAMES["input"]])
        free = set(usual) - set(_named(columns, self.variables.values()))
        self.has_input = bool(fields.get("input", free))
        self.answer_is_reference = not _named(columns, NOT_BESIDE_ANSWER)
        self._plans: dict[tuple[str, ...], dict[str, str]] = {}

    def shape(self, record: dict[str, Any]) -> dict[str, Any]:
        record = self._with_nested(record)
        if (keys := tuple(record)) not in self._plans:
            self._plans[keys] = self._plan(keys)
        plan, row = self._plans[keys], dict[str, Any]()
        for column, value in record.items():
            if value is None or value != value:  # pandas writes an empty cell as NaN
                continue
            field = plan.get(column)
            if field is None:
                row[f"source_{column}" if column in NAMES else column] = _plain(value)
            elif field == "expected":
                for key, part in _expected(value).items():
                    _put(row, f"expected.{key}", part)
            else:
                _put(row, field, _value(field, column, value))
        self._finish(row, record, plan)
        return row

    def _finish(self, row: dict[str, Any], record: dict[str, Any], plan: dict[str, str]) -> None:
        if isinstance(row.get("input"), dict):
            _object_as_input(row)
        if self.variables:
            row["vars"] = cells.variables(row) | self._variables(record, plan)
        if not self.has_input and cells.variables(row):
            row.setdefault("input", "")
        if "messages" in plan:
            _last_turn_is_the_reference(row)

    def _variables(self, record: dict[str, Any], plan: dict[str, str]) -> dict[str, Any]:
        """An empty cell gives empty text, so that every row has every variable."""
        found = {}
        for variable, name in self.variables.items():
            column = name if name in record else next(iter(_named(record, [name])), name)
            field = plan.get(column) or plan.get(column.partition(".")[0], "")
            if field in EXPECTED or field.startswith("expected"):
                raise ValueError(f"vars: {name} is what the row expects, which no system may see")
            value = record.get(column)
            found[variable] = "" if value is None or value != value else _plain(value)
        return found

    def _with_nested(self, record: dict[str, Any]) -> dict[str, Any]:
        """`answers.text` in `fields` reaches into a record."""
        for name in (*self.fields.values(), *self.variables.values()):
            if name and "." in name and name not in record:
                value: Any = record
                for key in name.split("."):
                    value = value.get(key) if isinstance(value, dict) else None
                record = {**record, name: value}
        return record

    def _plan(self, columns: tuple[str, ...]) -> dict[str, str]:
        """The field of each column. The columns left over are metadata."""
        plan = {
            column: field
            for field, name in self.fields.items()
            for column in _named(columns, [name] if name else [])
        }
        variables = _named(columns, self.variables.values())
        for field, names in NAMES.items():
            if field not in self.fields:
                taken = [*plan, *variables] if field == "input" else plan
                free = [column for column in columns if column not in taken]
                plan |= dict.fromkeys(self._usual(free, field, names), field)
        for column in columns:
            if column not in plan and column.partition(".")[0].strip().lower() == "expected":
                plan[column] = "expected" + column.strip()[len("expected") :]
        return plan

    def _usual(self, columns: list[str], field: str, names: Iterable[str]) -> list[str]:
        own = [field, f"expected.{field}"] if field in EXPECTED else [field]
        found = [column for column in columns if column == field]
        found = found or _named(columns, own) or _named(columns, names)
        if not found and field == "reference" and self.answer_is_reference:
            found = _named(columns, ["answer"])
        if len(found) > 1:
            choice = json.dumps({field: found[0]}, ensure_ascii=False)
            raise ValueError(f"{some(found)} could each be the {field}; choose: fields={choice}")
        return found


def _named(columns: Iterable[str], names: Iterable[str]) -> list[str]:
    keys = set(map(name_key, names))
    return [column for column in columns if name_key(column) in keys]


def _plain(value: Any) -> Any:
    return str(value) if isinstance(value, Cell) else value


def _value(field: str, column: str, value: Any) -> Any:
    if not isinstance(value, Cell):
        return value
    many = field == "reference" and _named([column], MANY_REFERENCES)
    parse = cells.literal if many or field.startswith("expected.") else FROM_CELL.get(field, str)
    try:
        return parse(str(value))
    except ValueError as error:
        raise ValueError(f"{column}: {error}") from None


def _expected(value: Any) -> dict[str, Any]:
    """Our own object, or else the reference itself."""
    if isinstance(value, Cell):
        parsed = cells.literal(str(value))
        value = parsed if isinstance(parsed, dict) and _named(parsed, EXPECTED) else str(value)
    if not isinstance(value, dict):
        return {"reference": value}
    return {_OWN.get(name_key(str(key)), str(key)): part for key, part in value.items()}


_OWN = {name_key(name): field for field in EXPECTED for name in (field, *NAMES[field])}


def _put(row: dict[str, Any], field: str, value: Any) -> None:
    key = field.removeprefix("expected.")
    within = row.setdefault("expected", {}) if key != field or field in EXPECTED else row
    if value is not None:
        if key in within:
            raise ValueError(f'{key}: given twice; to leave a column out: fields={{"{key}": None}}')
        within[key] = value


def _object_as_input(row: dict[str, Any]) -> None:
    """An object is variables alone, unless all it holds is the question."""
    given = row["input"]
    if len(given) == 1 and _named(map(str, given), ["input", *NAMES["input"]]):
        (row["input"],) = given.values()
    else:
        row["input"], row["vars"] = "", cells.variables(row) | given


def _last_turn_is_the_reference(row: dict[str, Any]) -> None:
    """As in a fine-tuning file. Left in the input, it would show the system its answer."""
    turns = row.get("input")
    last = turns[-1] if isinstance(turns, list) and len(turns) > 1 else None
    if isinstance(last, dict) and last.get("role") == "assistant":
        row["input"] = row["input"][:-1]
        row.setdefault("expected", {}).setdefault("reference", last.get("content"))
