"""Each kind of assertion, and how their results add up."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from evaltasks.common.wording import one_line
from evaltasks.scorers.check import Case
from evaltasks.scorers.promptfoo import markup, similarity, structured, text
from evaltasks.scorers.promptfoo.assertion import GROUP, Assertion
from evaltasks.scorers.promptfoo.javascript import as_json, compiled


def _latency(rule: Assertion, case: Case) -> bool:
    limit = rule.limit()
    if case.seconds is None:
        raise ValueError("latency: the system's time is not known")
    return case.seconds * 1000 <= limit


def _cost(rule: Assertion, case: Case) -> bool:
    limit = rule.limit()
    if case.cost is None:
        raise ValueError("cost: the system's cost is not known; give the model's prices")
    return case.cost <= limit


YES_OR_NO: dict[str, Callable[[Assertion, Case], bool]] = {
    "equals": text.equals,
    **{f"{i}contains{how}": text.contains for i in ("", "i") for how in ("", "-any", "-all")},
    "starts-with": text.starts_with,
    "regex": text.matches,
    "word-count": text.word_count,
    "is-refusal": text.is_refusal,
    "levenshtein": similarity.levenshtein,
    "is-json": structured.is_json,
    "contains-json": structured.contains_json,
    "is-xml": markup.is_xml,
    "contains-xml": markup.contains_xml,
    "is-html": markup.is_html,
    "contains-html": markup.contains_html,
    "latency": _latency,
    "cost": _cost,
}
SCORED: dict[str, tuple[Callable[[Assertion, Case], float], float]] = {
    "bleu": (similarity.bleu, 0.5),
    "gleu": (similarity.gleu, 0.5),
    "rouge-n": (similarity.rouge_n, 0.75),
    "tool-call-f1": (similarity.tool_call_f1, 1.0),
}
"""Each with its default threshold."""
KINDS = (*YES_OR_NO, *SCORED, GROUP)


@dataclass(frozen=True)
class Result:
    passed: bool
    score: float
    failures: list[str] = field(default_factory=list)


def result_of_all(rules: Sequence[Assertion], case: Case, threshold: float | None = None) -> Result:
    """All must pass, or with a threshold, the weighted mean of their scores must reach it."""
    results = [(rule.weight, result_of(rule, case)) for rule in rules]
    weights = sum(weight for weight, _ in results)
    score = sum(weight * one.score for weight, one in results) / weights if weights else 0.0
    failures = [text for weight, one in results if weight for text in one.failures]
    if threshold is None:
        return Result(not failures, score, failures)
    if score >= threshold:
        return Result(True, score)
    return Result(False, score, [f"a score of {score:.2f}, under {threshold:g}", *failures])


def result_of(rule: Assertion, case: Case) -> Result:
    """An assertion that is wrongly written, or that cannot be measured, is a ValueError."""
    if rule.type == GROUP:
        return result_of_all(rule.members, case, rule.threshold)
    if rule.kind in YES_OR_NO:
        passed = YES_OR_NO[rule.kind](rule, case) != rule.inverse
        return Result(passed, float(passed), [] if passed else [_shown(rule)])
    if rule.kind not in SCORED:
        raise ValueError(f"there is no rule assertion {one_line(rule.type, 40)}")
    measure, default = SCORED[rule.kind]
    score = measure(rule, case)
    passed = (score >= rule.limit(default)) != rule.inverse
    failures = [] if passed else [f"{_shown(rule)} (it scores {score:.2f})"]
    turned = rule.inverse and rule.kind != "tool-call-f1"
    return Result(passed, 1 - score if turned else score, failures)


def require_valid(rule: Assertion) -> None:
    """Meets the faults of an assertion with no answer at hand."""
    result_of(rule, Case("", "a", seconds=0, cost=0))


def _shown(rule: Assertion) -> str:
    given = rule.value if rule.value not in (None, "") else rule.threshold
    shown = "" if given is None else given if isinstance(given, str) else as_json(given)
    invalid = rule.kind == "regex" and compiled(rule.text) is None
    return one_line(f"{rule.type} {shown}", 80) + " (not valid in JavaScript)" * invalid
