"""Brings the scores that come with traces to 0 to 1, higher is better."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping

from evaltasks.common.wording import count, one_line

Scale = tuple[float, float]
"""The worst score and the best."""

ESCALATION = re.compile("escalat|hand_?off", re.IGNORECASE)
LOWER_IS_BETTER = re.compile(f"^({ESCALATION.pattern}|hallucinat|toxic|thumbs?.?down)", re.I)
THUMBS = re.compile("thumb|feedback", re.IGNORECASE)
MOST_NAMES = 50
STRAY_SHARE = 0.05


class Scales:
    def __init__(self, given: Mapping[str, Scale | None]) -> None:
        """None leaves a score out."""
        self._scales = dict(given)
        self._given = set(given)
        self._seen: Counter[str] = Counter()
        self._outside: Counter[str] = Counter()
        self._too_many = False

    def survey(self, scores: Mapping[str, float]) -> None:
        """Before any is counted: on a scale of 1 to 5, a 1 must not pass for the best score."""
        for name, value in scores.items():
            if name not in self._seen and len(self._seen) >= MOST_NAMES:
                self._too_many = True
                continue
            if name not in self._scales:
                self._scales[name] = (1, 0) if LOWER_IS_BETTER.search(name) else (0, 1)
            if self._scales[name]:
                self._seen[name] += 1
                self._outside[name] += self._scaled(name, value) is None

    def value(self, name: str, given: float) -> float | None:
        return self._scaled(name, given) if self._fits(name) else None

    @property
    def definitions(self) -> dict[str, str]:
        scales = ((name, self._scales[name]) for name in self._seen if self._fits(name))
        return {name: f"{scale[0]:g}..{scale[1]:g}" for name, scale in scales if scale}

    def faults(self) -> Iterator[str]:
        if self._too_many:
            yield f"the traces carry more than {MOST_NAMES} kinds of score; the rest is not watched"
        for name in self._seen:
            if not self._fits(name):
                shown = one_line(name, 60)
                yield (
                    f"{shown} is not watched: {self._outside[name]:,} of its "
                    f"{count(self._seen[name], 'score')} are off its scale. Give its worst and "
                    f"best score, as in --scale {shown}=1..5, or --scale {shown}=off"
                )

    def notes(self) -> Iterator[str]:
        for name in self._seen:
            if self._outside[name] and self._fits(name):
                yield f"{name}: left out {count(self._outside[name], 'score')} off its scale"

    def _fits(self, name: str) -> bool:
        return name in self._seen and self._outside[name] <= STRAY_SHARE * self._seen[name]

    def _scaled(self, name: str, value: float) -> float | None:
        worst, best = self._scales[name] or (0, 1)
        if value == -1 and name not in self._given and THUMBS.search(name):
            return 0.0
        scaled = (value - worst) / (best - worst)
        return abs(scaled) if 0 <= scaled <= 1 else None
