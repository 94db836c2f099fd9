"""A rubric as a check on one answer."""

import logging
import re

from evaltasks.calls.session import session_finder
from evaltasks.common.hashing import digest
from evaltasks.record.metric import MetricInfo
from evaltasks.record.run import JudgeVerdict
from evaltasks.scorers.check import Case, Outcome, not_applicable
from evaltasks.scorers.folding import fold
from evaltasks.scorers.judges.ask import Judge, judge_model
from evaltasks.scorers.judges.form import CORRECT_OR_NOT, ReplyForm, scale_form
from evaltasks.scorers.judges.rubric import Rubric
from evaltasks.scorers.judges.sections import sections_of
from evaltasks.scorers.wrapper import Measure

NO_MODEL = "it has no judge model. Turn it on with --model-role grader=ollama/qwen3:4b or the like"
RULES_ONLY = "this run was --rules-only. Turn it on by running without that"
ONLY_DECLINES = re.compile(
    r"((sorry|unfortunately|i'm sorry|i'm afraid),? (but )?)?"
    r"(i|we) (don't|do not|can't|cannot|couldn't|could not) "
    r"(know|say|tell|answer|help|find|have)( (that|this|it|with|an?|any|the|enough|answer|"
    r"information|question|about|to|you))*[.!]?"
)

logger = logging.getLogger(__name__)


class RubricCheck:
    """Asks the judge about a case, and turns its verdict into a score."""

    def __init__(self, rubric: Rubric) -> None:
        self.rubric, self.settings = rubric, rubric.settings
        scale = self.settings.scale
        self._form: ReplyForm = scale_form(*scale) if scale else CORRECT_OR_NOT
        self._session = session_finder()
        self._latest: Judge | None = None
        self._warned = False

    async def __call__(self, case: Case) -> Outcome:
        if isinstance(judge := self.judge_for(case), Outcome):
            return judge
        result = await judge.rule(self.sections(case), self._session())
        if result.skipped:
            return _settled()
        if not (verdict := result.verdict):
            why = f"no verdict: {result.why_none}"
            return Outcome(None, why, usage=result.usage, fault=result.fault)
        return Outcome(*self.scored(case, verdict), verdict=verdict, usage=result.usage)

    def sections(self, case: Case) -> dict[str, str]:
        return sections_of(case, self.settings.sees)

    def scored(self, case: Case, verdict: JudgeVerdict) -> tuple[float, str]:
        """The verdict's score, and its explanation."""
        scale = self.settings.scale
        said = f"{verdict.value} of {scale[1]}" if scale else str(verdict.value)
        why = f"{said}: {verdict.reason}" if verdict.reason else said
        return self.rubric.value_of(verdict.value), why

    def judge_for(self, case: Case) -> Judge | Outcome:
        """The judge to ask, or the outcome where none need be."""
        if isinstance(judge := self._running_judge(), Outcome):
            return judge
        if case.turn and not case.expected.reference:
            return not_applicable("the turn has no reference of its own")
        if self.settings.needs == "reference" and not case.expected.reference:
            return not_applicable("the row has no reference")
        if self.settings.needs == "context" and not any(text.strip() for text in case.context):
            return _with_no_context(case.answer)
        return judge

    def on_failure(self, case: Case) -> Outcome:
        found = self.judge_for(case)
        return found if isinstance(found, Outcome) else Outcome(0.0, "")

    def info(self) -> MetricInfo:
        if isinstance(judge := self._judge(), str):
            return MetricInfo(judged=True, not_run=judge)
        settings = self.settings
        definition = digest([judge.identity, settings.threshold, settings.needs, settings.sees], 12)
        model, sources = str(judge.model), self.rubric.sources
        return MetricInfo(
            definition,
            True,
            model,
            settings.scale,
            settings.threshold,
            None,
            sources,
            better="higher",
            range=(0, 1),
        )

    def _running_judge(self) -> Judge | Outcome:
        if isinstance(judge := self._judge(), str):
            return Outcome(None, f"not run: {judge}", applicable=False)
        return _settled() if self._session().judging.settled() else judge

    def _judge(self) -> Judge | str:
        """The judge, or why there is none."""
        session = self._session()
        if session.judging.off:
            return RULES_ONLY
        if (model := judge_model(self.rubric, session)) is None:
            if not self._warned and not session.judging.reported:
                self._warned = True
                logger.warning("%s is not run: %s", self.settings.name, NO_MODEL)
            return NO_MODEL
        if not self._latest or self._latest.model is not model:
            self._latest = Judge(self.rubric, self._form, model)
        return self._latest

    @property
    def measure(self) -> Measure:
        return Measure(self.settings.name, self, self.info, self.on_failure)


def _settled() -> Outcome:
    return Outcome(None, "not judged: the verdict was settled", applicable=False)


def _with_no_context(answer: str) -> Outcome:
    """Decided here, because a judge that is shown nothing tends to find nothing wrong."""
    if ONLY_DECLINES.fullmatch(fold(answer)):
        return Outcome(1.0, "there is no context, and the answer claims nothing")
    return Outcome(0.0, "there is no context to support the answer")
