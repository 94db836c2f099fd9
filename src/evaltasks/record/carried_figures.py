"""Puts the carried rows into a log's own figures, which Inspect works out from samples alone."""

from inspect_ai.log import EvalLog, write_eval_log
from inspect_ai.scorer import SampleScore, Score
from inspect_ai.util import registry_create

from evaltasks.record.carried import carried_scores
from evaltasks.record.declared_metrics import figures_of
from evaltasks.record.log_metrics import number_of
from evaltasks.record.rates import scores_by_row


def count_carried_rows(log: EvalLog) -> None:
    """In a log that this process has just written, so that `inspect view` shows the whole set."""
    if not (carried := carried_scores(log)):
        return
    scores: dict[str, list[SampleScore]] = {}

    def add(scorer: str, row_id: str | int | None, score: Score) -> None:
        scores.setdefault(scorer, []).append(SampleScore(score=score, sample_id=row_id))

    for reduction in log.reductions or ():
        for logged in reduction.samples:
            add(reduction.scorer, logged.sample_id, logged)
    for row_id, row in carried.items():
        for scorer, score in row:
            add(scorer, row_id, score)
    for figure in figures_of(log):
        every = scores[figure.score.scorer]
        scored = [one for (one,) in scores_by_row(figure, every).values()]
        figure.score.scored_samples = len(scored)
        figure.score.unscored_samples = len(every) - len(scored)
        if scored:
            function = registry_create("metric", figure.function, **figure.logged.params)
            figure.logged.value = number_of(function(scored)) or 0.0  # type: ignore[arg-type]
    write_eval_log(log, log.location, header_only=True)
