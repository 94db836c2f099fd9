"""A judge of the criteria that each row brings with it."""

from dataclasses import dataclass, replace

from inspect_ai.model import ResponseSchema

from evaltasks.dataset.expected import texts_of
from evaltasks.record.run import JudgeVerdict
from evaltasks.scorers.check import Case, Outcome, not_applicable
from evaltasks.scorers.judges.ask import Judge
from evaltasks.scorers.judges.form import Form, schema_of
from evaltasks.scorers.judges.measure import RubricCheck
from evaltasks.scorers.judges.rubric import Rubric

MOST_CRITERIA = 25


@dataclass(frozen=True)
class CriteriaForm:
    """A reason and a verdict for each criterion. The whole verdict is such as `met unmet met`."""

    size: int

    @property
    def instruction(self) -> str:
        """The same for any size, since it is a part of the metric's definition."""
        return (
            "Reply with one JSON object and nothing else, with two fields for each criterion: "
            '{"reason_1": "<one sentence>", "criterion_1": "met" or "unmet", "reason_2": ...}'
        )

    @property
    def schema(self) -> ResponseSchema:
        return schema_of(self._forms())

    def allows(self, verdict: str | int) -> bool:
        words = str(verdict).split()
        return len(words) == self.size and set(words) <= {"met", "unmet"}

    def read(self, reply: str) -> tuple[str, str]:
        """Only the reasons for the criteria that are unmet are kept."""
        found = [form.read(reply) for form in self._forms()]
        reasons = [reason for verdict, reason in found if verdict == "unmet" and reason]
        return " ".join(str(verdict) for verdict, _ in found), " ".join(reasons)

    def _forms(self) -> list[Form]:
        numbers = range(1, self.size + 1)
        return [Form(f"criterion_{n}", ("met", "unmet"), f"reason_{n}") for n in numbers]


class CriteriaCheck(RubricCheck):
    """Scores a case by the share of its `expected.criteria` that the judge finds met."""

    def __init__(self, rubric: Rubric) -> None:
        super().__init__(rubric)
        self._form = CriteriaForm(1)

    def judge_for(self, case: Case) -> Judge | Outcome:
        if isinstance(judge := self._running_judge(), Outcome):
            return judge
        try:
            size = len(texts_of(case.expected, "criteria"))
        except ValueError as fault:
            return Outcome(None, str(fault))
        if not size:
            return not_applicable("the row has no expected.criteria")
        if size > MOST_CRITERIA:
            return Outcome(None, f"the row has {size} criteria, and the most is {MOST_CRITERIA}")
        return judge if size == 1 else replace(judge, form=CriteriaForm(size))

    def sections(self, case: Case) -> dict[str, str]:
        criteria = enumerate(texts_of(case.expected, "criteria"), 1)
        listed = "\n".join(f"{number}. {' '.join(text.split())}" for number, text in criteria)
        return {"criteria": listed, **super().sections(case)}

    def scored(self, case: Case, verdict: JudgeVerdict) -> tuple[float, str]:
        criteria = texts_of(case.expected, "criteria")
        pairs = zip(criteria, str(verdict.value).split(), strict=True)
        if not (unmet := [text for text, word in pairs if word == "unmet"]):
            return 1.0, "met every criterion"
        why = "; ".join(f"not met: {text}" for text in unmet)
        reason = f" ({verdict.reason})" if verdict.reason else ""
        return 1 - len(unmet) / len(criteria), why + reason
