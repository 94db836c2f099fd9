"""Joining the logs of one run: shards side by side, repeats on top of each other."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from evaltasks.common.wording import some
from evaltasks.record.part import Part
from evaltasks.record.run import RowRecord, Run
from evaltasks.record.usage import Usage


def join(parts: list[Run]) -> Run:
    """One run from its logs. Whatever does not fit becomes a fault of that run."""
    if len(parts) == 1 and _stands_alone(parts[0].part):
        return parts[0]
    parts = sorted(parts, key=lambda run: (run.part.round, run.part.shard) if run.part else (0, 0))
    whole = replace(parts[0], rows={}, logs=[], system_usage=Usage(), judge_usage={}, part=None)
    whole.faults = list(dict.fromkeys(fault for run in parts for fault in run.faults))
    whole.faults += [] if whole.faults else _misfits(parts)
    for run in parts:
        whole.logs += run.logs
        whole.system_usage += run.system_usage
        whole.metrics = {**whole.metrics, **run.metrics}
        for name, usage in run.judge_usage.items():
            whole.judge_usage[name] = whole.judge_usage.get(name, Usage()) + usage
        for row in run.rows.values():
            pooled: RowRecord = whole.rows.setdefault(row.id, replace(row, attempts=[]))
            pooled.attempts += row.attempts
    if whole.dataset.path is None:
        whole.hash_rows()
    return whole


def _stands_alone(part: Part | None) -> bool:
    return part is None or part.shards == part.round == 1


def _misfits(parts: list[Run]) -> list[str]:
    places = [run.part for run in parts if run.part]
    if len(places) < len(parts):
        return [f"{len(parts)} logs are named for one task; name one, or the logs of one run"]
    first = parts[0]
    for run in parts[1:]:
        for what, identity in _identity(run).items():
            if identity != _identity(first)[what]:
                return [
                    f"{run.logs[0]} is from another run than {first.logs[0]}: its {what} differs"
                ]
    return [fault for round_ in range(1, places[-1].round + 1) for fault in _gaps(places, round_)]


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
