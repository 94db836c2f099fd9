"""Whether a classifier gave the expected class."""

import json
from collections import Counter
from contextlib import suppress

from inspect_ai.scorer import Metric, SampleScore, Scorer, accuracy, metric, scorer, stderr

from evaltasks.common.wording import one_line
from evaltasks.dataset.expected import label_of
from evaltasks.privacy.masking import mask
from evaltasks.record.stamp import score_facts
from evaltasks.scorers.check import Case, Outcome, not_applicable
from evaltasks.scorers.fields import unfenced
from evaltasks.scorers.matching import fold
from evaltasks.scorers.wrapper import check_scorer

LONGEST_CLASS = 80


@metric
def macro_f1() -> Metric:
    """The mean F1 of the classes that were expected or given, for Inspect's own summary."""

    def over(scores: list[SampleScore]) -> float:
        facts = (score_facts(one.score.metadata) for one in scores)
        pairs = [one.classes for one in facts if one and one.classes]
        seen = Counter(name for pair in pairs for name in pair if name)
        right = Counter(expected for expected, given in pairs if expected == given)
        return sum(2 * right[name] / times for name, times in seen.items()) / max(1, len(seen))

    return over


@scorer(metrics=[accuracy(), macro_f1(), stderr()])
def classification(field: str = "label") -> Scorer:
    """Passes when the answer is the row's `expected.label`, or else its reference.

    The gate holds `accuracy` and `macro_f1`, and tests each class as a slice.

    Args:
        field: Where the class is, in an answer that is a JSON object.
    """
    return check_scorer("accuracy", lambda case: check_class(case, field), field)


def check_class(case: Case, field: str = "label") -> Outcome:
    try:
        label = label_of(case.expected)
    except ValueError as fault:
        return Outcome(None, str(fault))
    accepted = [
        _class(one) for one in (case.expected.reference if label in (None, "") else [label])
    ]
    if not accepted:
        return not_applicable("the row has no label")
    given = _class(_label_in(case.answer, field))
    expected = given if given in accepted else accepted[0]
    classes = (_shown(expected), _shown(given))
    if given == expected:
        return Outcome(1.0, f"right: {classes[0]}", classes=classes)
    return Outcome(0.0, f"expected {classes[0]}, got {classes[1] or 'nothing'}", classes=classes)


def _label_in(answer: str, field: str) -> object:
    with suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(unfenced(answer)), dict):
            return value.get(field, answer)
    return answer


def _class(label: object) -> str:
    """`Billing`, `"billing"` and `**billing.**` are one class."""
    whole = isinstance(label, float) and label.is_integer()
    text = label if isinstance(label, str) else json.dumps(label).removesuffix(".0" * whole)
    return fold(text).strip("\"' ").removesuffix(".").strip("\"' ")


def _shown(name: str) -> str:
    """A model may answer with a whole sentence, and a class is stored in the baseline."""
    return one_line(mask(name), LONGEST_CLASS)
