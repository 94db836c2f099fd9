"""The blocks that a report is made of. A report is a sequence of them.

All text is plain, and may be anyone's: each renderer makes it safe for its format. A block with
nothing in it is left out, and so is one that a format cannot show.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

lazy from evaltasks.record.metric import Scale
lazy from evaltasks.record.run import Run

Tone = Literal["good", "doubt", "bad", "error", "plain"]
"""A colour or a sign. The word beside it carries the meaning."""
Interval = tuple[float, float]


@dataclass(frozen=True)
class Headline:
    """`REGRESSED  policy_qa, 200 rows`. With no verdict it is a plain heading."""

    verdict: str
    subject: str = ""
    tone: Tone = "plain"
    level: Literal[1, 2] = 1


@dataclass(frozen=True)
class Notes:
    """Sentences, one to a line. In a terminal, a line keeps the spaces that it starts with."""

    lines: Sequence[str]
    style: Literal["list", "plain", "quiet"] = "list"
    """Markdown gives a `list` bullets. A page shows what is `quiet` in small print."""


@dataclass(frozen=True)
class Bar:
    """A value and its interval, which a page draws in a cell."""

    value: float
    interval: Interval
    scale: Interval = (0.0, 1.0)
    marks: Sequence[float] = ()
    """Upright lines, such as at zero."""
    under: bool = False
    """Under the cell's text, and not before it."""


@dataclass(frozen=True)
class Cell:
    """A table's cell that a page shows as more than its text."""

    text: str
    tone: Tone | None = None
    bar: Bar | None = None
    badges: Sequence[tuple[str, Tone]] = ()
    """Words that only a page shows, after the text."""

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Table:
    headings: Sequence[str]
    """Empty for a table that has none."""
    rows: Sequence[Sequence[str | Cell]]
    align: str
    """A `<` or `>` for each column."""
    label: str = "Table"
    """What a screen reader calls it."""


@dataclass(frozen=True)
class ShownRow:
    """One example, such as a row of a dataset or an alarm, with labelled texts beneath it."""

    name: str
    text: str = ""
    details: Sequence[tuple[str, str]] = ()


@dataclass(frozen=True)
class Rows:
    rows: Sequence[ShownRow]
    more: str = ""
    """The last line: `and 20 more: ...`."""
    width: int = 100
    """Where a terminal cuts each text."""
    whole: Collection[str] = ()
    """The labels whose texts are not cut short, since their ends matter."""


@dataclass(frozen=True)
class Group:
    """Blocks that a terminal prints with no blank line between them."""

    blocks: Report


@dataclass(frozen=True)
class Section:
    """Blocks under a title. A terminal indents them."""

    title: str
    blocks: Report


@dataclass(frozen=True)
class Fold:
    """Blocks that open on a click. A terminal prints them, without the summary."""

    summary: str
    blocks: Report


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    interval: Interval | None = None
    """Around `y`."""
    note: str = ""
    """Shown under the pointer."""
    label: str = ""
    """A letter or two: drawn in the point of a scatter, and above that of a line."""
    hollow: bool = False
    level: float | None = None
    """In a line chart: where the dashed line is from here on."""


@dataclass(frozen=True)
class LineChart:
    """On a page: values as a line, with their intervals as a band."""

    title: str
    points: Sequence[Point]
    """In order. `x` is a POSIX time, unless there are `ticks`."""
    events: Sequence[tuple[float, str]] = ()
    """Each is an `x` and what happened there, such as an alarm; drawn as an upright line."""
    level: float | None = None
    """A value to draw a dashed line at, such as the reference."""
    ticks: Sequence[tuple[float, str]] = ()
    """Places along the bottom and their names, from the first point's to the last's."""
    form: str = "{:.4g}"
    """Spells a `y`."""
    small: bool = False
    """One of several in a row."""


@dataclass(frozen=True)
class Scatter:
    """On a page: scores against something else, each with its interval and its label."""

    title: str
    points: Sequence[Point]
    across: str
    """What `x` is."""
    form: str = "{:.4g}"
    """Spells an `x`."""


@dataclass(frozen=True)
class SideBySide:
    """On a page: every row of the last run, beside the same row of another."""

    runs: Mapping[str, Run]
    scales: Mapping[str, Scale]
    """By metric."""
    worst: Sequence[str] = ()
    """The ids of the rows that got worse, the worst first. With any, the page opens on them."""
    columns: Collection[str] = ()
    """Those by whose values the rows can be filtered, besides their tags and classes."""


Block = Headline | Notes | Table | Rows | Group | Section | Fold | LineChart | Scatter | SideBySide
Report = Sequence[Block]
