"""How the scorers of a log become metrics: their names, their values and what is known of them."""

import math
from dataclasses import replace
from itertools import chain
from typing import Any

from inspect_ai.log import EvalLog
from inspect_ai.scorer import CORRECT, INCORRECT, NOANSWER, PARTIAL

from evaltasks.common.hashing import digest
from evaltasks.common.inspect_quirks import is_model_graded
from evaltasks.record.metric import MetricInfo, Scale
from evaltasks.record.run import Run
from evaltasks.record.scorer_call import portable

GRADES = {CORRECT: 1.0, INCORRECT: 0.0, PARTIAL: 0.5, NOANSWER: 0.0}
WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
_GRADING = "answer cascade choice exact f1 includes match math model_graded_fact model_graded_qa"
BUILT_IN = {
    **dict.fromkeys([*_GRADING.split(), "pattern"], Scale("higher", (0.0, 1.0))),
    **dict.fromkeys(["perplexity", "target_perplexity"], Scale("lower")),
}
"""Inspect's own scorers."""


def number_of(value: object) -> float | None:
    """A score's number. Unlike in Inspect, what is no number is unscored, not zero."""
    if isinstance(value, str):
        value = GRADES.get(value, WORDS.get(value.lower(), value))
    try:
        number = float(value)  # type: ignore[arg-type]
    except TypeError, ValueError:
        return None
    return number if math.isfinite(number) else None


class LogMetrics:
    def __init__(self, log: EvalLog | None = None) -> None:
        """With no log, as while an eval runs, only our own scorers are known."""
        self._log = log
        self._foreign: set[str] = set()
        self._owners: dict[str, tuple[str, str | None]] = {}
        scores = log.results.scores if log and log.results else []
        self.options: dict[str, dict[str, Any]] = {score.scorer: score.params for score in scores}

    def name(self, metric: str, scorer: str, scoring_pass: str | None) -> str:
        """A regrade takes over its metric; a second scorer of the same name gets its own."""
        owner, owner_pass = self._owners.setdefault(metric, (scorer, scoring_pass))
        regraded = scoring_pass and owner_pass and scoring_pass != owner_pass
        return metric if owner == scorer or regraded else f"{scorer}/{metric}"

    def made_by(self, scorer: str, key: str | None, run: Run) -> str:
        """The metric for one key of a scorer's value. With no key, the scorer's first."""
        if f"{scorer}/{key or scorer}" in run.metrics:
            return f"{scorer}/{key or scorer}"
        owned = (name for name, (owner, _) in self._owners.items() if owner == scorer)
        taken_over = (name for name in run.metrics if name.startswith(f"{scorer}/"))
        return key or next((name for name in chain(owned, taken_over) if name in run.metrics), "")

    def is_foreign(self, metric: str) -> bool:
        """Whether it is all that a scorer gives, and the scorer is not ours."""
        return metric in self._foreign

    def ours(self, info: MetricInfo) -> MetricInfo:
        """The first release stored no scale, since all of its scorers had the same one."""
        return info if info.better else replace(info, better="higher", range=(0.0, 1.0))

    def foreign(
        self, scorer: str, value: object = None, known: MetricInfo | None = None
    ) -> MetricInfo:
        """What the log says of a scorer that is not ours, with what one more value shows."""
        info = known or self._described(scorer)
        if not info.better and isinstance(value, str) and value in (CORRECT, INCORRECT):
            return replace(info, better="higher", range=(0.0, 1.0))
        return info

    def _described(self, scorer: str) -> MetricInfo:
        self._foreign.add(scorer)
        options = self.options.get(scorer, {})
        declared = (self._log and self._log.eval.scorers) or []
        # A second scorer of one kind has a number after its name, and a task may name its own.
        kinds = dict(zip(self.options, (one.name for one in declared), strict=False))
        scale = BUILT_IN.get(kinds.get(scorer, scorer), Scale())
        definition = [scorer, portable(options)]
        info = MetricInfo(digest(definition), better=scale.better, range=scale.range)
        if not (self._log and is_model_graded(scorer)):
            return info
        spec = self._log.eval
        role = (spec.model_roles or {}).get(options.get("model_role") or "grader")
        judge = str(options.get("model") or getattr(role, "model", spec.model))
        return replace(info, definition=digest([*definition, judge]), judged=True, judge=judge)

    def finish(self, run: Run) -> None:
        """A scorer of several metrics gives one bare NaN for a row that it could not score."""
        for scorer in {owner for name, (owner, _) in self._owners.items() if name != owner}:
            if scorer in run.metrics and not run.has_scores(scorer):
                del run.metrics[scorer]
