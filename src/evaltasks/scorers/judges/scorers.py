"""`rubric_judge`, and the rubrics that ship with the package."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypedDict, Unpack

from inspect_ai.scorer import Scorer, scorer
from pydantic import ValidationError

from evaltasks.calls.prompt_file import ReasoningEffort
from evaltasks.common.errors import UserError
from evaltasks.common.validation import explain
from evaltasks.common.wording import did_you_mean
from evaltasks.project.root import project_root, relative_name
from evaltasks.project.sources import snapshot
from evaltasks.scorers.judges.criteria import CriteriaCheck
from evaltasks.scorers.judges.measure import RubricCheck
from evaltasks.scorers.judges.rubric import SHIPPED, Rubric, RubricSettings, Section, read_rubric
from evaltasks.scorers.wrapper import MEAN, NAMED_MEAN, measure_scorer


class JudgeSettings(TypedDict, total=False):
    """The keys of a rubric's front matter that a shipped judge takes as arguments."""

    model: str
    model_digest: str
    version: str | int
    temperature: float
    top_p: float
    seed: int
    max_tokens: int
    reasoning_effort: ReasoningEffort
    reasoning_tokens: int
    sees: Sequence[Section]


@scorer(metrics=NAMED_MEAN)
def rubric_judge(path: str | Path) -> Scorer:
    """Ask a model to hold each answer against a rubric. The metric takes the rubric's name."""
    root = project_root()
    rubric = read_rubric(root / path)
    rubric = replace(rubric, sources=snapshot(root, [relative_name(root / path, root)]))
    return measure_scorer(RubricCheck(rubric).measure, named=True)


@scorer(metrics=MEAN)
def faithfulness(threshold: float | None = None, **settings: Unpack[JudgeSettings]) -> Scorer:
    """Whether the context supports all that the answer claims.

    Args:
        threshold: The lowest passing score, from 2 to 5. It is 4 unless given.
        settings: As in a rubric's front matter, such as `model` or `reasoning_effort`.
    """
    return _on_a_scale("faithfulness", threshold, settings)


@scorer(metrics=MEAN)
def relevance(threshold: float | None = None, **settings: Unpack[JudgeSettings]) -> Scorer:
    """Whether the answer addresses what was asked.

    Args:
        threshold: The lowest passing score, from 2 to 5. It is 4 unless given.
        settings: As in a rubric's front matter, such as `model` or `reasoning_effort`.
    """
    return _on_a_scale("relevance", threshold, settings)


@scorer(metrics=MEAN)
def completeness(threshold: float | None = None, **settings: Unpack[JudgeSettings]) -> Scorer:
    """Whether the answer covers all that the reference does.

    Args:
        threshold: The lowest passing score, from 2 to 5. It is 4 unless given.
        settings: As in a rubric's front matter, such as `model` or `reasoning_effort`.
    """
    return _on_a_scale("completeness", threshold, settings)


@scorer(metrics=MEAN)
def equivalence(threshold: float | None = None, **settings: Unpack[JudgeSettings]) -> Scorer:
    """Whether the answer means the same as the reference.

    Args:
        threshold: The lowest passing score, from 2 to 5. It is 4 unless given.
        settings: As in a rubric's front matter, such as `model` or `reasoning_effort`.
    """
    return _on_a_scale("equivalence", threshold, settings)


@scorer(metrics=MEAN)
def criteria(**settings: Unpack[JudgeSettings]) -> Scorer:
    """The share of the row's `expected.criteria` that a judge finds met, in one call a row.

    Args:
        settings: As in a rubric's front matter, such as `model` or `reasoning_effort`.
    """
    return measure_scorer(CriteriaCheck(_shipped("criteria", settings)).measure, named=False)


def _on_a_scale(name: str, threshold: float | None, settings: JudgeSettings) -> Scorer:
    if threshold is not None and not 1 < threshold <= 5:
        raise UserError(f"{name}: the threshold is the lowest passing score, from 2 to 5")
    return measure_scorer(RubricCheck(_shipped(name, settings, threshold)).measure, named=False)


def _shipped(name: str, settings: JudgeSettings, threshold: float | None = None) -> Rubric:
    known = JudgeSettings.__optional_keys__
    if unknown := sorted(settings.keys() - known):
        raise UserError(f"{name} has no setting {unknown[0]}{did_you_mean(unknown[0], known)}")
    rubric = read_rubric(SHIPPED / f"{name}.md")
    changes = {**settings, "threshold": threshold}
    given = rubric.settings.model_dump() | {k: v for k, v in changes.items() if v is not None}
    try:
        return replace(rubric, settings=RubricSettings.model_validate(given))
    except ValidationError as error:
        raise UserError(f"{name}: {explain(error)}") from None
