"""Why a drafted row is dropped before anyone sees it."""

from collections.abc import Sequence
from typing import Literal

from evaltasks.scorers.matching import has_fact
from evaltasks.tools.datasets.draft.documents import Passage
from evaltasks.tools.datasets.draft.writer import Written
from evaltasks.tools.datasets.repeats import words
from evaltasks.tools.datasets.similar import near_pairs

Flaw = Literal[
    "the call failed",
    "the reply is no question",
    "its facts are not in its passage",
    "it does not need both passages",
    "it copies the passage",
    "it repeats another",
    "the question to reword was dropped",
]
LONGEST_FACT = 8
"""In words."""
COPIED = 0.8
"""The share of a question's three-word runs that are in its passage."""


def flaw_of(written: Written, passages: Sequence[Passage], needs_facts: bool) -> Flaw | None:
    if not words(written.question):
        return "the reply is no question"
    texts = [f"{one.title}\n{one.text}" for one in passages]
    if any(_copies(written.question, text) for text in texts):
        return "it copies the passage"
    if not needs_facts:
        return None
    homes = [{at for at, text in enumerate(texts) if _says(text, f)} for f in written.facts]
    if not homes or not all(homes):
        return "its facts are not in its passage"
    if len(texts) > 1 and set.intersection(*homes):
        return "it does not need both passages"
    return None


def facts_of(written: Written, passages: Sequence[Passage]) -> list[str]:
    """Those that the model gave. If its passages lack one, a short answer may be its own fact."""
    facts, answer = [fact.rstrip(".") for fact in written.facts], written.answer.rstrip(".")
    text = "\n".join(f"{one.title}\n{one.text}" for one in passages)
    if facts and all(_says(text, fact) for fact in facts):
        return facts
    return [answer] if len(answer.split()) <= LONGEST_FACT and _says(text, answer) else facts


def repeated(questions: Sequence[str], groups: Sequence[str]) -> set[int]:
    """The places of those that say what an earlier one does. A paraphrase may be near its own."""
    texts, first = [words(question) for question in questions], dict[str, int]()
    same = {at for at, text in enumerate(texts) if first.setdefault(text, at) != at}
    numbers = {group: at for at, group in enumerate(groups)}
    near = (
        near_pairs(texts, [numbers[one] for one in groups], [False] * len(texts)) if texts else []
    )
    return same | {later for _, later, _ in near}


def _says(text: str, fact: str) -> bool:
    return bool(words(fact)) and "|" not in fact and has_fact(text, fact)


def _copies(question: str, passage: str) -> bool:
    asked, text = words(question).split(), f" {words(passage)} "
    runs = [" ".join(asked[at : at + 3]) for at in range(max(1, len(asked) - 2))]
    return sum(f" {run} " in text for run in runs) >= COPIED * len(runs)
