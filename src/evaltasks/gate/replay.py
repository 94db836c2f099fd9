"""What a report says about replay."""

from evaltasks.common.wording import count, some
from evaltasks.record.run import RowRecord, Run
from evaltasks.stats.sign_flip import p_of_drop

ALPHA = 0.05
TURN_IT_ON = (
    "The answers vary though the system's files did not change, so each run pays for them again "
    "and their noise reaches the gate. If the system calls a model, replay its replies: pass "
    "gateway=True to python_system, command_system or http_system(start=...)."
)


def replay_notes(run: Run, baseline: Run | None) -> list[str]:
    """That the model changed and not the code, or how to turn replay on."""
    rows = run.rows.values()
    pairs = [
        (was, now)
        for now in rows
        if baseline and (was := baseline.rows.get(now.id)) and was.hash == now.hash
    ]
    if any(one.calls for row in rows for one in row.attempts):
        return _model_changed(run, baseline, pairs) if baseline else []
    same_system = baseline and run.system.fingerprint == (baseline.system.fingerprint or "")
    groups = [row.attempts for row in rows]
    groups += [[*was.attempts, *now.attempts] for was, now in pairs if same_system]
    varies = any(len({one.answer_hash for one in group if not one.failure}) > 1 for group in groups)
    return [TURN_IT_ON] if varies and not run.holdout else []


def _model_changed(run: Run, baseline: Run, pairs: list[tuple[RowRecord, RowRecord]]) -> list[str]:
    asked_again = [(was, now) for was, now in pairs if _same_request_asked_anew(was, now)]
    metrics = [
        name
        for name in run.measured
        if name in baseline.metrics
        and baseline.metrics[name].definition == run.metrics[name].definition
    ]
    worse = [
        name
        for name in metrics
        if (drops := _drops(name, run, asked_again)) and p_of_drop(drops) < ALPHA / len(metrics)
    ]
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


def _same_request_asked_anew(was: RowRecord, now: RowRecord) -> bool:
    """Only the first: the later requests of a chain quote the new replies."""
    before, after = was.attempts[0], now.attempts[0]
    if after.replayed or not (before.calls and after.calls):
        return False
    first = after.calls[0]
    return first.key == before.calls[0].key != "" and first.asked != before.calls[0].asked


def _drops(metric: str, run: Run, pairs: list[tuple[RowRecord, RowRecord]]) -> list[float]:
    sign = -1 if run.metrics[metric].better == "lower" else 1
    scores = ((was.score(metric), now.score(metric)) for was, now in pairs)
    return [sign * (now - was) for was, now in scores if was is not None and now is not None]
