"""Which questions to ask for, spread across the documents."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle, islice, zip_longest
from typing import Literal

from evaltasks.tools.datasets.draft.documents import Passage
from evaltasks.tools.datasets.similar import likeness

Kind = Literal["plain", "paraphrase", "two-passages", "unanswerable"]
MIX: tuple[Kind, ...] = (
    *("plain", "paraphrase", "two-passages", "unanswerable", "plain"),
    *("plain", "paraphrase", "plain", "two-passages", "plain"),
)
PARTNERS_TRIED = 30


@dataclass(frozen=True)
class Order:
    """One row to ask for."""

    kind: Kind
    passages: tuple[Passage, ...]
    """Empty for a paraphrase, which rewords the row before it."""


def plan(passages: Sequence[Passage], rows: int) -> Iterator[Order]:
    """Each document has its turn before any has a second. The same documents give the same plan."""
    chance = random.Random(0)
    by_document: dict[str, list[Passage]] = {}
    for passage in chance.sample(list(passages), len(passages)):
        by_document.setdefault(passage.document, []).append(passage)
    turns = cycle([one for turn in zip_longest(*by_document.values()) for one in turn if one])
    for kind in islice(cycle(MIX), rows):
        if kind == "paraphrase":
            yield Order(kind, ())
        elif kind != "two-passages":
            yield Order(kind, (next(turns),))
        elif len(passages) == 1:
            yield Order("plain", (next(turns),))
        else:
            first = next(turns)
            tried = chance.sample(passages, min(len(passages), PARTNERS_TRIED))
            others = [one for one in tried if one is not first]
            yield Order(kind, (first, max(others, key=lambda one: likeness(one.text, first.text))))
