"""The code and the files behind a project's own scorers."""

import ast
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from evaltasks.common.hashing import digest
from evaltasks.project.definitions import FUNCTIONS, Definitions
from evaltasks.project.git import not_ignored
from evaltasks.project.root import relative_name
from evaltasks.project.sources import file_hash, imported_files, imported_module, task_file_of
from evaltasks.record.run import Run
from evaltasks.record.scorer_call import ScorerCall, ScorerCode, portable

PROJECT_SCORER = re.compile(r"project_scorer\(\s*[\"']([\w.]+):")
READS_FILES = re.compile(
    r"\b(open|Path|read\w*|load\w*|\w+_load|from_\w*(file|path)\w*|i?glob|listdir|connect|"
    r"subprocess|import_module|__import__|exec|eval|resource|\w*Settings|\w*Parser)\b"
)
DATA_FILE = re.compile(r".+\.(jsonl?|ya?ml|toml|ini|cfg|conf|txt|[ct]sv|md|j2|jinja2?|prompt|xml)")
LONGEST_NAME = 200


@dataclass(frozen=True)
class ScorerSource:
    code: str
    """Hashes the definitions that the scorer reaches, whatever their comments and layout."""
    modules: frozenset[str]
    named_files: frozenset[str]
    """Those that its code or its arguments name."""
    reads_files: bool
    """It may read files that nothing names."""
    reads_columns: bool

    def as_recorded(self, root: Path, options: object) -> ScorerCode:
        files = {name: file_hash(root / name) for name in self.named_files}
        return ScorerCode(digest([self.code, files, portable(options)], 12), self.reads_columns)


def with_code(run: Run, root: Path) -> Run:
    """The run, knowing the code behind the project's own scorers as it is on disk."""
    if run.code is not None or not (task_file := task_file_of(run, root)):
        return run
    code = {
        name: source.as_recorded(root, [one.options for one in run.scorers if one.name == name])
        for name, source in scorer_sources(root, task_file, run.scorers).items()
    }
    return replace(run, code=code)


def scorer_sources(
    root: Path, task_file: Path, calls: Sequence[ScorerCall]
) -> dict[str, ScorerSource]:
    """By name, for each scorer that the project defines, or whose arguments name a file."""
    modules = _modules_with_scorers(root, task_file)
    found = {}
    for name in dict.fromkeys(call.name for call in calls):
        given = [text for call in calls if call.name == name for text in _texts(call.options)]
        reached = Definitions(root)
        for file in modules:
            for statement in reached.statements_of(file):
                if _defines_scorer(statement, name.rpartition("/")[2]):
                    reached.add(file, statement)
        if reached.found:
            _add_functions_passed(reached, task_file, given)
        elif not any(call.options.get("template") for call in calls if call.name == name):
            continue
        source = _source(root, task_file, reached, given)
        if reached.found or source.named_files:
            found[name] = source
    return found


def declaration_of(root: Path, task_file: Path) -> str:
    """Hashes all the code that the file's tasks reach, but for their systems and rows."""
    reached = Definitions(root)
    for statement in reached.statements_of(task_file):
        decorators = statement.decorator_list if isinstance(statement, FUNCTIONS) else []
        if any("task" in ast.unparse(one) for one in decorators):
            reached.add(task_file, statement)
    return digest(sorted(map(ast.unparse, reached.found)))


def _modules_with_scorers(root: Path, task_file: Path) -> list[Path]:
    files = imported_files(root, [task_file])
    texts = [file.read_text("utf-8", "replace") for file in files if file.suffix == ".py"]
    named = (module for text in texts for module in PROJECT_SCORER.findall(text))
    files |= imported_files(root, [m for n in named if (m := imported_module(task_file, root, n))])
    return sorted(f for f in files if f.suffix == ".py" and b"scorer" in f.read_bytes())


def _defines_scorer(statement: ast.stmt, name: str) -> bool:
    """As `@scorer` on a function of this name, or as `scorer(name=...)`."""
    for node in ast.walk(statement):
        if isinstance(node, FUNCTIONS) and node.name == name:
            if any("scorer" in ast.unparse(one) for one in node.decorator_list):
                return True
        elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith("scorer"):
            names = (one.value for one in node.keywords if one.arg == "name")
            if any(isinstance(one, ast.Constant) and one.value == name for one in names):
                return True
    return False


def _add_functions_passed(reached: Definitions, task_file: Path, given: list[str]) -> None:
    """A log has only the name of a function that a scorer was given."""
    for text in given:
        reached.add_name(task_file, text)
    if "<lambda>" in given:
        for statement in reached.statements_of(task_file):
            for node in ast.walk(statement):
                if isinstance(node, ast.Lambda):
                    reached.add(task_file, ast.Expr(node))


def _source(root: Path, task_file: Path, reached: Definitions, given: list[str]) -> ScorerSource:
    code = sorted(map(ast.unparse, reached.found))
    nodes = [node for statement in reached.found for node in ast.walk(statement)]
    constants = [n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)]
    names = " ".join(getattr(node, "id", "") or getattr(node, "attr", "") for node in nodes)
    folders = {root, task_file.parent, *(file.parent for file in reached.files)}
    named = _files_named([*constants, *given], folders, root)
    return ScorerSource(
        digest(code),
        frozenset(relative_name(file, root) for file in reached.files),
        frozenset(not_ignored(root, named)),
        reads_files=bool(READS_FILES.search(names)),
        reads_columns=any(isinstance(n, ast.Attribute) and "metadata" in n.attr for n in nodes),
    )


def _files_named(texts: Iterable[str], folders: set[Path], root: Path) -> set[str]:
    names = {t for t in texts if t.isprintable() and 0 < len(t.encode()) <= LONGEST_NAME}
    folders = folders | {path for f in folders for name in names if (path := f / name).is_dir()}
    files = (
        (folder / name).resolve()
        for folder in folders
        for name in filter(DATA_FILE.fullmatch, names)
    )
    return {relative_name(f, root) for f in files if f.is_relative_to(root) and f.is_file()}


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
