"""`rubric_judge`, and the rubrics that ship with the package."""

from dataclasses import replace
from pathlib import Path

from inspect_ai.scorer import Scorer, scorer

from evaltasks.common.errors import UserError
from evaltasks.project.root import project_root, relative_name
from evaltasks.project.sources import snapshot
from evaltasks.scorers.judges.measure import judge_measure
from evaltasks.scorers.judges.rubric import SHIPPED, read_rubric
from evaltasks.scorers.wrapper import MEAN, NAMED_MEAN, measure_scorer


@scorer(metrics=NAMED_MEAN)
def rubric_judge(path: str | Path) -> Scorer:
    """Ask a model to hold each answer against a rubric. The metric takes the rubric's name."""
    root = project_root()
    rubric = read_rubric(root / path)
    rubric = replace(rubric, sources=snapshot(root, [relative_name(root / path, root)]))
    return measure_scorer(judge_measure(rubric), named=True)


@scorer(metrics=MEAN)
def faithfulness(threshold: float | None = None) -> Scorer:
    """Whether the context supports all that the answer claims."""
    return _shipped("faithfulness", threshold)


@scorer(metrics=MEAN)
def relevance(threshold: float | None = None) -> Scorer:
    """Whether the answer addresses what was asked."""
    return _shipped("relevance", threshold)


@scorer(metrics=MEAN)
def completeness(threshold: float | None = None) -> Scorer:
    """Whether the answer covers all that the reference does."""
    return _shipped("completeness", threshold)


@scorer(metrics=MEAN)
def equivalence(threshold: float | None = None) -> Scorer:
    """Whether the answer means the same as the reference."""
    return _shipped("equivalence", threshold)


def _shipped(name: str, threshold: float | None) -> Scorer:
    rubric = read_rubric(SHIPPED / f"{name}.md")
    if threshold is not None:
        if not 1 < threshold <= 5:
            raise UserError(f"{name}: the threshold is the lowest passing score, from 2 to 5")
        settings = rubric.settings.model_copy(update={"threshold": float(threshold)})
        rubric = replace(rubric, settings=settings)
    return measure_scorer(judge_measure(rubric), named=False)
