"""Counting where one scorer and people agree. Every answer given here has a label and a score."""

from collections import Counter
from collections.abc import Sequence

from evaltasks.stats.agreement import cohens_kappa, share
from evaltasks.tools.labels.calibrate.answers import Answer
from evaltasks.tools.labels.calibrate.result import Agreement, Disagreement

KINDS = {True: "false_pass", False: "false_fail", None: "no_verdict"}


def agreement(answers: Sequence[Answer], scorer: str) -> Agreement:
    cells = Counter((answer.said[scorer].passed, answer.correct) for answer in answers)
    both, neither = cells[True, True], cells[False, False]
    false_pass, false_fail = cells[True, False], cells[False, True]
    no_verdict = cells[None, True] + cells[None, False]
    kappa = cohens_kappa(both, false_pass, false_fail, neither)
    intervals = {
        "agree": share(both + neither, len(answers)),
        "false_pass": share(false_pass, false_pass + neither),
        "false_fail": share(false_fail, false_fail + both),
        "no_verdict": share(no_verdict, len(answers)),
        "kappa": kappa,
    }
    counts = (len(answers), both + neither, false_pass, false_fail, no_verdict)
    return Agreement(*counts, kappa.value if kappa else None, intervals)


def agreement_by_tag(answers: Sequence[Answer], scorer: str) -> dict[str, Agreement]:
    """The tag with the most disagreements first."""
    tagged: dict[str, list[Answer]] = {}
    for answer in answers:
        for tag in set(answer.row.tags):
            tagged.setdefault(tag, []).append(answer)
    found = ((tag, agreement(tagged[tag], scorer)) for tag in sorted(tagged))
    return dict(sorted(found, key=lambda pair: pair[1].agree - pair[1].labelled))


def disagreements(answers: Sequence[Answer], scorer: str) -> list[Disagreement]:
    """False passes first, because they let a regression through."""
    return [
        Disagreement(
            answer.row.id,
            kind,
            "correct" if answer.correct else "incorrect",
            answer.row.tags,
            answer.row.question,
            answer.attempt.answer,
            answer.attempt.why.get(scorer, ""),
        )
        for passed, kind in KINDS.items()
        for answer in answers
        if answer.said[scorer].passed is passed and not answer.agrees(scorer)
    ]
