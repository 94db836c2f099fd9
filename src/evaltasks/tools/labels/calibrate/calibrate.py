"""The whole job: find the labels, measure, store, and hold the result to the policy."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from evaltasks.baselines.calibration import calibration_path, calibrations_of, store_calibrations
from evaltasks.baselines.project import Project
from evaltasks.common.errors import UserError, short_path
from evaltasks.common.wording import count, some
from evaltasks.gate.agreement import agreement_errors
from evaltasks.gate.calibration import Calibration, Tally
from evaltasks.record.run import Run
from evaltasks.tools.labels.calibrate.agreement import agreement, agreement_by_tag
from evaltasks.tools.labels.calibrate.measure import LabelledRun, measure, scored_by
from evaltasks.tools.labels.calibrate.result import Result
from evaltasks.tools.labels.file import Labels, labels_path, read_labels


def calibrate(project: Project, runs: Sequence[Run], labels_file: Path | None) -> Result:
    root, read = project.root, cache(read_labels)
    usable, passed_over = [], []
    for run in runs:
        path = labels_file or labels_path(root, run)
        one = LabelledRun(run, read(path) if labels_file or path.exists() else Labels())
        if any(answer.said for answer in one.labelled):
            usable.append(one)
        else:
            passed_over.append(f"{short_path(path)}: {_why_unusable(one)}")
    if not usable:
        raise UserError("\n".join(passed_over))
    result = measure(usable)
    result.notes += passed_over
    by_file: dict[Path, list[LabelledRun]] = {}
    for one in usable:
        if not one.run.faults:
            by_file.setdefault(calibration_path(root, one.run), []).append(one)
    for path, sharing in by_file.items():
        if calibrations := list(_calibrations(sharing)):
            store_calibrations(root, path, calibrations)
            result.stored.append(path)
    for run in (one.run for one in usable):
        causes = agreement_errors(run, calibrations_of(root, run), project.policy)
        result.shortfalls += (f"{run.task}: {cause}" for cause in causes)
        if project.policy.min_agreement and (absent := run.metrics.keys() - set(run.measured)):
            result.shortfalls.append(f"{run.task}: {some(sorted(absent))} did not run in this log")
    result.shortfalls = list(dict.fromkeys(result.shortfalls))
    return result


def _why_unusable(one: LabelledRun) -> str:
    task, labels = one.run.task, one.labels.all
    if one.labelled:
        return f"no scorer of {task} ran on a labelled answer"
    if not labels:
        return f"there are no labels for {task}. Make some: evaltasks review"
    if any(label.id in one.run.rows for label in labels):
        cause = "the ids match, but the answers differ or their labels are tied"
    else:
        ids = some([label.id for label in labels])
        cause = f"its ids are {ids}; the run's are {some(one.run.rows)}"
    return (
        f"of its {count(len(labels), 'label')}, none is of an answer of {task} ({cause}). "
        "Name the log that was labelled, or label this one: evaltasks review"
    )


def _calibrations(runs: Sequence[LabelledRun]) -> Iterator[Calibration]:
    """Runs that share a task and a scorer pool their labels."""
    sharing: dict[tuple[str, str, str], list[LabelledRun]] = {}
    for one in runs:
        for name in one.run.measured:
            key = (one.run.task, name, one.run.metrics[name].definition)
            sharing.setdefault(key, []).append(one)
    for (task, name, definition), same in sharing.items():
        by_key = {a.key: a for one in same for a in scored_by(one.sample.answers, name)}
        if answers := list(by_key.values()):
            found, tags = agreement(answers, name), agreement_by_tag(answers, name)
            yield Calibration(
                task,
                name,
                definition,
                max(one.run.origin.created for one in same),
                Tally(found.labelled, found.agree),
                None if found.kappa is None else round(found.kappa, 4),
                same[0].run.metrics[name].judge,
                {tag: Tally(tags[tag].labelled, tags[tag].agree) for tag in sorted(tags)},
            )
