"""Reading a project's histories."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path

from evaltasks.baselines.file import baseline_files
from evaltasks.baselines.history import history_path, read_history
from evaltasks.baselines.project import Project
from evaltasks.common.errors import UserError
from evaltasks.common.wording import did_you_mean
from evaltasks.project.git import git_or_none
from evaltasks.record.metric import scale_of
from evaltasks.tools.history.trend import Merge, Trend, merges_of

COMMIT = re.compile("[0-9a-f]{7,64}")
MOST_SUBJECTS = 500
"""They are asked for on one command line."""


def trends_of(project: Project, tasks: Collection[str] = ()) -> list[Trend]:
    """A holdout's baselines make a trend of their own, after their task's."""
    files = baseline_files(history_path(project.baselines, "any").parent)
    trends = [trend for file in files if (trend := _trend(project, file))]
    if not trends:
        how = "It gets a line from each: evaltasks baseline"
        raise UserError(" ".join([f"there is no history yet. {how}.", *project.notes]))
    known = {trend.task: trend.task.removesuffix(".release") for trend in trends}
    for name in tasks:
        if name not in known.keys() | known.values():
            raise UserError(f"{name} has no history{did_you_mean(name, known)}")
    return [one for one in trends if not tasks or {one.task, known[one.task]} & set(tasks)]


def _trend(project: Project, file: Path) -> Trend | None:
    if not (entries := read_history(file)):
        return None
    if not (baseline := project.baseline(file.stem)):  # the task has been removed
        trend = Trend(file.stem, merges_of(entries))
    else:
        rules = project.policy.entry(baseline.task).metrics
        better = {
            name: scale_of(one, rules.get(name)).better for name, one in baseline.metrics.items()
        }
        anchored_at = baseline.anchor.created if baseline.anchor else None
        trend = Trend(baseline.baseline_name, merges_of(entries, anchored_at), better)
    _add_subjects(trend.merges[-MOST_SUBJECTS:], project.root)
    return trend


def _add_subjects(merges: Sequence[Merge], root: Path) -> None:
    commits = {one.entry.commit for one in merges if COMMIT.fullmatch(one.entry.commit or "")}
    asked = ["--no-walk", "--ignore-missing", "--format=%H %s", *filter(None, commits), "--"]
    lines = (git_or_none(root, "log", *asked) or "").split("\n") if commits else []
    subjects = {line[:7]: line.partition(" ")[2] for line in lines}
    for merge in merges:
        merge.subject = subjects.get((merge.entry.commit or "")[:7], "")
