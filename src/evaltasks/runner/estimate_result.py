"""A run that has not happened yet."""

from dataclasses import dataclass, field

from evaltasks.record.usage import Usage


@dataclass
class Item:
    """The calls to the system, or to one judge."""

    name: str
    model: str | None
    least: Usage
    """If every answer is the baseline's."""
    most: Usage
    """If none is."""
    basis: str
    """Where the size of a call comes from."""


@dataclass
class Estimate:
    task: str
    rows: int
    items: list[Item]
    not_run: dict[str, str] = field(default_factory=dict)
