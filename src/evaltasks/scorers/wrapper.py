"""Turns a check into an Inspect scorer."""

import asyncio
import inspect
import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass, replace
from typing import Any, get_args

from inspect_ai.scorer import Score, Scorer, Target, mean, stderr
from inspect_ai.solver import TaskState

from evaltasks.calls.session import Judging, new_session, using
from evaltasks.common.errors import UserError
from evaltasks.common.hashing import digest
from evaltasks.common.policy import Better
from evaltasks.common.wording import one_line
from evaltasks.privacy.masking import mask_error
from evaltasks.project.policy_file import load_policy
from evaltasks.project.root import project_root
from evaltasks.record.metric import MetricInfo
from evaltasks.record.packing import seal
from evaltasks.record.samples import failure_of, question_of
from evaltasks.record.stamp import (
    KEY,
    NOT_APPLICABLE,
    ScoreFacts,
    reply_facts,
    scoring_pass,
    stamp_of,
)
from evaltasks.record.turns import CONVERSATION_KEY
from evaltasks.scorers.case import Turns, case_of, cases_for, scripted, worst_of
from evaltasks.scorers.check import Case, Check, Outcome

MEAN = [mean(), stderr()]
NAMED_MEAN = {"*": MEAN}
"""For a scorer whose metric is named by its arguments, such as `ndcg@10`."""


@dataclass(frozen=True)
class Measure:
    """A metric's check, for use outside an eval too."""

    name: str
    check: Check
    info: Callable[[], MetricInfo]
    on_failure: Check | None = None
    """Says whether a row with no reply is applicable, where `check` would spend money on it."""
    better: Better = "higher"
    range: tuple[float, float] = (0, 1)
    turns: Turns = "expected"

    async def __call__(self, case: Case, failure: str | None = None) -> Outcome:
        check = self.on_failure or self.check if failure else self.check
        cases = cases_for(case, self.turns)
        worst, best = self.range if self.better == "higher" else reversed(self.range)
        outcome = worst_of([(n, await self._checked(check, one)) for n, one in cases], best)
        if failure and outcome.applicable:
            classes = outcome.classes and (outcome.classes[0], "")
            parts = dict.fromkeys(outcome.parts, worst)
            return Outcome(worst, f"the system failed: {failure}", parts=parts, classes=classes)
        return outcome

    async def _checked(self, check: Check, case: Case) -> Outcome:
        """A fault in a check leaves the row unscored. Raised, it would count against the system."""
        try:
            given = check(case)
            outcome: object = await given if inspect.isawaitable(given) else given
        except UserError:
            raise
        except (Exception, SystemExit) as error:
            cause = one_line(mask_error(error), 300)
            return Outcome(None, f"{self.name} raised {cause}")
        if not isinstance(outcome, Outcome):
            return Outcome(None, f"{self.name} gave a {type(outcome).__name__}, not an Outcome")
        low, high = self.range
        if outcome.value is not None and not low <= outcome.value <= high:
            cause = f"{self.name} gave {outcome.value}, which is not from {low:g} to {high:g}"
            return replace(outcome, value=None, explanation=cause)
        return outcome


def check_scorer(
    name: str,
    check: Check,
    settings: object = None,
    named: bool = False,
    *,
    better: Better = "higher",
    range: tuple[float, float] = (0, 1),
    version: int = 1,
    turns: Turns = "expected",
) -> Scorer:
    """A scorer around `check`.

    Args:
        name: The metric.
        check: Gives the outcome for one case; may be async.
        settings: All else that decides a score. The gate refuses to compare across a change.
        named: The name is computed, and the scorer is declared with `NAMED_MEAN`.
        better: Whether `higher` or `lower` values are the better ones.
        range: The lowest and the highest value that the check can give.
        version: Raise it when the same settings come to give other results.
        turns: Which turns of a conversation are checked besides the row as a whole: those with
            an `expected` of their own, `every` one, or none but the `last`. The worst counts.
    """
    if better not in get_args(Better):
        raise UserError(f'{name}: better should be "higher" or "lower"')
    if turns not in get_args(Turns):
        raise UserError(f'{name}: turns should be "expected", "every" or "last"')
    if len(range) != 2 or not -math.inf < range[0] < range[1] < math.inf:
        raise UserError(f"{name}: range should be the lowest and the highest value, such as (1, 5)")
    ends = (float(range[0]), float(range[1]))
    definition = digest([name, settings, _own_source(check)], 12)
    info = MetricInfo(definition, better=better, range=ends, version=version)
    return measure_scorer(Measure(name, check, lambda: info, None, better, ends, turns), named)


def measure_scorer(measure: Measure, named: bool) -> Scorer:
    """An Inspect scorer. `await scorer(case)` and `scorer.check(case)` score one `Case`."""

    async def score(state: Any, target: Any = None) -> Any:
        return await (measure(state) if isinstance(state, Case) else score_sample(state, target))

    def check(case: Case, grader: str | None = None) -> Outcome:
        """Score one case and wait for it, in any code. `grader` is the model of a judge."""
        root = project_root()
        with using(new_session(root, load_policy(root), Judging(grader=grader))):
            context = copy_context()
        with ThreadPoolExecutor(1) as thread:  # the caller may be inside an event loop
            return thread.submit(lambda: context.run(asyncio.run, measure(case))).result()

    async def score_sample(state: TaskState, target: Target) -> Score:
        case = case_of(state, target.target)
        reply = reply_facts(state.store)
        reply.failure = failure_of(state)
        outcome = await measure(case, reply.failure)
        facts = ScoreFacts(
            measure.name,
            measure.info(),
            scoring_pass(),
            outcome.verdict,
            outcome.usage,
            outcome.fault or _unplayed_turns(state, case),
            parts=outcome.parts,
            classes=outcome.classes,
            more_verdicts=outcome.more_verdicts,
        )
        if not any(KEY in (other.metadata or {}) for other in (state.scores or {}).values()):
            question = question_of(state.input)
            facts.stamp = stamp_of(question, list(target.target), state.metadata, reply)
        value = math.nan if outcome.value is None else float(outcome.value)
        return Score(
            value={measure.name: value} if named else value,
            answer=state.output.completion if facts.stamp else None,
            explanation=outcome.explanation,
            reason=_reason(outcome),
            metadata={KEY: seal(facts)},
        )

    score.measure = measure  # type: ignore[attr-defined]
    score.check = check  # type: ignore[attr-defined]
    return score


def _unplayed_turns(state: TaskState, case: Case) -> str | None:
    """Without `conversation`, what a row expects of its turns would go unchecked."""
    if CONVERSATION_KEY in state.store or not any(one.expected for one in scripted(case.metadata)):
        return None
    return "rows expect something of their turns, which were not played: use conversation(system)"


def measure_of(scorer: object) -> Measure | None:
    """None for a scorer that is not ours."""
    measure: Measure | None = getattr(scorer, "measure", None)
    return measure


def _reason(outcome: Outcome) -> str | None:
    if not outcome.applicable:
        return NOT_APPLICABLE
    return "scoring_failed" if outcome.value is None else None


def _own_source(check: Check) -> str | None:
    """A project's own check is defined by its code, so loosening it cannot pass for a gain."""
    if (getattr(check, "__module__", None) or "").startswith("evaltasks."):
        return None
    try:
        return "".join(inspect.getsource(check).split())
    except OSError, TypeError:
        return None
