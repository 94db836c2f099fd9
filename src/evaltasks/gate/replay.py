"""Whether a model changed behind its replayed replies, and what a report says about replay."""

from statistics import median

from evaltasks.common.wording import count, some
from evaltasks.gate.pairs import Pair
from evaltasks.record.recorded_call import of_the_system
from evaltasks.record.run import RowRecord, Run
from evaltasks.stats.sign_flip import p_of_drop

ALPHA = 0.01
"""Each refresh tests this, and few should blame a model that has not changed."""
FEWEST_ROWS_LOST = 2
TURN_IT_ON = (
    "The answers vary though the system's files did not change, so each run pays for them again "
    "and their noise reaches the gate. If the system calls a model, replay its replies: pass "
    "gateway=True to python_system, command_system or http_system(start=...)."
)
NOT_REACHED = (
    "No call came through the gateway, so none was replayed or held to the budget. If the system "
    "calls a model, its client must take its address from OPENAI_BASE_URL or its kin, and be "
    'created after the task: name a function as "module:function", and do not import it yourself.'
)
A_MODELS_SECONDS = 0.2
"""A system that answers faster than this has hardly waited for a model."""


def replay_notes(run: Run, baseline: Run | None) -> list[str]:
    """That the model changed and not the code, or how to turn replay on."""
    rows, pairs = run.rows.values(), _pairs(run, baseline) if baseline else []
    attempts = [one for row in rows for one in row.attempts]
    if run.holdout:
        return []
    if any(of_the_system(one.calls) for one in attempts):
        return _model_changed(run, baseline, pairs) if baseline else []
    same_system = baseline and run.system.fingerprint == (baseline.system.fingerprint or "")
    groups = [row.attempts for row in rows]
    groups += [[*was.attempts, *now.attempts] for was, now in pairs if same_system]
    varies = any(len({one.answer_hash for one in group if not one.failure}) > 1 for group in groups)
    if run.system.gateway:
        waited = bool(attempts) and median(one.seconds or 0 for one in attempts) >= A_MODELS_SECONDS
        lost = baseline and any(of_the_system(was.attempts[0].calls) for was, _ in pairs)
        return [NOT_REACHED] if (varies or waited or lost) and not run.faults else []
    return [TURN_IT_ON] if varies else []


def may_hide_a_worse_model(run: Run, baseline: Run, hard_limit: float) -> bool:
    """Whether the rows that a refresh asked anew fell so far as to put the others in doubt."""
    if not any(one.replayed for row in run.rows.values() for one in row.attempts):
        return False
    asked_again = _asked_again(_pairs(run, baseline))
    metrics = _comparable(run, baseline)
    for name in metrics:
        low, high = run.metrics[name].range or (0, 1)
        gains = _gains(name, run, asked_again)
        lost = -sum(gains) / (high - low)
        collapsed = lost >= FEWEST_ROWS_LOST and lost > hard_limit * len(gains)
        if collapsed or _fell(gains, len(metrics)):
            return True
    return False


def _pairs(run: Run, baseline: Run) -> list[Pair]:
    found = ((baseline.rows.get(now.id), now) for now in run.rows.values())
    return [(was, now) for was, now in found if was and was.hash == now.hash]


def _comparable(run: Run, baseline: Run) -> list[str]:
    return [
        name
        for name in run.measured
        if name in baseline.metrics
        and baseline.metrics[name].definition == run.metrics[name].definition
    ]


def _model_changed(run: Run, baseline: Run, pairs: list[Pair]) -> list[str]:
    asked_again = _asked_again(pairs)
    metrics = _comparable(run, baseline)
    worse = [name for name in metrics if _fell(_gains(name, run, asked_again), len(metrics))]
    if not worse:
        return []
    note = (
        f"{count(len(asked_again), 'row')} sent the model the same request as in the baseline, and "
        f"scored worse on {some(worse)}: "
    )
    replayed = [(was, now) for was, now in pairs if now.attempts[0].replayed]
    code_is_clear = (
        run.system.prompt_hash  # the reply is the answer
        or run.system.fingerprint == (baseline.system.fingerprint or "")
        or (
            replayed
            and all(w.attempts[0].reply_hash == n.attempts[0].reply_hash for w, n in replayed)
        )
    )
    if code_is_clear:
        return [note + "the model changed, and not the code."]
    return [note + "the model changed, or the code that handles its reply."]


def _asked_again(pairs: list[Pair]) -> list[Pair]:
    return [pair for pair in pairs if _same_request_asked_anew(*pair)]


def _same_request_asked_anew(was: RowRecord, now: RowRecord) -> bool:
    """By the first that was sent anew: the later requests of a chain quote the new replies."""
    before, after = (of_the_system(row.attempts[0].calls) for row in (was, now))
    if now.attempts[0].replayed:
        return False
    for old, new in zip(before, after, strict=False):
        if old.key != new.key or old.asked != new.asked:
            return old.key == new.key != ""
    return False


def _fell(gains: list[float], metrics_tested: int) -> bool:
    return bool(gains) and p_of_drop(gains) < ALPHA / metrics_tested


def _gains(metric: str, run: Run, pairs: list[Pair]) -> list[float]:
    sign = -1 if run.metrics[metric].better == "lower" else 1
    scores = ((was.score(metric), now.score(metric)) for was, now in pairs)
    return [sign * (now - was) for was, now in scores if was is not None and now is not None]
