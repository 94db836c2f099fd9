"""A run's answers with all that a judge or a check may be shown. The record holds less."""

from evaltasks.record.log_file import samples_in
from evaltasks.record.run import Run
from evaltasks.record.samples import targets_of
from evaltasks.scorers.case import case_of
from evaltasks.scorers.check import Case


def saved_cases(run: Run) -> dict[str, list[Case]]:
    """For each row, a case for each of its attempts."""
    cases: dict[str, list[Case]] = {}
    for location in run.logs:
        for sample in samples_in(location):
            cases.setdefault(str(sample.id), []).append(case_of(sample, targets_of(sample)))
    # Extra tries come last, and are no attempts.
    return {row.id: cases[row.id][: len(row.attempts)] for row in run.rows.values()}
