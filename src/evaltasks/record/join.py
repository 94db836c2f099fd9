"""Joining the logs of one run: shards side by side, repeats and extra tries on top."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from evaltasks.common.wording import count, some
from evaltasks.record.pairing import counterparts, same_content
from evaltasks.record.part import Part
from evaltasks.record.run import Attempt, Run
from evaltasks.record.usage import Usage


def join(parts: list[Run]) -> Run:
    """One run from its logs. Whatever does not fit becomes a fault of that run."""
    if len(parts) == 1 and (parts[0].part is None or parts[0].part.is_first):
        return parts[0]
    parts = sorted(parts, key=_place)
    whole = replace(parts[0], rows={}, logs=[], system_usage=Usage(), judge_usage={})
    whole.faults = list(dict.fromkeys(fault for run in parts for fault in run.faults))
    whole.faults += [] if whole.faults else _misfits(parts)
    if whole.part and whole.part.shards > 1:
        whole.inspect_figures = {}  # they are of one shard
    for run in parts:
        part = run.part or Part("")
        whole.logs += run.logs
        whole.system_usage += Usage() if part.same_answers else run.system_usage
        for name, usage in run.judge_usage.items():
            whole.judge_usage[name] = whole.judge_usage.get(name, Usage()) + usage
        if part.extra_try:
            _add_tries(whole, run, part.same_answers)
        else:
            _add_epochs(whole, run, is_repeat=part.round > 1)
    if whole.dataset.path is None:
        whole.hash_rows()
    return whole


def _place(run: Run) -> tuple[int, int, int]:
    return (run.part.extra_try, run.part.round, run.part.shard) if run.part else (0, 0, 0)


def _add_epochs(whole: Run, run: Run, is_repeat: bool) -> None:
    whole.metrics = run.metrics | whole.metrics
    ids = _ids_in(whole, run) if is_repeat else {row_id: row_id for row_id in run.rows}
    if strangers := len(run.rows) - len(ids):
        whole.faults.append(f"a repeat has {count(strangers, 'row')} that the first epoch lacks")
    for row_id, pooled_id in ids.items():
        row = run.rows[row_id]
        pooled = whole.rows.setdefault(pooled_id, replace(row, attempts=[], tries=[]))
        pooled.attempts += row.attempts


def _add_tries(whole: Run, run: Run, same_answers: bool) -> None:
    for row_id, pooled_id in _ids_in(whole, run).items():
        pooled, tries = whole.rows[pooled_id], run.rows[row_id].attempts
        if same_answers:
            pooled.attempts = [_filled(one, tries) for one in pooled.attempts]
            tries = [replace(tries[0], scores={})]  # it is no further evidence on the system
        pooled.tries += tries


def _filled(attempt: Attempt, rescored: list[Attempt]) -> Attempt:
    """With the scores that it lacked, where the scorers gave them when asked again."""
    again = next((one for one in rescored if one.same_reply(attempt)), attempt)
    lacking = [name for name, score in attempt.scores.items() if score is None]
    given = [name for name in lacking if again.scores.get(name) is not None]
    return replace(
        attempt,
        scores=attempt.scores | {name: again.scores[name] for name in given},
        why=attempt.why | {name: again.why[name] for name in given if name in again.why},
        verdicts=attempt.verdicts | {n: again.verdicts[n] for n in given if n in again.verdicts},
    )


def _ids_in(whole: Run, run: Run) -> dict[str, str]:
    """A shuffled dataset numbers its rows anew in each pass."""
    return {
        row_id: pooled_id
        for row_id, pooled_id in counterparts(run, whole).items()
        if same_content(whole.rows[pooled_id], run.rows[row_id], whole.format)
    }


def _misfits(parts: list[Run]) -> list[str]:
    places = [run.part for run in parts if run.part]
    if len(places) < len(parts):
        return [f"{len(parts)} logs are named for one task; name one, or the logs of one run"]
    first = parts[0]
    for run in parts[1:]:
        for what, identity in _identity(run).items():
            if identity != _identity(first)[what] and not (what == "scoring" and _is_later(run)):
                return [
                    f"{run.logs[0]} is from another run than {first.logs[0]}: its {what} differs"
                ]
    epochs = [place for place in places if not place.extra_try]
    rounds = range(1, max((place.round for place in epochs), default=1) + 1)
    return [fault for round_ in rounds for fault in _gaps(epochs, round_)]


def _is_later(run: Run) -> bool:
    """Such a log may hold only some rows, and so only some metrics."""
    return bool(run.part and (run.part.extra_try or run.part.round > 1))


def _gaps(places: list[Part], round_: int) -> Iterator[str]:
    of_repeat = f" of repeat {round_}" if round_ > 1 else ""
    sizes = sorted({place.shards for place in places if place.round == round_}) or [1]
    if len(sizes) > 1:
        yield f"the shards are from different runs: one of {sizes[0]} shards, one of {sizes[1]}"
        return
    seen = Counter(place.shard for place in places if place.round == round_)
    names = {f"{number}/{sizes[0]}": seen[number] for number in range(1, sizes[0] + 1)}
    if missing := [name for name, times in names.items() if not times]:
        yield f"shard {some(missing)}{of_repeat} is missing"
    if doubled := [name for name, times in names.items() if times > 1]:
        yield f"shard {some(doubled)}{of_repeat} is there twice"


def _identity(run: Run) -> dict[str, object]:
    assert run.part is not None
    return {
        "dataset or tier": run.dataset if run.dataset.path else None,
        # A service may route each request to another model. Its fingerprint says what it is.
        "system": replace(run.system, model=None),
        "scoring": run.metrics,
        "commit": run.origin.commit,
        "batch": run.part.batch,
    }
