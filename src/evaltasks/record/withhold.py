"""Takes out of a run the text that must not reach a baseline or a report."""

from dataclasses import replace

from evaltasks.common.hashing import digest
from evaltasks.privacy.answers import AnswerMasker, LeakCheck
from evaltasks.privacy.masking import Masker, mask_error
from evaltasks.record.metric import LEAK_METRIC
from evaltasks.record.run import Attempt, Run


def withhold_private_text(run: Run) -> None:
    """Mask a run, whatever its scorers: a baseline stays in git for good."""
    mask = Masker()
    run.faults = mask(run.faults)
    if run.holdout:
        _withhold_holdout(run)
    for row in run.rows.values():
        row.vars, row.columns = mask(row.vars), mask(row.columns)
        for attempt in (*row.attempts, *row.tries):
            _mask(attempt, row.question or "", mask)


def is_masked(attempt: Attempt) -> bool:
    """Its answer is not what the system said, so it must not be scored or labelled as that."""
    return attempt.answer is not None and digest(attempt.answer, 12) != attempt.answer_hash


def _mask(attempt: Attempt, question: str, mask: Masker) -> None:
    masked = AnswerMasker(mask, attempt.answer or "", question, _leak_check(attempt))
    attempt.answer = attempt.answer and masked.answer
    attempt.failure = attempt.failure and masked.remark(mask_error(attempt.failure))
    attempt.why = {name: masked.remark(why) for name, why in attempt.why.items()}
    attempt.verdicts = {
        name: replace(verdict, reason=masked.remark(verdict.reason))
        for name, verdict in attempt.verdicts.items()
    }
    attempt.calls = [
        replace(call, reply=None) if masked.hides(call.text) else call for call in attempt.calls
    ]
    attempt.parts = {name: mask(parts) for name, parts in attempt.parts.items()}
    attempt.classes = {
        name: (mask(expected), mask(given)) for name, (expected, given) in attempt.classes.items()
    }


def _leak_check(attempt: Attempt) -> LeakCheck:
    if LEAK_METRIC not in attempt.scores:
        return "not run"
    return "passed" if attempt.scores[LEAK_METRIC] == 1 else "failed"


def _withhold_holdout(run: Run) -> None:
    """Whoever reads a holdout row can tune to it. Tags, columns and classes stay, to slice by."""
    attempts = [one for row in run.rows.values() for one in (*row.attempts, *row.tries)]
    labels = {expected for one in attempts for expected, _ in one.classes.values()}
    for row in run.rows.values():
        row.question, row.vars = None, {}
    for attempt in attempts:
        attempt.answer, attempt.why, attempt.calls = None, {}, []
        attempt.failure = attempt.failure and "the system failed"
        attempt.verdicts = {
            name: replace(verdict, reason="") for name, verdict in attempt.verdicts.items()
        }
        # A class that no row expects may be the whole answer.
        attempt.classes = {
            name: (expected, given if given in labels else "")
            for name, (expected, given) in attempt.classes.items()
        }
