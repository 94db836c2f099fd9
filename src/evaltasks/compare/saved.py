"""A run's answers with all that a judge or a check may be shown. The record holds less."""

from evaltasks.dataset.row import Expected
from evaltasks.record.log import question_of, targets_of
from evaltasks.record.log_file import samples_in
from evaltasks.record.run import Run
from evaltasks.record.stamp import KEY
from evaltasks.scorers.check import Case
from evaltasks.systems.reply import without_reasoning
from evaltasks.systems.solver import REPLY_KEY


def saved_cases(run: Run) -> dict[str, list[Case]]:
    """For each row, a case for each of its attempts. Of `expected` it has the reference alone."""
    cases: dict[str, list[Case]] = {}
    for location in run.logs:
        for sample in samples_in(location):
            reply = sample.store.get(REPLY_KEY, {}) if KEY in sample.store else {}
            targets = targets_of(sample)
            case = Case(
                question_of(sample.input),
                without_reasoning(sample.output.completion),
                Expected(reference=[text for text in targets if text]),
                **{name: reply.get(name, []) for name in ("retrieved", "context", "tool_calls")},
            )
            cases.setdefault(str(sample.id), []).append(case)
    return cases
