"""promptfoo's tests in a table: a column a variable, and `__expected` for each assertion."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from evaltasks.common.errors import UserError
from evaltasks.common.files.grid import NoHeader
from evaltasks.common.files.table import read_cells
from evaltasks.dataset.cells import GAPS
from evaltasks.dataset.formats import Record
from evaltasks.scorers.promptfoo.text import comma_separated
from evaltasks.tools.datasets.from_promptfoo.assertions import TYPES
from evaltasks.tools.datasets.from_promptfoo.files import is_file, is_script

SPECIAL_COLUMNS = (
    *("__expected", "__description", "__prefix", "__suffix", "__metric", "__threshold"),
    *("__providerOutput", *(f"__expected{number}" for number in range(1, 10))),
)
SHORT_NAMES = {"grade": "llm-rubric", "fn": "javascript", "eval": "javascript"}
_LONGEST_FIRST = "|".join(sorted((*TYPES, *SHORT_NAMES), key=len, reverse=True))
SHORTHAND = re.compile(rf"(not-)?({_LONGEST_FIRST})(?:\((\d+(?:\.\d+)?)\))?(?::(.*))?", re.DOTALL)
THRESHOLD_OF = re.compile(r"__config:__expected(\d*):threshold")
NUMBER = re.compile(r"[+-]?(\d{1,15}(\.\d*)?|\.\d+|0,\d+)([eE][+-]?\d{1,2})?")
DEFAULT_THRESHOLD = 0.75
"""What promptfoo gives these in a table, whatever their default is in a config."""
WITH_THRESHOLD = ("cost", "latency", "levenshtein", "rouge-n", "rouge-l", "rouge-s")


def rows_of(path: Path) -> Iterator[tuple[str, dict[str, str]]]:
    try:
        yield from read_cells(path, SPECIAL_COLUMNS)
    except NoHeader:  # it has only variables, which may have any names
        yield from read_cells(path, ())


def tests_in_table(path: Path) -> Iterator[Record]:
    for place, cells in rows_of(path):
        try:
            yield place, _test(cells)
        except ValueError as error:
            raise UserError(str(error), path, place) from None


def from_cell(cell: str) -> dict[str, Any]:
    """`type(threshold):value`. A cell that starts with no type is the expected answer itself."""
    if is_file(cell) and is_script(cell):
        return {"type": "python" if ".py" in cell else "javascript", "value": cell}
    found = SHORTHAND.fullmatch(cell)
    if not found or (found[2] in SHORT_NAMES and found[4] is None):
        return {"type": "equals", "value": cell}
    inverse, kind, threshold, value = found.groups("")
    assertion: dict[str, Any] = {"type": inverse + SHORT_NAMES.get(kind, kind)}
    if value := value.strip():
        assertion["value"] = comma_separated(value) if kind[-4:] in ("-all", "-any") else value
    if threshold or kind in WITH_THRESHOLD:
        assertion["threshold"] = float(threshold or DEFAULT_THRESHOLD)
    return assertion


def _test(cells: dict[str, str]) -> dict[str, Any]:
    test: dict[str, Any] = {"vars": {}, "assert": [], "metadata": {}, "options": {}}
    thresholds = {}
    for name, cell in cells.items():
        text = cell.strip()
        if not name.startswith("__"):
            test["vars"][name] = cell
        elif not text or text in GAPS:
            continue
        elif name.startswith("__expected"):
            test["assert"].append(from_cell(text))
        elif name.startswith("__metadata:"):
            key = name.removeprefix("__metadata:")
            test["metadata"][key.removesuffix("[]")] = _items(text) if key[-2:] == "[]" else text
        elif name in ("__prefix", "__suffix"):
            test["options"][name[2:]] = cell
        elif found := THRESHOLD_OF.fullmatch(name):
            thresholds[int(found[1] or 1)] = _number(name, text)
        else:
            test[name[2:]] = _number(name, text) if name == "__threshold" else text
    metric = test.pop("metric", None)
    for number, assertion in enumerate(test["assert"], 1):
        assertion |= {"metric": metric} if metric else {}
        assertion |= {"threshold": thresholds[number]} if number in thresholds else {}
    return test


def _items(text: str) -> list[str]:
    return [one.strip().replace("\\,", ",") for one in re.split(r"(?<!\\),", text)]


def _number(column: str, text: str) -> float:
    if not NUMBER.fullmatch(text):
        raise ValueError(f"{column}: should be a number, such as 0.5")
    return float(text.replace(",", "."))
