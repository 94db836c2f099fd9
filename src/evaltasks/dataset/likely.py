"""Which column of a set that has no references may hold them."""

import json
import re
from collections import defaultdict
from typing import Any

from evaltasks.common.files.grid import name_key
from evaltasks.common.wording import one_line
from evaltasks.dataset import expected
from evaltasks.dataset.names import LIKE_A_REFERENCE, SIGNS_OF_A_RUN, named, records_a_run
from evaltasks.dataset.row import Row

ROWS_LOOKED_AT = 200
PROMISING = re.compile(r"answer|truth|gold|expect|ideal|solution|refer|correct|label|output")
SAID_BY_A_SYSTEM = re.compile(r"(source)?answer|response|completion|.*(actual|predict|generated).*")
ABOUT_THE_ROW = re.compile(
    r"source.*|.*(context|document|passage|url|time|date|note|comment)s?|.*(id|edat|edby)"
    r"|name|title|description|model|author|category|topic|type|language|locale|vars|turns|goal"
)


def missing_reference_note(rows: list[Row]) -> str | None:
    """None where a row has a reference, or where no column looks as if it held them."""
    if any(row.expected.reference for row in rows):
        return None
    if not (column := _likely(rows)):
        return _answer_note(rows[0])
    fields = json.dumps({"reference": one_line(column, 80)}, ensure_ascii=False)
    return f"No row has a reference. If the column {one_line(column, 80)} holds it: fields={fields}"


def _answer_note(row: Row) -> str | None:
    columns = row.model_extra or {}
    if not (named(columns, ["answer"]) and records_a_run([*columns, "input"])):
        return None
    return (
        "No row has a reference: the file looks like the record of a run, so answer is taken for "
        'what a system said. If it is the right answer: fields={"reference": "answer"}'
    )


def _likely(rows: list[Row]) -> str | None:
    sample = rows[:ROWS_LOOKED_AT]
    texts = defaultdict(list)
    for row in sample:
        for column, value in (row.model_extra or {}).items():
            if _could_answer(value) and column not in row.variables:
                texts[column].append(str(value))
    keys = {column: name_key(column) for column in texts if len(texts[column]) * 2 >= len(sample)}
    unlikely = {*map(name_key, SIGNS_OF_A_RUN)}
    columns = [
        column
        for column, key in keys.items()
        if not (key in unlikely or SAID_BY_A_SYSTEM.fullmatch(key) or ABOUT_THE_ROW.fullmatch(key))
    ]
    if found := [column for column in columns if LIKE_A_REFERENCE.fullmatch(keys[column])]:
        return found[0]
    if any(row.expected.model_dump(exclude_defaults=True) for row in sample):
        return None
    if found := [column for column in columns if PROMISING.search(keys[column])]:
        return found[0]
    # Answers differ from row to row, as a category does not.
    varied = (one for one in columns if len(set(texts[one])) * 2 > len(texts[one]))
    return next((column for column in varied if not expected.expected_in({column: 0})), None)


def _could_answer(value: Any) -> bool:
    values = value if isinstance(value, list) and value else [value]
    return all(isinstance(one, str | int | float) for one in values)
