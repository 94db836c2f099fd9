"""The labels that stand for a whole run, and the score that they give it."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from evaltasks.common.wording import count
from evaltasks.gate.agreement import FEWEST_LABELS
from evaltasks.record.run import Run
from evaltasks.stats.corrected import Corrected, corrected_mean
from evaltasks.tools.labels.calibrate.answers import Answer
from evaltasks.tools.labels.file import Labels

MOST_CHANGED = 0.5
STANDARD_ERRORS_OF_CHANCE = 3


class Sample:
    def __init__(self, run: Run, answers: Sequence[Answer], labels: Labels) -> None:
        self._labelled = [answer for answer in answers if answer.label]
        self._whole = len(self._labelled) == len(answers)
        self._ways = self._ways_that_count()
        self.answers = [answer for answer in self._labelled if self._holds(answer)]
        by_row = {answer.row.id: answer for answer in reversed(answers)}
        by_row |= {answer.row.id: answer for answer in reversed(self.answers)}
        self._one_a_row = list(by_row.values())
        self._rows = len({answer.row.id for answer in self.answers})
        self._changed = sum(
            not self._holds(answer)
            and not labels.given(row_id, answer.attempt)
            and any(label.picked in self._ways for label in labels.of_row(row_id))
            for row_id, answer in by_row.items()
        )
        # As in the gate's mean, paraphrases count once and a system's failure scores zero.
        sizes = Counter(row.unit for row in run.rows.values())
        self._weights = [
            sum(not one.failure for one in row.attempts) / len(row.attempts) / sizes[row.unit]
            for row in (answer.row for answer in self._one_a_row)
        ]
        self._answered = min(1.0, sum(self._weights) / len(sizes))

    def corrected(self, scorer: str | None) -> Corrected | None:
        """With no scorer, what the labels give alone."""
        if not self.answers or (lost := self._lost) > MOST_CHANGED:
            return None
        answers = self._one_a_row
        found = corrected_mean(
            [one.said[scorer].score if scorer in one.said else None for one in answers],
            [one.correct if self._holds(one) else None for one in answers],
            [one.doubtful for one in answers] if scorer else None,
            self._weights,
        )
        if found is None:
            return None
        # The answers that stayed the same say nothing of those that changed.
        low, high = found.low * (1 - lost), found.high * (1 - lost) + lost
        return Corrected(*(value * self._answered for value in (found.mean, low, high)))

    def notes(self) -> Iterator[str]:
        if left_out := len(self._labelled) - len(self.answers):
            yield (
                f"Not drawn at random, so left out of the corrected score and of the stored "
                f"agreement: {count(left_out, 'label')}."
            )
        if self._changed:
            effect = "no corrected score" if self._lost > MOST_CHANGED else "a wider interval"
            yield (
                f"The answer has changed since it was labelled on {count(self._changed, 'row')}, "
                f"which leaves {effect}. Label the new answers: evaltasks review"
            )
        plain = [one for one in self.answers if one.label and one.label.picked is None]
        if plain and not self._whole:
            yield (
                f"Taken as a random sample, since nothing says how they were picked: "
                f'{count(len(plain), "label")}. Mark any that you chose with "picked": "doubt".'
            )
            if self._leans_to_doubt(plain):
                yield (
                    "They hold more doubtful answers than chance would give. The corrected score "
                    "allows for that; the agreement does not."
                )

    def _ways_that_count(self) -> Collection[str | None]:
        """Labels of unknown origin give way to a sample that is known to be random."""
        if self._whole:
            return ("random", "doubt", None)
        drawn = sum(one.label.picked == "random" for one in self._labelled if one.label)
        return ("random",) if drawn >= FEWEST_LABELS else ("random", None)

    def _holds(self, answer: Answer) -> bool:
        return answer.label is not None and answer.label.picked in self._ways

    @property
    def _lost(self) -> float:
        return self._changed / (self._changed + self._rows)

    def _leans_to_doubt(self, labelled: Sequence[Answer]) -> bool:
        rate = sum(answer.doubtful for answer in self._one_a_row) / len(self._one_a_row)
        excess = sum(answer.doubtful for answer in labelled) - rate * len(labelled)
        return excess > 0 and excess**2 > STANDARD_ERRORS_OF_CHANCE**2 * rate * (1 - rate) * len(
            labelled
        )
