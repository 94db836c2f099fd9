"""A loaded task's rows: what they are, and running only some."""

from collections.abc import Collection

from inspect_ai import Task, task_with
from inspect_ai.dataset import Sample

from evaltasks.record.pairing import content_of
from evaltasks.record.run import DatasetInfo, RowRecord, Run
from evaltasks.record.samples import question_of, targets_of
from evaltasks.record.stamp import ReplyFacts, Stamp, choices_hash, stamp_of


def row_of(sample: Sample) -> RowRecord:
    """The row as a run would record it, with no attempts."""
    return _stamp(sample).row_record(str(sample.id))


def dataset_of(loaded: Task) -> DatasetInfo:
    return _stamp(loaded.dataset[0]).row.dataset or DatasetInfo()


def only_rows(loaded: Task, run: Run, ids: Collection[str]) -> Task:
    """The task with these rows of an earlier run. A shuffled dataset has numbered them anew."""
    if run.dataset.path:
        chosen = loaded.dataset.filter(lambda sample: str(sample.id) in ids)
    else:
        wanted = {content_of(run.rows[row_id]) for row_id in ids}
        chosen = loaded.dataset.filter(lambda sample: content_of(row_of(sample)) in wanted)
    return task_with(loaded, dataset=chosen) if len(chosen) else loaded


def _stamp(sample: Sample) -> Stamp:
    question, target = question_of(sample.input), targets_of(sample)
    stamp = stamp_of(question, target, sample.metadata or {}, ReplyFacts())
    stamp.row.choices_hash = choices_hash(question, target, sample.choices)
    return stamp
