"""The tests of a promptfoo project: a config, or a file of tests."""

import glob
import json
from collections.abc import Iterator
from itertools import islice, product
from math import prod
from pathlib import Path
from typing import Any

from evaltasks.common.errors import UserError
from evaltasks.common.files.grid import NoHeader
from evaltasks.common.files.jsonl import read_jsonl
from evaltasks.common.files.table import TABLE_SUFFIXES, read_cells
from evaltasks.common.files.text import MAX_SETTINGS_BYTES, read_text
from evaltasks.common.validation import listed
from evaltasks.dataset.formats import Record, read_document
from evaltasks.dataset.names import NAMES
from evaltasks.tools.datasets.left_out import LeftOut
from evaltasks.tools.datasets.promptfoo_asserts import carry, from_cell

DOCUMENTS = (".yaml", ".yml", ".json")
SPECIAL_COLUMNS = ("__expected", "__description", *(f"__expected{n}" for n in range(1, 10)))
MAX_COMBINATIONS = 10_000
LOOSER = "a match's strictness: facts ignore case and start a word, and a judge reads references"


def is_promptfoo(path: Path) -> bool:
    suffix = path.suffix.lower()
    if suffix in TABLE_SUFFIXES:
        first = [cells for _, cells in islice(_table(path), 1)]
        return any(name.startswith("__") for cells in first for name in cells)
    if suffix not in (*DOCUMENTS, ".jsonl"):
        return False
    try:
        found = read_document(path) if suffix in DOCUMENTS else next(read_jsonl(path), ("", {}))[1]
    except UserError:
        return False  # the reader of golden sets takes it, or names the fault
    if isinstance(found, dict) and not {"prompts", "providers"}.isdisjoint(found):
        return True
    tests = listed(found.get("tests", found) if isinstance(found, dict) else found)
    return any(isinstance(one, dict) and ("vars" in one or "assert" in one) for one in tests)


def promptfoo_records(path: Path, input_name: str | None, left: LeftOut) -> list[Record]:
    found = read_document(path) if path.suffix.lower() in DOCUMENTS else None
    config = found if isinstance(found, dict) and "vars" not in found else {"tests": path.name}
    for key in (key for key in config if key not in ("tests", "defaultTest", "description")):
        left.add(f"the config's {key}")
    folder = path.parent
    default = next((test for _, test in _tests(config.get("defaultTest"), folder, left)), {})
    records = []
    for place, test in _tests(config.get("tests"), folder, left):
        for key in sorted({*default, *test} - {"vars", "assert", "description", "metadata"}):
            left.add(f"a test's {key}", place)
        asserts = [*listed(default.get("assert")), *listed(test.get("assert"))]
        given = [_variables(one.get("vars"), folder, place) for one in (default, test)]
        for variables in _combinations(given[0] | given[1], path, place):
            record = _input(variables, input_name, folder, place, left)
            record["expected"] = _expected(asserts, variables, place, left)
            metadata = test["metadata"] if isinstance(test.get("metadata"), dict) else {}
            records.append((place, {**metadata, "description": test.get("description"), **record}))
    return records


def _table(path: Path) -> Iterator[tuple[str, dict[str, str]]]:
    try:
        yield from read_cells(path, SPECIAL_COLUMNS)
    except NoHeader:  # it has only variables, which may have any names
        yield from read_cells(path, ())


def _tests(given: Any, folder: Path, left: LeftOut) -> Iterator[Record]:
    for number, test in enumerate(listed(given), 1):
        if isinstance(test, dict) and "path" not in test:
            yield f"test {number}", test
            continue
        name = str(test["path"] if isinstance(test, dict) else test).removeprefix("file://")
        if "://" in name or Path(name).suffix.lower() not in (
            *DOCUMENTS,
            *TABLE_SUFFIXES,
            ".jsonl",
        ):
            left.add(f"the tests from {name}, which is a script or not a local file")
            continue
        matches = [name] if (folder / name).exists() else glob.glob(name, root_dir=folder)  # noqa: PTH207
        for file in sorted(matches) or [name]:
            yield from ((f"{file} {at}", one) for at, one in _file_of_tests(folder / file))


def _file_of_tests(path: Path) -> Iterator[Record]:
    if path.suffix.lower() in TABLE_SUFFIXES:
        yield from ((place, _test_in(cells)) for place, cells in _table(path))
        return
    if path.suffix.lower() == ".jsonl":
        tests: list[Any] = list(read_jsonl(path))
    else:
        tests = [(f"test {n}", one) for n, one in enumerate(listed(read_document(path)), 1)]
    for place, test in tests:
        if not isinstance(test, dict):
            raise UserError("should be keys with values", path, place)
        yield place, test if {"vars", "assert", "description"} & test.keys() else {"vars": test}


def _test_in(cells: dict[str, str]) -> dict[str, Any]:
    test: dict[str, Any] = {"vars": {}, "assert": [], "metadata": {}}
    for name, cell in cells.items():
        if not (cell := cell.strip()):
            continue
        if name.startswith("__expected"):
            test["assert"].append(from_cell(cell))
        elif name.startswith("__metadata:"):
            key = name.removeprefix("__metadata:")
            test["metadata"][key.removesuffix("[]")] = cell.split(",") if "[]" in key else cell
        elif name.startswith("__"):
            test[name[2:]] = cell
        else:
            test["vars"][name] = cell
    return test


def _variables(given: Any, folder: Path, place: str) -> dict[str, Any]:
    found = read_document(_within(folder, given, place)) if isinstance(given, str) else given or {}
    if not isinstance(found, dict):
        raise UserError("vars: should be keys with values", folder, place)
    return {str(name): value for name, value in found.items()}


def _within(folder: Path, name: str, place: str) -> Path:
    """A config from elsewhere must not copy a private file into a set that gets committed."""
    if "\0" in name:
        raise UserError(f"{name!r} is not the name of a file", folder, place)
    path = folder / name.removeprefix("file://")
    if not any(path.resolve().is_relative_to(top.resolve()) for top in (folder, Path.cwd())):
        raise UserError(f"{name} is outside this folder and the config's", folder, place)
    return path


def _combinations(variables: dict[str, Any], path: Path, place: str) -> Iterator[dict[str, Any]]:
    """promptfoo runs a test once for each choice among its lists of texts."""
    choices = [
        value if isinstance(value, list) and value and isinstance(value[0], str) else [value]
        for value in variables.values()
    ]
    if prod(map(len, choices)) > MAX_COMBINATIONS:
        raise UserError(f"its lists make more than {MAX_COMBINATIONS:,} tests", path, place)
    return (dict(zip(variables, choice, strict=True)) for choice in product(*choices))


def _input(
    variables: dict[str, Any], chosen: str | None, folder: Path, place: str, left: LeftOut
) -> dict[str, Any]:
    """The variable that is the question, or else all of them, one a line."""
    usual = (name for name in ("input", *NAMES["input"]) if name in variables)
    name = chosen or next(usual, next(iter(variables)) if len(variables) == 1 else None)
    if name is None:
        left.add("which variable is the input, so it holds them all. Or: --field input=NAME", place)
        lines = (f"{key}: {_text(value, folder, place)}" for key, value in variables.items())
        return {"input": "\n".join(lines) or None}
    value = variables.get(name)
    given = value if value is None or isinstance(value, list) else _text(value, folder, place)
    others = {f"vars.{key}": other for key, other in variables.items() if key != name}
    return {"input": given, **others}


def _text(value: Any, folder: Path, place: str) -> str:
    if not isinstance(value, str):
        return json.dumps(value, ensure_ascii=False, default=str)
    if value.startswith("file://"):
        if Path(value).suffix in (".py", ".js", ".cjs", ".mjs", ".ts"):
            raise UserError(
                f"the input comes from the script {value}, which is not run", None, place
            )
        return read_text(_within(folder, value, place), MAX_SETTINGS_BYTES).strip()
    return value


def _expected(
    asserts: list[Any], variables: dict[str, Any], place: str, left: LeftOut
) -> dict[str, Any]:
    expected: dict[str, Any] = {}
    for assertion in (one if isinstance(one, dict) else {"type": one} for one in asserts):
        if not carry(assertion, variables, expected):
            left.add(f"the assertion {assertion.get('type', 'given by $ref')}", place)
        elif "refusal" not in assertion["type"]:
            left.add(LOOSER, place)
    return expected
