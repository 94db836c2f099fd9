"""From passages to the drafts that are worth a reviewer's time."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from inspect_ai.model import Model

from evaltasks.calls.budget import RunFault
from evaltasks.calls.generate import CallFailed
from evaltasks.calls.session import Session
from evaltasks.calls.workers import for_each
from evaltasks.common.hashing import digest
from evaltasks.dataset.row import Row
from evaltasks.scorers.matching import has_fact
from evaltasks.tools.datasets.draft.documents import Passage
from evaltasks.tools.datasets.draft.file import Draft
from evaltasks.tools.datasets.draft.plan import Order, plan
from evaltasks.tools.datasets.draft.sieve import Flaw, facts_of, flaw_of, repeated
from evaltasks.tools.datasets.draft.writer import ANSWERED, Writer, Written

NO_ANSWER = "The documents do not say."
SENTENCE_END = re.compile(r"(?<=[.!?])\s+")


@dataclass
class Drafted:
    asked: int
    drafts: list[Draft] = field(default_factory=list)
    dropped: Counter[Flaw] = field(default_factory=Counter)
    fault: str | None = None
    """Why not every row was asked for, or the first failure where no call was answered."""


class Drafting:
    def __init__(self, model: Model, session: Session, count_row: Callable[[], None]) -> None:
        self._writer, self._author, self._session = Writer(model, session), str(model), session
        self._count_row = count_row
        self._stop: str | None = None
        self._failures: list[str] = []

    async def draft(self, passages: Sequence[Passage], rows: int) -> Drafted:
        chains: list[list[Order]] = []
        for order in plan(passages, rows):
            if order.kind == "paraphrase":
                chains[-1].append(order)
            else:
                chains.append([order])
        made = [one for chain in await for_each(chains, self._chain) for one in chain]
        result = Drafted(rows, dropped=Counter(one for one in made if isinstance(one, str)))
        drafts = [one for one in made if isinstance(one, Draft)]
        twins = repeated([str(d.row.input) for d in drafts], [d.row.group or "" for d in drafts])
        result.dropped.update(["it repeats another"] * len(twins))
        result.drafts = [one for at, one in enumerate(drafts) if at not in twins]
        never_answered = self._failures and not self._session.budget.spent.calls
        result.fault = self._stop or (self._failures[0] if never_answered else None)
        return result

    async def _chain(self, orders: list[Order]) -> list[Draft | Flaw | None]:
        """A row, then its paraphrases."""
        first, *rewordings = orders
        quoted = {f"passage{n}": one.for_a_writer for n, one in enumerate(first.passages, 1)}
        written = await self._written(first, quoted, first.passages)
        if not isinstance(written, Written):
            lost: Flaw | None = written and "the question to reword was dropped"
            return [written, *[lost] * len(rewordings)]
        made: list[Draft | Flaw | None] = [self._draft(first, written, written.question, first)]
        for order in rewordings:
            again = await self._written(order, {"question": written.question}, first.passages)
            if isinstance(again, Written):
                made.append(self._draft(order, written, again.question, first))
            else:
                made.append(again)
        return made

    async def _written(
        self, order: Order, quoted: dict[str, str], passages: Sequence[Passage]
    ) -> Written | Flaw | None:
        """None when it was not asked for."""
        try:
            written = await self._writer.write(order.kind, quoted)
        except RunFault as fault:
            self._stop = str(fault).partition(". ")[0]
            return None
        except CallFailed as failure:
            self._failures.append(str(failure))
            return "the call failed"
        finally:
            self._count_row()
        if written is None:
            return "the reply is no question"
        written.facts = facts_of(written, passages)
        return flaw_of(written, passages, order.kind in ANSWERED) or written

    def _draft(self, order: Order, written: Written, question: str, first: Order) -> Draft:
        documents = list(dict.fromkeys(one.document for one in first.passages))
        expected: dict[str, object] = {"reference": NO_ANSWER}
        if first.kind in ANSWERED:
            reference = _reference(written, first.passages)
            expected = {"reference": reference, "facts": written.facts, "relevant": documents}
        row = {
            "id": f"draft-{digest(question, 8)}",
            "input": question,
            "expected": expected,
            "tags": ["model-written", order.kind],
            "group": f"draft-{digest(written.question, 8)}",
            "source": {"written_by": self._author, "documents": documents},
        }
        return Draft(row=Row.model_validate(row), passages=[one.text for one in first.passages])


def _reference(written: Written, passages: Sequence[Passage]) -> str:
    """The model's answer. Where that lacks one of its facts, the sentences that hold them."""
    if all(has_fact(written.answer, fact) for fact in written.facts):
        return written.answer
    whole = "\n".join(f"{one.title}. {one.text}".removeprefix(". ") for one in passages)
    sentences = [s for s in SENTENCE_END.split(whole) if any(has_fact(s, f) for f in written.facts)]
    text = " ".join(sentences)
    return text if all(has_fact(text, fact) for fact in written.facts) else whole
