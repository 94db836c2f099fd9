"""A log's place in a run."""

from dataclasses import dataclass


@dataclass(slots=True, frozen=True)
class Part:
    """A log's place in an `evaltasks run` that wrote several."""

    batch: str
    round: int = 1
    shard: int = 1
    shards: int = 1
