"""Text that a record must not carry into a baseline or a report."""

from dataclasses import replace

from evaltasks.common.hashing import digest
from evaltasks.privacy.pii import Finding, find_pii, is_among, mask_pii, mask_quotes
from evaltasks.record.metric import LEAK_METRIC
from evaltasks.record.run import Attempt, Run

CONTACTS = ("email", "phone")


def withhold_private_text(run: Run) -> None:
    """Every task is masked: a baseline stays in git for good, and a leak is never planned."""
    run.faults = [mask_pii(fault) for fault in run.faults]
    if run.holdout:
        _withhold_holdout(run)
        return
    for row in run.rows.values():
        for attempt in row.attempts:
            _mask(attempt, row.question or "")


def is_masked(attempt: Attempt) -> bool:
    """Its answer is not what the system said, so it must not be scored or labelled as that."""
    return attempt.answer is not None and digest(attempt.answer, 12) != attempt.answer_hash


def _mask(attempt: Attempt, question: str) -> None:
    found = find_pii(attempt.answer or "")
    cleared = found if attempt.scores.get(LEAK_METRIC) == 1 else []
    if found and LEAK_METRIC not in attempt.scores and not question.startswith("system: "):
        cleared = list(filter(is_among(question), found))
    # A card or a key has no place in git, whoever wrote it.
    public = {one.text for one in cleared if one.kind in CONTACTS}
    hidden: list[Finding] = [one for one in found if one.text not in public]

    def masked(remark: str) -> str:
        return mask_quotes(mask_pii(remark, public), hidden)

    if hidden:
        attempt.answer = mask_pii(attempt.answer or "", public)
    attempt.failure = attempt.failure and masked(attempt.failure)
    attempt.why = {name: masked(why) for name, why in attempt.why.items()}
    attempt.verdicts = {
        name: replace(verdict, reason=masked(verdict.reason))
        for name, verdict in attempt.verdicts.items()
    }


def _withhold_holdout(run: Run) -> None:
    """Whoever reads a holdout row can tune to it."""
    for row in run.rows.values():
        row.question = None
        for attempt in row.attempts:
            attempt.answer, attempt.why = None, {}
            attempt.failure = attempt.failure and "the system failed"
            attempt.verdicts = {
                name: replace(verdict, reason="") for name, verdict in attempt.verdicts.items()
            }
