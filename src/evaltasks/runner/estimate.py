"""What one epoch will cost, worked out without calling anything."""

from inspect_ai import Task
from inspect_ai.scorer import Scorer

from evaltasks.calls.prices import BYTES_PER_TOKEN, usage_of
from evaltasks.calls.session import Session, using
from evaltasks.common.inspect_quirks import params_of, registered_as
from evaltasks.record.recorded_call import of_the_system
from evaltasks.record.run import Run
from evaltasks.record.samples import question_of
from evaltasks.record.usage import Usage
from evaltasks.runner.estimate_result import Estimate, Item
from evaltasks.runner.evaluate import inspects_judge, number_rows, rubric_checks
from evaltasks.runner.jobs import Job
from evaltasks.scorers.case import scripted
from evaltasks.scorers.judges.measure import RULES_ONLY, RubricCheck
from evaltasks.scorers.judges.role import parse_role

# For what no baseline holds.
CONTEXT_TOKENS, ANSWER_TOKENS, VERDICT_TOKENS, INSTRUCTION_TOKENS = 1000, 200, 100, 300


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
        shown = INSTRUCTION_TOKENS + _question_tokens(loaded) + 2 * _answer_tokens(baseline)
        for scorer in loaded.scorer or ():
            if (name := inspects_judge(scorer)) and own.judging.off:
                found.not_run[name] = RULES_ONLY
            elif name:
                item = _inspects_judge(name, scorer, job, shown, own)
                known = _replayable(loaded, baseline, judging=True) if baseline else 0
                item.least, item.most = _times(item.most, rows - known), _times(item.most, rows)
                found.items.append(item)
    return found


def _system(job: Job, loaded: Task, baseline: Run | None, session: Session) -> Item:
    rows = len(loaded.dataset) * (loaded.epochs or 1)
    given = str(loaded.model) if loaded.model else job.model
    model = given or (baseline.system.model if baseline else None)
    known = baseline if baseline and model == baseline.system.model else None
    if known and (recorded := _recorded(known)):
        total, attempts = recorded
        least = _times(total, (rows - _replayable(loaded, known)) / attempts)
        return Item("system", model, least, _times(total, rows / attempts), "the baseline")
    if known and known.system_usage.calls:
        each, basis = _times(known.system_usage, 1 / known.system_usage.calls), "the baseline"
    elif given:
        asked, prices = _question_tokens(loaded) + CONTEXT_TOKENS, session.policy.prices
        each, basis = usage_of(given, asked, _answer_tokens(baseline), prices), "a guess"
    else:
        each, basis = Usage(calls=1, unpriced=1), "it reports no cost"
    calls = _times(each, _replies(loaded) * (loaded.epochs or 1))
    return Item("system", model, calls, calls, basis)


def _replies(loaded: Task) -> int:
    """In one epoch. A simulated user's turns cannot be known, and are left out."""
    info = registered_as(loaded.solver)
    if not (info and info.name.endswith("/conversation")):
        return len(loaded.dataset)
    return sum(1 + len(scripted(sample.metadata or {})) for sample in loaded.dataset)


def _recorded(baseline: Run) -> tuple[Usage, int] | None:
    """What the baseline's model calls used, and in how many attempts."""
    made = (of_the_system(one.calls) for row in baseline.rows.values() for one in row.attempts)
    attempts = list(filter(None, made))
    calls = (call for one in attempts for call in one)
    used = (Usage(1, 0, call.tokens, call.usd or 0, int(call.usd is None)) for call in calls)
    return (sum(used, Usage()), len(attempts)) if attempts else None


def _replayable(loaded: Task, baseline: Run, judging: bool = False) -> int:
    """The attempts of which the baseline holds every reply to the system, or to its judges."""
    number_rows(loaded)
    rows = filter(None, (baseline.rows.get(str(sample.id)) for sample in loaded.dataset))
    attempts = (one for row in rows for one in row.attempts[: loaded.epochs or 1])
    made = ([call for call in one.calls if call.judging == judging] for one in attempts)
    return sum(all(call.reply is not None for call in calls) for calls in made if calls)


def _inspects_judge(name: str, scorer: Scorer, job: Job, shown: int, session: Session) -> Item:
    """For one row."""
    options = params_of(scorer)
    role = job.roles.get(options.get("model_role") or "grader")
    given = options.get("model") or (role and parse_role(role).name) or job.model or ""
    models = list(map(str, given if isinstance(given, list) else [given]))
    calls = (usage_of(model, shown, 2 * VERDICT_TOKENS, session.policy.prices) for model in models)
    usage = sum(calls, Usage())
    return Item(name, ", ".join(models) or None, usage, usage, "a guess")


def _judge(check: RubricCheck, loaded: Task, baseline: Run | None, session: Session) -> Item:
    name, info = check.settings.name, check.info()
    asked = [one for one in loaded.dataset if one.target or check.settings.needs != "reference"]
    rows = len(asked)
    shown = _tokens(check.rubric.text) + _question_tokens(loaded) + _answer_tokens(baseline)
    if "reference" in check.settings.sees:
        shown += sum(_tokens("".join(sample.target)) for sample in asked) // max(1, rows)
    shown += CONTEXT_TOKENS * ("context" in check.settings.sees)
    each = usage_of(info.judge or "", shown, VERDICT_TOKENS, session.policy.prices)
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
