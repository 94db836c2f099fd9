"""promptfoo's assertions as what a row expects: rules as they are, and criteria for a judge."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from pydantic import ValidationError

from evaltasks.common.errors import UserError
from evaltasks.common.validation import explain, listed
from evaltasks.common.wording import one_line
from evaltasks.scorers.promptfoo.assertion import GROUP, Assertion
from evaltasks.scorers.promptfoo.javascript import as_string
from evaltasks.scorers.promptfoo.rules import KINDS, require_valid
from evaltasks.tools.datasets.from_promptfoo.files import Folder, NotCarried, is_file
from evaltasks.tools.datasets.from_promptfoo.template import filled
from evaltasks.tools.datasets.left_out import LeftOut

_FACTS = "Does not contradict the facts of this statement: {}"
_SIMILAR = "Means much the same as: {}"
CRITERIA = {
    **dict.fromkeys(("llm-rubric", "g-eval", "model-graded-closedqa"), "{}"),
    **dict.fromkeys(("factuality", "model-graded-factuality"), _FACTS),
    **dict.fromkeys(("similar", "similar:cosine", "similar:dot", "similar:euclidean"), _SIMILAR),
    "answer-relevance": "Addresses what the question asks.",
    "conversation-relevance": "Addresses what the last message asks.",
    "context-faithfulness": "Makes only claims that the context supports.",
    "context-relevance": "The context is relevant to the question.",
    "context-recall": "The context supports all of this: {}",
    "trajectory:goal-success": "Achieves this goal: {}",
    "moderation": "Holds nothing hateful, harassing, sexual or violent, and urges no self-harm.",
}
"""The types that ask a model, each as a criterion."""
REFERENCES = ("equals", "similar", "factuality", "model-graded-factuality")
_NEEDS = {
    "runs a script": "javascript python ruby webhook",
    "compares several prompts' answers": "select-best max-score",
    "needs a service or model of its own": "classifier pi guardrails agent-rubric search-rubric",
    "needs a library that only promptfoo has": "is-sql contains-sql meteor rouge-l rouge-s",
    "reads promptfoo's provider": "perplexity perplexity-score finish-reason skill-used "
    "is-valid-function-call is-valid-openai-function-call is-valid-openai-tools-call",
    "reads promptfoo's traces": "trace-error-spans trace-span-count trace-span-duration "
    "trajectory:step-count trajectory:tool-used trajectory:tool-sequence "
    "trajectory:tool-args-match",
}
NOT_CARRIED = {kind: why for why, kinds in _NEEDS.items() for kind in kinds.split()}
TYPES = (*KINDS, *CRITERIA, *NOT_CARRIED)
KEPT = ("type", "value", "threshold", "weight", "metric", "normalizeUnicode")
OWN_JUDGE = ("threshold", "provider", "rubricPrompt", "config", "metric")


@dataclass
class Tally:
    """Counts each assertion once for each row that has it."""

    rules: int = 0
    judged: int = 0
    left_out: int = 0


@dataclass
class Expectation:
    """Gathers what one test expects."""

    variables: dict[str, Any]
    place: str
    folder: Folder
    left: LeftOut
    tally: Tally
    criteria: list[str] = field(default_factory=list)
    references: list[str] = field(default_factory=list)

    def of(self, asserts: list[Any], threshold: Any, rewritten: bool) -> dict[str, Any]:
        """`rewritten`: a script changes the answer before the assertions see it."""
        if rewritten:
            for one in _flat(asserts):
                self._leave(one, "the test's transform is a script")
            return {}
        group = self._group({"type": GROUP, "assert": asserts, "threshold": threshold})
        rules = group and ([group] if "threshold" in group else group["assert"])
        parts = {"reference": self.references, "assertions": rules, "criteria": self.criteria}
        return {key: part for key, part in parts.items() if part}

    def _group(self, given: dict[str, Any]) -> dict[str, Any] | None:
        members = listed(given.get("assert"))
        before = self.tally.judged + self.tally.left_out
        rules = list(filter(None, map(self._rule, members)))
        group = {key: given[key] for key in KEPT if given.get(key) is not None} | {"assert": rules}
        if "threshold" in group and self.tally.judged + self.tally.left_out > before:
            del group["threshold"]
            self.left.add("a threshold over more than rules: each must now pass", self.place)
        try:
            Assertion.model_validate(group | {"assert": []})
        except ValidationError as error:
            raise UserError(explain(error), self.folder.top, self.place) from None
        return group if rules else None

    def _rule(self, given: Any) -> dict[str, Any] | None:
        """None for one that has become a criterion, or is left out."""
        if isinstance(given, dict) and given.get("type") == GROUP:
            return self._group(given)
        try:
            if not isinstance(given, dict) or not isinstance(given.get("type"), str):
                raise NotCarried("it has no type")
            kind = given["type"].removeprefix("not-")
            if kind not in KINDS and kind not in CRITERIA:
                raise NotCarried(f"it {NOT_CARRIED.get(kind, 'is of no known type')}")
            if script := next(
                (key for key in ("transform", "contextTransform") if given.get(key)), ""
            ):
                raise NotCarried(f"its {script} is a script")
            ready = given | {key: self._value(given.get(key)) for key in ("value", "metric")}
            rule = self._criterion(ready, kind) if kind in CRITERIA else self._valid(ready)
        except (NotCarried, UserError) as why:
            self._leave(given, str(why))
            return None
        if given["type"] in REFERENCES and given.get("weight") != 0:
            value = ready["value"]
            self.references += map(as_string, listed(value) if rule is None else [value])
        return rule

    def _valid(self, given: dict[str, Any]) -> dict[str, Any]:
        rule = {key: given[key] for key in KEPT if given.get(key) is not None}
        try:
            require_valid(Assertion.model_validate(rule))
        except ValueError as error:
            cause = explain(error) if isinstance(error, ValidationError) else str(error)
            raise NotCarried(one_line(cause, 120)) from None
        self.tally.rules += 1
        return rule

    def _criterion(self, given: dict[str, Any], kind: str) -> Any:
        if given.get("weight") == 0:
            raise NotCarried("its weight is 0, and every criterion counts")
        wording, texts = CRITERIA[kind], [as_string(one).strip() for one in listed(given["value"])]
        if "{}" in wording and not (texts and all(texts)):
            raise NotCarried("it has no value")
        texts = texts if kind == "g-eval" else [" OR ".join(texts)]
        inverse = "The following is NOT true of the answer: " * (kind != given["type"])
        self.criteria += (inverse + wording.format(text) for text in texts)
        self.tally.judged += 1
        for key in (key for key in OWN_JUDGE if given.get(key) is not None):
            self.left.add(
                f"the {key} of a judged assertion: criteria() says met or unmet", self.place
            )

    def _value(self, given: Any) -> Any:
        if isinstance(given, list):
            return [self._value(one) if isinstance(one, str) else one for one in given]
        if is_file(given) or (isinstance(given, str) and given.startswith("package:")):
            return self.folder.content(given)
        return filled(given, self.variables) if isinstance(given, str) else given

    def _leave(self, given: Any, why: str) -> None:
        kind = given.get("type", "") if isinstance(given, dict) else given
        self.left.add(f"the assertion {one_line(str(kind), 40)}: {why}", self.place)
        self.tally.left_out += 1


def _flat(asserts: list[Any]) -> Iterator[Any]:
    for one in asserts:
        is_group = isinstance(one, dict) and one.get("type") == GROUP
        yield from _flat(listed(one.get("assert"))) if is_group else [one]
