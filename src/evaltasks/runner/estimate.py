"""What one epoch will cost, worked out without calling anything."""

from inspect_ai import Task

from evaltasks.calls.generate import usage_of
from evaltasks.calls.session import Session, using
from evaltasks.record.run import Run
from evaltasks.record.samples import question_of
from evaltasks.record.usage import Usage
from evaltasks.runner.estimate_result import Estimate, Item
from evaltasks.runner.evaluate import rubric_checks
from evaltasks.runner.jobs import Job
from evaltasks.scorers.judges.measure import RubricCheck

BYTES_PER_TOKEN = 4
# For what no baseline holds.
CONTEXT_TOKENS, ANSWER_TOKENS, VERDICT_TOKENS = 1000, 200, 100


def estimate(job: Job, baseline: Run | None, session: Session) -> Estimate:
    with using(session.with_judging(grader=job.roles.get("grader"))) as own:
        loaded = job.create_outside_an_eval()
        rows = len(loaded.dataset) * (loaded.epochs or 1)
        found = Estimate(job.name, rows, [_system(job, loaded, baseline, own)])
        for check in rubric_checks(loaded):
            if why_not := check.info().not_run:
                found.not_run[check.settings.name] = why_not
            else:
                found.items.append(_judge(check, loaded, baseline, own))
    return found


def _system(job: Job, loaded: Task, baseline: Run | None, session: Session) -> Item:
    rows = len(loaded.dataset) * (loaded.epochs or 1)
    model = job.model or (baseline and baseline.system.model)
    if baseline and baseline.system_usage.calls and model == baseline.system.model:
        each, basis = _times(baseline.system_usage, 1 / baseline.system_usage.calls), "the baseline"
    elif job.model:
        asked = _question_tokens(loaded) + CONTEXT_TOKENS
        each, basis = usage_of(job.model, asked, _answer_tokens(baseline), session), "a guess"
    else:
        each, basis = Usage(calls=1, unpriced=1), "it reports no cost"
    return Item("system", model or None, _times(each, rows), _times(each, rows), basis)


def _judge(check: RubricCheck, loaded: Task, baseline: Run | None, session: Session) -> Item:
    name, info = check.settings.name, check.info()
    asked = [one for one in loaded.dataset if one.target or check.settings.needs != "reference"]
    rows = len(asked)
    shown = _tokens(check.rubric.text) + _question_tokens(loaded) + _answer_tokens(baseline)
    if "reference" in check.settings.sees:
        shown += sum(_tokens("".join(sample.target)) for sample in asked) // max(1, rows)
    shown += CONTEXT_TOKENS * ("context" in check.settings.sees)
    each = usage_of(info.judge or "", shown, VERDICT_TOKENS, session)
    known, regraded = 0, 0
    if baseline and name in baseline.metrics:
        held = sum(str(sample.id) in baseline.rows for sample in asked)
        same_judge = baseline.metrics[name].definition == info.definition
        known, regraded = (held, 0) if same_judge else (0, held)
    most = rows * (loaded.epochs or 1) + regraded
    return Item(name, info.judge, _times(each, rows - known), _times(each, most), "a guess")


def _question_tokens(loaded: Task) -> int:
    return sum(_tokens(question_of(sample.input)) for sample in loaded.dataset) // len(
        loaded.dataset
    )


def _answer_tokens(baseline: Run | None) -> int:
    rows = baseline.rows.values() if baseline else ()
    sizes = [_tokens(one.answer) for row in rows for one in row.attempts if one.answer]
    return sum(sizes) // len(sizes) if sizes else ANSWER_TOKENS


def _tokens(text: str) -> int:
    return len(text.encode()) // BYTES_PER_TOKEN + 1


def _times(usage: Usage, factor: float) -> Usage:
    calls, tokens, unpriced = (
        round(n * factor) for n in (usage.calls, usage.tokens, usage.unpriced)
    )
    return Usage(calls, tokens=tokens, usd=usage.usd * factor, unpriced=unpriced)
