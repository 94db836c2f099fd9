"""A log's place in a run, and the files from which it was made."""

from dataclasses import dataclass, field


@dataclass(slots=True, frozen=True)
class Checkout:
    """The state of the project when a run began."""

    task_file: str
    entry: str
    """Hashes what the policy says of how to run the task."""
    commit: str | None = None
    edited: dict[str, str] = field(default_factory=dict)
    """The hash of each tracked file that differed from the commit."""
    reports: list[str] = field(default_factory=list)
    """The files that the command was to write."""


@dataclass(slots=True, frozen=True)
class Part:
    """A log's place in an `evaltasks run` that wrote several."""

    batch: str
    round: int = 1
    shard: int = 1
    shards: int = 1
    extra_try: int = 0
    """From 1 on, the log holds extra tries of some rows, and no epoch."""
    same_answers: bool = False
    """That try asked only the scorers again."""
    tier: str | None = None
    """The one that the command asked for."""
    checkout: Checkout | None = None

    @property
    def is_first(self) -> bool:
        """Whether a run that ends with this log has no other."""
        return self.round == self.shards == 1 and not self.extra_try
