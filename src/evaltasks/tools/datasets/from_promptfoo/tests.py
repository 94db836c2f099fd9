"""Every test that promptfoo would run: with its defaults, scenarios and lists of values."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from evaltasks.common.errors import UserError
from evaltasks.common.files.jsonl import read_jsonl
from evaltasks.common.files.table import TABLE_SUFFIXES
from evaltasks.common.validation import listed
from evaltasks.dataset.formats import Record
from evaltasks.dataset.load import MAX_ROWS
from evaltasks.scorers.promptfoo.javascript import as_json
from evaltasks.tools.datasets.from_promptfoo.files import (
    DOCUMENTS,
    FILE,
    Folder,
    NotCarried,
    is_file,
    is_script,
)
from evaltasks.tools.datasets.from_promptfoo.table import tests_in_table
from evaltasks.tools.datasets.from_promptfoo.template import MARK, VARIABLE, filled
from evaltasks.tools.datasets.left_out import WHOLE, LeftOut

MAX_COMBINATIONS = 10_000
MERGED = ("vars", "options", "metadata")
READ = (*MERGED, "assert", "description", "threshold", "providerOutput")
READ_OPTIONS = ("prefix", "suffix", "disableDefaultAsserts", "disableVarExpansion", "provider")
REWRITES = ("transform", "postprocess")
"""Options whose script changes the answer before any assertion sees it."""


@dataclass(frozen=True)
class Test:
    place: str
    variables: dict[str, Any]
    given: dict[str, Any]
    """All its keys, with the defaults."""

    @property
    def options(self) -> dict[str, Any]:
        options: dict[str, Any] = self.given["options"]
        return options


class Tests:
    def __init__(self, config: dict[str, Any], folder: Folder, left: LeftOut) -> None:
        self._config, self._folder, self._left = config, folder, left
        self._texts: dict[str, str] = {}
        defaults = (test for _, test in self._listed(config.get("defaultTest"), folder))
        self.default = next(defaults, _checked({}, folder, ""))

    def __iter__(self) -> Iterator[Test]:
        made = 0
        for place, own in self._written():
            test = _merged(self.default, own)
            if test["options"].get("disableDefaultAsserts"):
                test["assert"] = own["assert"]
            self._note_the_rest(test, place)
            for variables in self._combinations(test, place):
                if (made := made + 1) > MAX_ROWS:
                    raise UserError(f"more than the limit of {MAX_ROWS:,} rows", self._folder.path)
                try:
                    yield Test(place, self._resolved(variables), test)
                except NotCarried as why:
                    self._left.add(f"{WHOLE} test, since {why}", place)

    def _written(self) -> Iterator[Record]:
        folder = self._folder
        yield from self._listed(self._config.get("tests"), folder)
        for name, scenario in self._listed(self._config.get("scenarios"), folder, "scenario"):
            tests = list(self._listed(scenario.get("tests", [{}]), folder))
            for shared_place, shared in self._listed(scenario.get("config"), folder, "config"):
                for place, test in tests:
                    yield f"{name} {shared_place} {place}", _merged(shared, test)

    def _listed(self, given: Any, folder: Folder, noun: str = "test") -> Iterator[Record]:
        for number, test in enumerate(listed(given), 1):
            if isinstance(test, dict) and "path" not in test:
                yield f"{noun} {number}", _checked(test, folder, f"{noun} {number}")
                continue
            for name in folder.matches(str(test["path"] if isinstance(test, dict) else test)):
                if "://" in name or not name.lower().endswith(
                    (*DOCUMENTS, *TABLE_SUFFIXES, "jsonl")
                ):
                    self._left.add(f"the tests from {name}, which is a script or not a local file")
                    continue
                file = folder.file(name)
                for place, one in _tests_in(file, folder, noun):
                    yield f"{name} {place}", _checked(one, folder.of(file), f"{name} {place}")

    def _note_the_rest(self, test: dict[str, Any], place: str) -> None:
        for key in sorted(test.keys() - {*READ}):
            self._left.add(f"a test's {key}", place)
        for key in sorted(test["options"].keys() - {*READ_OPTIONS, *REWRITES}):
            self._left.add(f"a test's options.{key}", place)

    def _combinations(self, test: dict[str, Any], place: str) -> Iterator[dict[str, Any]]:
        """promptfoo runs a test once for each choice among its lists of texts, and its globs."""
        variables = test["vars"]
        if test["options"].get("disableVarExpansion"):
            return iter([variables])
        choices = list(map(self._choices, variables.values()))
        if prod(map(len, choices)) > MAX_COMBINATIONS:
            cause = f"its lists make more than {MAX_COMBINATIONS:,} tests"
            raise UserError(cause, self._folder.path, place)
        return (dict(zip(variables, choice, strict=True)) for choice in product(*choices))

    def _choices(self, value: Any) -> list[Any]:
        if is_file(value):
            return [FILE + name for name in self._folder.matches(value)]
        return value if isinstance(value, list) and value and isinstance(value[0], str) else [value]

    def _resolved(self, variables: dict[str, Any]) -> dict[str, Any]:
        """A text may come from a file, and may name other variables."""
        found = {name: self._value(value) for name, value in variables.items()}
        for _ in range(2):  # one that is named may name a third
            for name, value in found.items():
                if isinstance(value, str) and MARK.search(value):
                    found[name] = _with_others(value, name, found)
        return found

    def _value(self, value: Any) -> Any:
        if isinstance(value, str) and value.startswith("package:") and is_script(value):
            raise NotCarried(f"{value} is a script")
        if value is None:
            return ""
        if not is_file(value):
            return value.removesuffix("\n") if isinstance(value, str) else value
        if value not in self._texts:
            yaml = value.lower().endswith((".yaml", ".yml"))
            text = as_json(self._folder.content(value)) if yaml else self._folder.text(value)
            self._texts[value] = text
        return self._texts[value]


def _with_others(value: str, name: str, variables: dict[str, Any]) -> str:
    """What is no template, or names a variable that the test lacks, is text."""
    others = {key: one for key, one in variables.items() if key != name}
    try:
        if all(found[1] in others for found in VARIABLE.finditer(value)):
            return filled(value, others)
    except NotCarried:
        return value
    return VARIABLE.sub(lambda one: filled(one[0], others) if one[1] in others else one[0], value)


def _tests_in(path: Path, folder: Folder, noun: str) -> Iterator[Record]:
    if path.suffix.lower() in TABLE_SUFFIXES:
        yield from tests_in_table(path)
        return
    if path.suffix.lower() == ".jsonl":
        tests: list[Any] = list(read_jsonl(path))
    else:
        tests = [(f"{noun} {n}", one) for n, one in enumerate(listed(folder.document(path)), 1)]
    for place, test in tests:
        if not isinstance(test, dict):
            raise UserError("should be keys with values", path, place)
        is_a_test = noun == "scenario" or not test.keys().isdisjoint(READ)
        yield place, test if is_a_test else {"vars": test}


def _checked(given: dict[str, Any], folder: Folder, place: str) -> dict[str, Any]:
    """With each key that is merged, and the files that those keys name read."""
    test = dict(given)
    files = test.get("vars")
    if files and all(isinstance(one, str) for one in listed(files)):
        names = (name for pattern in listed(files) for name in folder.matches(pattern))
        parts = [folder.document(folder.file(name)) for name in names]
        if all(isinstance(part, dict) for part in parts):
            test["vars"] = {key: value for part in parts for key, value in part.items()}
    for key in MERGED:
        if not isinstance(test.setdefault(key, {}) or {}, dict):
            raise UserError(f"{key}: should be keys with values", folder.top, place)
        test[key] = {str(name): value for name, value in (test[key] or {}).items()}
    test["assert"] = [
        assertion
        for one in listed(test.get("assert"))
        for assertion in listed(folder.content(one) if is_file(one) and not is_script(one) else one)
    ]
    return test


def _merged(first: dict[str, Any], second: dict[str, Any]) -> dict[str, Any]:
    merged = first | second | {key: first[key] | second[key] for key in MERGED}
    return merged | {"assert": first["assert"] + second["assert"]}
