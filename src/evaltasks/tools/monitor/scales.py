"""The scores that come with traces: their scales, and the values that are off them."""

import shlex
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from evaltasks.common.wording import count, one_line
from evaltasks.privacy.masking import mask
from evaltasks.record.metric import Scale
from evaltasks.stats.intervals import share_interval
from evaltasks.tools.monitor.trace import Given

UNIT = (0.0, 1.0)
THUMBS, ESCALATED = "thumbs", "escalated"
GIVEN = " (given)"
"""Ends the name of a given score when one of the task's has that name."""
MOST_NAMES = 50
STRAY_SHARE = 0.05


@dataclass(frozen=True)
class GivenScale:
    """The scale of a score that comes with traces."""

    scale: Scale
    labels: tuple[str, ...] = ()
    """For a score given in words: from the worst to the best."""

    @classmethod
    def between(cls, worst: float, best: float) -> GivenScale:
        ends = min(worst, best), max(worst, best)
        return cls(Scale("higher" if worst < best else "lower", ends))

    @classmethod
    def of_labels(cls, labels: list[str]) -> GivenScale:
        return cls(Scale("higher", UNIT), tuple(label.strip().lower() for label in labels))


OURS = {THUMBS: GivenScale.between(0, 1), ESCALATED: GivenScale.between(1, 0)}
"""The two scores that our own trace format defines."""
UNDECLARED = GivenScale(Scale(None, UNIT))
# Words that stand for a number, unless a scale has labels of its own.
WORDS = dict.fromkeys(("up", "thumbs_up", "positive", "pass", "correct", "true", "yes"), 1.0)
WORDS |= dict.fromkeys(("down", "thumbs_down", "negative", "fail", "incorrect", "false", "no"), 0.0)


@dataclass
class _Census:
    """The values of one score in this run's files."""

    seen: int = 0
    stray: int = 0
    downvotes: int = 0
    """Values of -1 with no scale declared. They count as 0 when the only other value is 1."""
    between: int = 0
    new: int = 0
    new_strays: int = 0


class Scales:
    def __init__(self, declared: Mapping[str, GivenScale | None]) -> None:
        """None leaves a score out."""
        self._declared = declared
        self._census: dict[str, _Census] = defaultdict(_Census)
        self._too_many = False

    def is_off(self, name: str) -> bool:
        return name in self._declared and self._declared[name] is None

    def of(self, name: str) -> GivenScale:
        return self._declared.get(name) or OURS.get(name, UNDECLARED)

    def is_blank(self, name: str, given: Given) -> bool:
        """The word `none` says that there is no score, unless it is a label of the scale."""
        return given == "none" and given not in self.of(name).labels

    def survey(self, scores: Mapping[str, Given]) -> None:
        """Before any is counted: on a scale of 1 to 5, a 1 must not pass for the best score."""
        for name, given in scores.items():
            if self.is_off(name) or self.is_blank(name, given):
                continue
            if name not in self._census and len(self._census) >= MOST_NAMES:
                self._too_many = True
                continue
            census, value = self._census[name], self._number(name, given)
            census.seen += 1
            census.stray += value is None
            census.downvotes += given == -1 and name not in self._declared and name != THUMBS
            census.between += isinstance(given, float) and 0 <= given < 1

    def value(self, name: str, given: Given) -> float | None:
        """The number that a watched score's value stands for. None when it is off the scale."""
        return None if given == -1 and _misread(self._census[name]) else self._number(name, given)

    def count_new(self, name: str, value: float | None) -> None:
        """Take note of a value that no earlier run has met."""
        self._census[name].new += 1
        self._census[name].new_strays += value is None

    @property
    def watched(self) -> list[str]:
        return [name for name in self._census if self._fits(name)]

    @property
    def unread(self) -> dict[str, tuple[int, int]]:
        """The scores of which too many values could not be read: how many, of how many."""
        found = {}
        for name, census in self._census.items():
            missed, new = census.new_strays, census.new
            if not self._fits(name):
                found[name] = _strays(census), census.seen
            # In a file that grows, the old values must not hide what the new ones have become.
            elif missed and share_interval(missed / new, new)[0] > STRAY_SHARE:
                found[name] = missed, new
        return found

    def faults(self) -> Iterator[str]:
        if self._too_many:
            yield f"the traces carry more than {MOST_NAMES} kinds of score; the rest is not watched"
        for name, (missed, seen) in self.unread.items():
            yield (
                f"{_shown(name)} is not watched: {missed:,} of its {count(seen, 'score')} are off "
                f"its scale or could not be read. Give its worst and best, as in "
                f"{flag(name, '1..5')} or {flag(name, 'bad..good')}, or {flag(name, 'off')}"
            )

    def notes(self) -> Iterator[str]:
        unread = self.unread
        for name, declared in self._declared.items():
            if declared and name not in self._census:
                yield f"--scale names {_shown(name)}, which no trace in these files has"
        for name, census in self._census.items():
            if (strays := _strays(census)) and name not in unread:
                yield f"{_shown(name)}: left out {count(strays, 'score')} off its scale"

    def _fits(self, name: str) -> bool:
        return _strays(self._census[name]) <= STRAY_SHARE * self._census[name].seen

    def _number(self, name: str, given: Given) -> float | None:
        found = self.of(name)
        if labels := found.labels:
            return labels.index(str(given)) / (len(labels) - 1) if given in labels else None
        if given == -1 and name not in self._declared:
            return 0.0
        value = WORDS.get(given) if isinstance(given, str) else given
        low, high = found.scale.range or UNIT
        return value if value is not None and low <= value <= high else None


def flag(name: str, scale: str) -> str:
    """The option that declares a score's scale, ready for a shell."""
    return f"--scale {shlex.quote(f'{_shown(name)}={scale}')}"


def _shown(name: str) -> str:
    return one_line(mask(name), 200)


def _misread(census: _Census) -> int:
    return census.downvotes if census.between else 0


def _strays(census: _Census) -> int:
    return census.stray + _misread(census)
