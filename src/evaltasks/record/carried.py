"""Unchanged rows, which a log carries in its header instead of as samples.

Each is one of Inspect's early stops, whose metadata holds the row's reply and scores.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any, cast

from inspect_ai.log import EvalLog, EvalSample
from inspect_ai.model import ModelOutput
from inspect_ai.scorer import Score
from inspect_ai.util import EarlyStop
from pydantic import ConfigDict, TypeAdapter

from evaltasks.record.packing import seal, unseal
from evaltasks.record.stamp import KEY, score_facts

MANAGER = f"{KEY} replay"
SCORES = TypeAdapter(list[Score], config=ConfigDict(ser_json_inf_nan="constants"))


@dataclass(slots=True)
class CarriedRow:
    input: str | list[dict[str, Any]]
    target: list[str]
    model: str
    answer: str
    metadata: dict[str, Any] = field(default_factory=dict)
    store: dict[str, Any] = field(default_factory=dict)


def carry(row_id: str | int, epoch: int, row: CarriedRow, scores: list[Score]) -> EarlyStop:
    sealed = SCORES.dump_json(scores, exclude_defaults=True).decode()
    metadata: dict[str, Any] = {"row": seal(row), "scores": sealed}
    return EarlyStop(id=row_id, epoch=epoch, reason="replayed and unchanged", metadata=metadata)


def carried_count(log: EvalLog) -> int:
    return len(_stops(log))


def carried_scores(log: EvalLog) -> dict[str, list[tuple[str, Score]]]:
    """Each carried row's scores, by scorer.

    Empty once `inspect score` has scored the samples anew, as it leaves these rows out.
    """
    stopping = log.results and log.results.early_stopping
    if not stopping or stopping.manager != MANAGER:
        return {}
    known = cast(dict[str, Any], stopping.metadata)
    firsts = [score_facts(one.samples[0].metadata) for one in log.reductions or () if one.samples]
    same_pass = all(facts and facts.scoring_pass == known["scoring_pass"] for facts in firsts)
    if not (same_pass and known["scorers"]):  # their names come from a sample that was scored
        return {}
    return {
        str(stop.id): list(
            zip(known["scorers"], SCORES.validate_json(_part(stop, "scores")), strict=True)
        )
        for stop in stopping.early_stops
    }


def carried_samples(log: EvalLog, ids: Collection[str] | None = None) -> Iterator[EvalSample]:
    """The carried rows as samples with no events."""
    scores = carried_scores(log)
    for stop in _stops(log):
        if str(stop.id) not in scores or (ids is not None and str(stop.id) not in ids):
            continue
        row = unseal(CarriedRow, _part(stop, "row"))
        output = ModelOutput.from_content(row.model, row.answer)
        given = row.input
        asked = [{"role": "user", "content": given}] if isinstance(given, str) else given
        yield EvalSample.model_validate(
            {
                "id": stop.id,
                "epoch": stop.epoch,
                "input": given,
                "target": row.target,
                "messages": [*asked, output.message],
                "output": output,
                "scores": dict(scores[str(stop.id)]),
                "metadata": row.metadata,
                "store": row.store,
            }
        )


def _stops(log: EvalLog) -> list[EarlyStop]:
    stopping = log.results and log.results.early_stopping
    return stopping.early_stops if stopping and stopping.manager == MANAGER else []


def _part(stop: EarlyStop, name: str) -> str:
    return str((stop.metadata or {})[name])
