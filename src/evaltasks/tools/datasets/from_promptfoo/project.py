"""From a config, or a file of tests, to rows and the files of a task."""

import keyword
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import evaltasks
from evaltasks.common.errors import UserError
from evaltasks.common.files.grid import name_key
from evaltasks.common.files.jsonl import read_jsonl
from evaltasks.common.files.table import TABLE_SUFFIXES
from evaltasks.common.validation import listed
from evaltasks.common.wording import some
from evaltasks.dataset import expected, names
from evaltasks.dataset.columns import ONLY_BY_NAME, known_names
from evaltasks.dataset.formats import Record
from evaltasks.dataset.load import Placed
from evaltasks.dataset.versions import version_of
from evaltasks.project.root import relative_name
from evaltasks.scorers.judges.criteria import MOST_CRITERIA
from evaltasks.scorers.promptfoo.javascript import as_json
from evaltasks.systems.placeholders import BUILT_IN, placeholders
from evaltasks.tools.datasets.from_promptfoo import providers, rows, table
from evaltasks.tools.datasets.from_promptfoo.assertions import Expectation, Tally
from evaltasks.tools.datasets.from_promptfoo.files import (
    DOCUMENTS,
    Folder,
    NotCarried,
    read_document,
)
from evaltasks.tools.datasets.from_promptfoo.prompts import Asked, prompts_of
from evaltasks.tools.datasets.from_promptfoo.task_text import (
    Parts,
    options_needed,
    prompt_text,
    task_text,
)
from evaltasks.tools.datasets.from_promptfoo.tests import REWRITES, Test, Tests
from evaltasks.tools.datasets.left_out import LeftOut

READ = ("tests", "defaultTest", "scenarios", "prompts", "providers", "targets")
OF_NO_EFFECT = ("description", "assertionTemplates", "$schema", "sharing", "outputPath", "tags")
_MEANT = (*known_names({}), *names.OTHER_INPUTS, *ONLY_BY_NAME, *expected.COLUMNS, "truth")
TAKEN = {*map(name_key, _MEANT)} - {"id", "tags", "critical"}
"""Names that mean something in a row, and so cannot be a test's metadata."""
IN_A_TASK_FILE = ("task", "answer", "call_api", "os", "sys", "json", "runpy", "asyncio")


def is_promptfoo(path: Path) -> bool:
    suffix = path.suffix.lower()
    if suffix in TABLE_SUFFIXES:
        first = [cells for _, cells in islice(table.rows_of(path), 1)]
        return any(re.match(r"__(?!index_level)", name) for cells in first for name in cells)
    if suffix not in (*DOCUMENTS, ".jsonl"):
        return False
    try:
        found = read_document(path) if suffix in DOCUMENTS else next(read_jsonl(path), ("", {}))[1]
    except UserError:
        return False  # the reader of golden sets takes it, or names the fault
    if isinstance(found, dict) and not {"prompts", "providers", "defaultTest"}.isdisjoint(found):
        return True
    tests = listed(found.get("tests", found) if isinstance(found, dict) else found)
    return any(isinstance(one, dict) and _is_a_test(one) for one in tests)


def _is_a_test(record: dict[str, Any]) -> bool:
    """A row of a golden set may have `vars` too."""
    ours = names.named(map(str, record), (*names.INPUTS, *names.REFERENCES))
    return "assert" in record or ("vars" in record and not ours)


@dataclass(frozen=True)
class WrittenTask:
    name: str
    files: dict[str, str]
    """By their paths from the project's root, the task's first."""
    options: list[str]


class Promptfoo:
    """One project, as it is read."""

    def __init__(self, path: Path, target: Path, root: Path, chosen: str | None, left: LeftOut):
        """`chosen` is the variable that is the input, if the user has named one."""
        self._name, self._left = _task_name(target), left
        self._dataset = relative_name(target.absolute(), root)
        folder = self._folder = Folder(path.parent, path.parent)
        config = self._config(path)
        found = Tests(config, folder, left)
        self._grader = found.default["options"].get("provider")
        tests = self._tests = list(found)
        if not tests:
            raise UserError(f"it has no tests{(left and f'. Not read: {some(left)}') or ''}", path)
        if chosen and not any(chosen in test.variables for test in tests):
            raise UserError(f"no test has the variable {chosen}; {some(tests[0].variables)}", path)
        self._system = self._system_of(config.get("providers") or config.get("targets"), root)
        self._layout = self._layout_of(prompts_of(config.get("prompts"), folder, left), chosen)
        self.tally = Tally()

    def records(self) -> list[Record]:
        pairs = zip(self._tests, self._layout.rows, strict=True)
        return [(test.place, self._record(test, asked)) for test, asked in pairs]

    def task(self, placed: Sequence[Placed]) -> WrittenTask:
        """For the rows that `records` has become."""
        system, tally, templates = self._system, self.tally, self._layout.templates
        parts = Parts(
            self._name,
            self._dataset,
            system,
            len(templates),
            rules=tally.rules > 0,
            judged=tally.judged > 0,
            judge=self._judge() if tally.judged else None,
            input_variable=any("input" in test.variables for test in self._tests),
        )
        files = {f"tasks/{self._name}.py": task_text(parts)}
        if isinstance(system, providers.Model):
            for number, template in enumerate(templates, 1):
                files[parts.prompt_name(number)] = prompt_text(template, system)
        elif isinstance(system, providers.Saved):
            saved = {test.place: test.given["providerOutput"] for test in self._tests}
            lines = ({"id": row.id, "answer": saved[place]} for place, row in placed)
            files[parts.replies_name] = "".join(f"{as_json(line)}\n" for line in lines)
        return WrittenTask(self._name, files, options_needed(parts))

    def _config(self, path: Path) -> dict[str, Any]:
        found = self._folder.document(path) if path.suffix.lower() in DOCUMENTS else None
        if not isinstance(found, dict) or found.keys().isdisjoint(READ):
            return {"tests": path.name}
        for key in (key for key in found if key not in (*READ, *OF_NO_EFFECT)):
            self._left.add(f"the config's {key}")
        return found

    def _system_of(self, given: Any, root: Path) -> providers.System:
        saved = [test for test in self._tests if test.given.get("providerOutput")]
        if len(saved) == len(self._tests):
            return providers.Saved()
        for test in saved:
            self._left.add("a test's providerOutput: the system is asked", test.place)
        return providers.system_of(given, self._folder, root, self._name, self._left)

    def _layout_of(self, prompts: list[str], chosen: str | None) -> rows.Layout:
        system, tests, left = self._system, self._tests, self._left
        try:
            if isinstance(system, providers.Model):
                return rows.for_a_model(tests, prompts, chosen, left)
            request = system.arguments if isinstance(system, providers.Service) else {}
            return rows.for_a_program(tests, prompts, placeholders(request) - BUILT_IN, left)
        except NotCarried as why:
            left.add(f"the first prompt, since {why}")
            return self._layout_of(prompts[1:], chosen)

    def _judge(self) -> providers.Model | None:
        given = self._grader
        given = given.get("text", given) if isinstance(given, dict) else given
        for name, config in providers.providers_in(given, self._folder):
            try:
                return providers.model_of(name, config, f"{self._name}_judge", self._left)
            except NotCarried:
                self._left.add("the judge's provider, which has no counterpart")
        return None

    def _record(self, test: Test, asked: Asked) -> dict[str, Any]:
        given = test.given
        expectation = Expectation(test.variables, test.place, self._folder, self._left, self.tally)
        rewritten = any(test.options.get(key) for key in REWRITES)
        wanted = expectation.of(given["assert"], given.get("threshold"), rewritten)
        if len(wanted.get("criteria", ())) > MOST_CRITERIA:
            self._left.add(f"a verdict on more than {MOST_CRITERIA} criteria; split it", test.place)
        if test.options.get("provider") != self._grader:
            self._left.add("a test's own judge: the task has one", test.place)
        unseen = test.variables.keys() - rows.visible(test, set()).keys() - asked.variables.keys()
        metadata = given["metadata"] | {name: test.variables[name] for name in sorted(unseen)}
        return {
            "input": asked.input,
            "expected": wanted,
            "vars": asked.variables or None,
            "description": given.get("description"),
            **{f"source_{key}" if _is_taken(key) else key: one for key, one in metadata.items()},
        }


def _is_taken(name: str) -> bool:
    key = name_key(name)
    return key in TAKEN or key.startswith("expected") or bool(names.LIKE_A_REFERENCE.fullmatch(key))


def _task_name(target: Path) -> str:
    """`datasets/support/v1.jsonl` and `support.jsonl` both give `support`."""
    words = version_of(target)[0] or target.absolute().parent.name
    name = re.sub(r"[^a-z0-9]+", "_", words.lower()).strip("_") or "imported"
    taken = keyword.iskeyword(name) or name in (*IN_A_TASK_FILE, *dir(evaltasks))
    return f"{name}_task" if taken else f"task_{name}" if name[0].isdigit() else name
