"""What makes two rows the same row."""

from collections import Counter
from contextlib import suppress
from typing import Any

from evaltasks.common.hashing import digest
from evaltasks.dataset.media import Media
from evaltasks.dataset.row import Row
from evaltasks.dataset.turns import goal_of, turns_of


def content_line(row: Row, media: Media) -> dict[str, Any]:
    """The row as it is hashed: as in JSONL, with each image or file known by its content."""
    line = row.plain()
    for message in line["input"] if row.media else ():
        for part in message["content"] if isinstance(message["content"], list) else ():
            if part["type"] != "text":
                part[part["type"]] = media.of(part).hash
    return line


def row_hash(row: Row, line: dict[str, Any]) -> str:
    """Covers what a score depends on, so that a row with a new tag stays comparable.

    Variables, turns and a goal add a second part after a dot. The first part alone is the hash that
    format 1 of the stored files has for such a row. `line` is its `content_line`.
    """
    first = digest([line["input"], line.get("expected")], 12)
    rest = beside_input(row, expected=True)
    return f"{first}.{digest(rest, 12)}" if rest else first


def beside_input(row: Row, expected: bool = False) -> dict[str, Any]:
    """The variables, turns and goal that the row has, with or without what the turns expect."""
    if not (metadata := row.model_extra):
        return {}
    found: dict[str, Any] = {"vars": row.variables, "goal": goal_of(metadata)}
    with suppress(ValueError):  # a column of that name may hold something else, such as a count
        found["turns"] = [
            [turn.input, turn.expected.model_dump(mode="json", exclude_defaults=True)]
            if expected and turn.expected
            else turn.input
            for turn in turns_of(metadata)
        ]
    return {key: value for key, value in found.items() if value}


def full_id(row: Row) -> str:
    """A hash of all that a system is told."""
    rest = beside_input(row)
    return digest([row.plain_input, rest], 12) if rest else row.default_id()


def tell_apart(unnamed: list[Row], always: bool) -> None:
    """One question under two plans is two rows. A question that stands alone keeps its id."""
    copies = Counter(row.id for row in unnamed)
    for row in unnamed:
        if always or copies[row.id] > 1:
            row.id = full_id(row)
