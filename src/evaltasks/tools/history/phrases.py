"""What the history says of one merge."""

from collections.abc import Iterator

from evaltasks.common.wording import one_line
from evaltasks.tools.history.trend import Merge

KEY = "A: it became the anchor. O: it was overridden. E: it edited the yardstick."


def name(merge: Merge) -> str:
    """`3f2a1c9 Shorten the prompt`"""
    return f"{(merge.entry.commit or '-')[:7]} {one_line(merge.subject, 50)}".strip()


def date(merge: Merge) -> str:
    return merge.entry.created[:10]


def letters(merge: Merge) -> str:
    """As `KEY` explains them."""
    return "A" * merge.anchored + "O" * bool(merge.entry.override) + "E" * bool(merge.edits)


def events(merge: Merge) -> Iterator[tuple[str, str]]:
    if override := merge.entry.override:
        yield "override", f"by {override.by}: {override.reason}"
        yield from (("accepted", loss) for loss in override.accepted[:3])
    if merge.edits:
        yield "edits", ", ".join(merge.edits)


def moved(merge: Merge, metric: str, most: int) -> str:
    """`2 worse (pq-1, pq-9), 1 better (pq-4)`, with at most `most` ids each way."""
    if not (rows := merge.entry.moved.get(metric)):
        return ""
    ways = (("worse", rows.worse, rows.worse_ids), ("better", rows.better, rows.better_ids))
    return ", ".join(
        f"{total:,} {way}{_ids(ids[:most], total)}" for way, total, ids in ways if total
    )


def all_moved(merge: Merge, most: int) -> str:
    found = ((metric, moved(merge, metric, most)) for metric in merge.entry.moved)
    return "; ".join(f"{metric} {rows}" for metric, rows in found if rows)


def _ids(ids: list[str], total: int) -> str:
    shown = [*(one_line(row_id, 40) for row_id in ids), *["..."] * (total > len(ids))]
    return f" ({', '.join(shown)})" if ids else ""
