"""The `cohort` alarm: inputs unlike the reference period's have arrived.

A cohort shows as words that were rare and no longer are. One whose inputs share no words shows by
their length, their tags, or how few of their words the reference period knew.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import median

from evaltasks.stats.drop_scan import Tally, evidence_of_change
from evaltasks.tools.monitor.alarm import TRACES_NAMED, Alarm, Example
from evaltasks.tools.monitor.words import words_of

STEP = 250
WINDOW = 2 * STEP
LEAST_SHARE = 0.03
TIMES_AS_COMMON = 3
EVIDENCE = 16.0
MOSTLY_NEW = "(mostly new words)"
NEW_SHARE = 0.75
EXAMPLES = 20
MOST_COHORTS = 20


@dataclass(slots=True)
class Sighting:
    example: Example
    words: list[str]
    masked: bool = False


@dataclass
class Vocabulary:
    inputs: int = 0
    counts: Counter[str] = field(default_factory=Counter)

    def add(self, words: list[str]) -> None:
        self.inputs += 1
        self.counts.update(words)

    def surprise(self, word: str, count: int, inputs: int) -> float:
        usual = self.counts[word]
        if count * self.inputs < TIMES_AS_COMMON * usual * inputs:
            return 0.0
        return evidence_of_change(Tally(self.inputs, usual), Tally(inputs, count))


@dataclass
class Cohort:
    trace: str
    """That of its alarm."""
    words: list[str]
    mix: Vocabulary = field(default_factory=Vocabulary)
    """The traffic with this cohort in it. What is usual there needs no second alarm."""
    accepted: bool = False

    def holds(self, words: Sequence[str]) -> bool:
        """One shared word is chance, unless the cohort has hardly any more."""
        return len(set(self.words).intersection(words)) >= (2 if len(self.words) > 3 else 1)


@dataclass
class CohortWatch:
    usual: Vocabulary = field(default_factory=Vocabulary)
    learning: list[list[str]] | None = field(default_factory=list)
    window: list[Sighting] = field(default_factory=list)
    cohorts: list[Cohort] = field(default_factory=list)

    def add(self, example: Example, text: str, tags: list[str], reference: int) -> Alarm | None:
        words = words_of(text, tags)
        if self.learning is not None:
            self._learn(self.learning, words, reference)
            return None
        words = self.marked(words)
        if self.cohorts and (mix := self.cohorts[-1].mix).inputs < WINDOW + reference:
            mix.add(words)
            return None
        self.window.append(Sighting(example, words))
        if len(self.window) < WINDOW:
            return None
        self.cohorts = [one for one in self.cohorts if one.accepted or self._is_here(one)]
        alarm = self._look()
        self.window = [] if alarm else self.window[STEP:]
        return alarm

    def marked(self, words: list[str], own: int = 0) -> list[str]:
        """An input of the reference period must not vouch for its `own` words."""
        counts = self.usual.counts
        new = len([word for word in words if counts.get(word, 0) <= own])
        return [*words, MOSTLY_NEW] if new >= max(2, NEW_SHARE * len(words)) else words

    def _learn(self, learning: list[list[str]], words: list[str], reference: int) -> None:
        learning.append(words)
        self.usual.add(words)
        if len(learning) >= reference:
            self.usual.counts[MOSTLY_NEW] = sum(
                MOSTLY_NEW in self.marked(one, own=1) for one in learning
            )
            self.learning = None

    def _is_here(self, cohort: Cohort) -> bool:
        """Its words must be back to their usual rate, and not merely near the alarm's limit."""
        word = cohort.words[0]
        rate = sum(word in seen.words for seen in self.window) / WINDOW
        usual, then = (one.counts[word] / one.inputs for one in (self.usual, cohort.mix))
        return rate > usual + (then - usual) / 8

    def _look(self) -> Alarm | None:
        counts = Counter(word for seen in self.window for word in seen.words)
        known = [self.usual, *(cohort.mix for cohort in self.cohorts)]

        def surprises(least_share: float) -> dict[str, float]:
            common = (pair for pair in counts.items() if pair[1] >= least_share * WINDOW)
            return {word: min(one.surprise(word, n, WINDOW) for one in known) for word, n in common}

        if max(surprises(LEAST_SHARE).values(), default=0.0) < EVIDENCE:
            return None
        # Once there is a cohort, weaker signs will do to describe it.
        signs = surprises(LEAST_SHARE / 4)
        words = [word for word in signs if signs[word] >= EVIDENCE / 4]
        return self._alarm(sorted(words, key=lambda word: -signs[word]), counts)

    def _alarm(self, words: list[str], counts: Counter[str]) -> Alarm:
        hits = [len(set(words).intersection(seen.words)) for seen in self.window]
        needed = 2 if median(filter(None, hits)) >= 3 else 1
        places = [at for at, found in enumerate(hits) if found >= needed]
        # The start that leaves the members densest, so that an early stray one does not set it.
        share = len(places) / WINDOW
        skipped = max(range(len(places)), key=lambda count: places[count] * share / 2 - count)
        places = places[skipped:]
        count, last = WINDOW - places[0], self.window[-1].example
        clearest = [self.window[at].example for at in sorted(places, key=lambda at: -hits[at])]
        examples = list({one.question: one for one in clearest if one.question}.values())[:EXAMPLES]
        cohort = Cohort(last.trace, words, Vocabulary(WINDOW, counts))
        self.cohorts = [*self.cohorts[1 - MOST_COHORTS :], cohort]
        before = self.usual.counts[words[0]] / self.usual.inputs
        return Alarm(
            *("cohort", None, last.trace, last.time, self.window[places[0]].example.time),
            *(before, len(places) / count, count),
            read=[one.trace for one in (examples or clearest)[:TRACES_NAMED]],
            words=words[:10],
            examples=examples,
        )
