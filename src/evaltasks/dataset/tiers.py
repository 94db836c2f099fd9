"""Which rows each tier runs."""

from collections import Counter

from evaltasks.common.hashing import digest
from evaltasks.common.policy import Tier
from evaltasks.dataset.row import Row

SMOKE_ROWS = 200
ROWS_PER_TAG = 5


def split_of(rows: list[Row], tier: Tier) -> list[Row]:
    """The holdout for a release, and everything else for the other tiers."""
    return [row for row in rows if (row.split == "holdout") == (tier == "release")]


def smoke_rows(rows: list[Row]) -> list[Row]:
    """All critical rows, a few of each tag, then the rest in the order of their hashes.

    A row's place in that order depends on its id alone, so a new row displaces about one other.
    """
    if len(rows) <= SMOKE_ROWS:
        return rows
    ranked = sorted(rows, key=lambda row: digest(row.id))
    chosen = {row.id for row in rows if row.critical}
    for depth in range(1, ROWS_PER_TAG + 1):
        seen: Counter[str] = Counter()
        for row in ranked:
            seen.update(row.tags)
            if len(chosen) < SMOKE_ROWS and any(seen[tag] == depth for tag in row.tags):
                chosen.add(row.id)
    for row in ranked:
        if len(chosen) < SMOKE_ROWS:
            chosen.add(row.id)
    return [row for row in rows if row.id in chosen]
