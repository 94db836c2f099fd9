"""From runs and their labels to each scorer's figures."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from evaltasks.common.wording import count, some
from evaltasks.gate.agreement import same_model
from evaltasks.record.run import Run
from evaltasks.report.phrases import not_run
from evaltasks.tools.labels.calibrate.agreement import agreement, agreement_by_tag, disagreements
from evaltasks.tools.labels.calibrate.answers import Answer, answers_of
from evaltasks.tools.labels.calibrate.result import CalibratedRun, Result, ScorerResult
from evaltasks.tools.labels.calibrate.sample import Sample
from evaltasks.tools.labels.calibrate.scorers import Pooled, length_bias, pairs
from evaltasks.tools.labels.calibrate.thresholds import thresholds
from evaltasks.tools.labels.file import Labels


@dataclass
class LabelledRun:
    run: Run
    labels: Labels

    def __post_init__(self) -> None:
        self.answers = answers_of(self.run, self.labels)
        self.labelled = [answer for answer in self.answers if answer.label]
        self.sample = Sample(self.run, self.answers, self.labels)


def measure(runs: Sequence[LabelledRun]) -> Result:
    pools: dict[tuple[str, str], Pooled] = {}
    for one in runs:
        for name in one.run.measured:
            info = one.run.metrics[name]
            pools.setdefault((name, info.definition), Pooled(name, info)).add(one.run, one.answers)
    results = []
    for one in runs:
        run = one.run
        scorers = [_scorer(one, pools[name, run.metrics[name].definition]) for name in run.measured]
        results.append(
            CalibratedRun(
                run.task,
                run.logs[0],
                run.system.model,
                len(one.answers),
                len(one.labelled),
                len(one.sample.answers),
                one.sample.corrected(None),
                scorers,
                list(_notes(one, scorers)),
                dict(Counter(a.label.by for a in one.labelled if a.label).most_common()),
            )
        )
    return Result(results, list(pairs(list(pools.values()))))


def scored_by(answers: Sequence[Answer], scorer: str) -> list[Answer]:
    return [answer for answer in answers if scorer in answer.said]


def _scorer(one: LabelledRun, pooled: Pooled) -> ScorerResult:
    run, name = one.run, pooled.name
    labelled, sampled = scored_by(one.labelled, name), scored_by(one.sample.answers, name)
    return ScorerResult(
        **vars(agreement(labelled, name)),
        name=name,
        judge=pooled.info.judge,
        task=run.task,
        log=run.logs[0],
        score=run.mean(name),
        corrected=one.sample.corrected(name) if sampled else None,
        sample=agreement(sampled, name) if sampled else None,
        tags=agreement_by_tag(labelled, name),
        thresholds=thresholds(sampled, name, pooled.info),
        length_bias=length_bias(sampled, name),
        own_model_bias=pooled.own_model_bias(),
        usage=run.judge_usage.get(name),
        disagreements=disagreements(labelled, name),
    )


def _notes(one: LabelledRun, scorers: Sequence[ScorerResult]) -> Iterator[str]:
    run = one.run
    yield from (
        f"This run is not whole, so its figures are not stored: {f}." for f in run.faults[:1]
    )
    yield from not_run(run.not_run)
    yield from one.sample.notes()
    tied = [a.row.id for a in one.answers if not a.label and one.labels.given(a.row.id, a.attempt)]
    if tied:
        yield f"People are split evenly on {count(len(tied), 'answer')}, left out: {some(tied)}."
    if lacking := [scorer.name for scorer in scorers if scorer.labelled and not scorer.corrected]:
        yield (
            f"No corrected score for {some(lacking)}: the labels leave too much of the run unseen. "
            "Label a random sample: evaltasks review"
        )
    for scorer in scorers:
        model, judge = run.system.model, scorer.judge
        if model and judge and same_model(model, judge) and not scorer.own_model_bias:
            yield (
                f"{scorer.name} judged its own model's answers. To measure whether it favours "
                "them, also name a log of another model whose answers are labelled."
            )
