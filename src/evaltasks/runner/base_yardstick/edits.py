"""Whether a change may have edited the yardstick. This only saves work: in doubt, it has."""

import ast
from contextlib import suppress
from pathlib import Path

from evaltasks.baselines.base import Base
from evaltasks.gate.yardstick_diff import difference, reads_columns
from evaltasks.project.checkout import may_matter
from evaltasks.project.git import changed_since, untracked
from evaltasks.project.root import POLICY_FILE, relative_name
from evaltasks.project.scorer_sources import ScorerSource, declaration_of, scorer_sources
from evaltasks.project.sources import files_of, imported_files
from evaltasks.record.run import Run


def needs_the_base(run: Run, baseline: Run, sliced: bool = False) -> bool:
    """Whether rows or scorers differ in a way that the run's own scores cannot make up for."""
    edit = difference(baseline, run)
    # Another version of one of our scorers is no matter for the base, whose library is ours.
    if any(run.metrics[n].definition != baseline.metrics[n].definition for n in edit.redefined):
        return True
    if edit.recoded or run.holdout:
        return bool(edit.recoded)
    if sliced and any(was.columns_hash != now.columns_hash for was, now in edit.same):
        return _other_set(run, baseline) or baseline.code is not None
    unseen = run.dataset.tier == "smoke" or (baseline.code is None and reads_columns(run))
    return bool(edit.edited or edit.removed or (unseen and _other_set(run, baseline)))


def touches_the_task(root: Path, commit: str, baseline: Run, task_file: Path) -> bool:
    """Whether the change may edit the rows or the scorers, as far as shows before a run."""
    changed = {*changed_since(root, commit), *untracked(root)}
    if not baseline.dataset.path:  # nothing says where its rows come from
        return POLICY_FILE in changed or any(map(may_matter, changed))
    own = {relative_name(file, root) for file in imported_files(root, [task_file])}
    return not changed.isdisjoint({*own, baseline.dataset.path, POLICY_FILE})


def edited_scorers(base: Base, commit: str, run: Run, task_file: Path) -> set[str]:
    """The project's scorers and metrics that may not be that commit's, or read a changed file."""
    root = base.root
    sources = scorer_sources(root, task_file, run.scorers)
    own_metrics = {name for name, info in run.metrics.items() if info.kind in ("rate", "figure")}
    if not (sources or own_metrics):
        return set()
    changed = set(filter(may_matter, changed_since(root, commit) + untracked(root)))
    if _may_set_them_up_otherwise(base, commit, run, task_file, changed):
        return sources.keys() | own_metrics
    data = {name for name in changed if not name.endswith(".py")} - {run.dataset.path}
    if data and run.system.sources:
        data -= files_of(run.system.sources, root)
    edited = {name for name, one in sources.items() if _reads_any(one, changed, data)}
    if touched := {name for name, one in sources.items() if one.modules & changed} - edited:
        checkout = base.checkout(commit)
        theirs = scorer_sources(checkout, checkout / relative_name(task_file, root), run.scorers)
        edited |= {n for n in touched if n not in theirs or theirs[n].code != sources[n].code}
    return edited


def _may_set_them_up_otherwise(
    base: Base, commit: str, run: Run, task_file: Path, changed: set[str]
) -> bool:
    """A scorer may read what the task's arguments, or any module that it imports, left behind."""
    root, own_name = base.root, relative_name(task_file, base.root)
    if base.policy and base.policy.entry(run.task).args != base.own_policy.entry(run.task).args:
        return True
    loaded = changed & {relative_name(file, root) for file in imported_files(root, [task_file])}
    if not loaded:
        return False
    checkout = base.checkout(commit)
    of_the_system = files_of(run.system.sources, root) if run.system.sources else set()
    others = loaded - of_the_system - {own_name}
    if not (checkout / own_name).is_file() or any(
        _code_of(root / name) != _code_of(checkout / name) for name in others
    ):
        return True
    return declaration_of(checkout, checkout / own_name) != declaration_of(root, task_file)


def _code_of(file: Path) -> str | None:
    """Without its comments and layout."""
    with suppress(OSError, SyntaxError, ValueError):
        return ast.dump(ast.parse(file.read_bytes()))
    return None


def _reads_any(source: ScorerSource, changed: set[str], data: set[str]) -> bool:
    return bool(source.named_files & changed or (source.reads_files and data))


def _other_set(run: Run, baseline: Run) -> bool:
    return bool(run.dataset.path) and run.dataset.hash != baseline.dataset.hash
