"""What is measured: the cases, their rows, and the answers that the system gives."""

import random
from dataclasses import dataclass, replace
from typing import Literal

AT_ONCE = 32
RUBRIC = "The answer is correct when it gives the same deadline as the reference."
RIGHT, WRONG = "14 days", "90 days"
PEERS = ("inspect", "promptfoo", "deepeval")
OURS = ("evaltasks", "previous")
WITH_A_MODEL_CACHE = ("evaltasks", "inspect", "promptfoo")
KIND_WORDS = ("calm", "fine", "good", "great", "happy", "kind", "lovely", "nice", "quiet", "warm")


@dataclass(frozen=True)
class Case:
    name: str
    title: str
    rows: int = 0
    changed_every: int = 0
    """Every nth answer, or request to a model, differs from that of the main branch. 0 is none."""
    system_seconds: float = 0
    judge_seconds: float = 0
    cached: bool = False
    """The peers get back their caches of the main branch. evaltasks only ever has its baseline."""
    system: Literal["service", "prompt", "function"] = "service"
    """A service repeats itself word for word. The other two ask a model that never does."""
    tools: tuple[str, ...] = (*OURS, *PEERS)
    refresh: bool = False

    def scaled(self, scale):
        return replace(self, rows=self.rows and max(20, round(self.rows * scale)))

    @property
    def options(self):
        return ("--for-baseline",) if self.refresh else ()

    @property
    def epochs(self):
        """A refresh takes three of a system whose answers vary, as did the one before it."""
        return 3 if self.refresh else 1

    @property
    def passes(self):
        return sum(_deadline(row, self.changed_every) == RIGHT for row in range(self.rows))

    @property
    def fresh_seconds(self):
        """The waiting alone of a tool that asks and judges every row. None can be quicker."""
        return self.system_seconds + self.rows / AT_ONCE * self.judge_seconds

    @property
    def changed(self):
        return sum(_is_changed(row, self.changed_every) for row in range(self.rows))


def _hosted(name, title, rows, tools, changed_every=20, system="prompt", **more):
    return Case(name, title, rows, changed_every, 1, 2, system=system, tools=tools, **more)


HOSTED = (
    _hosted("prompt-large", "A prompt, peers cached", 5000, WITH_A_MODEL_CACHE, cached=True),
    _hosted("prompt-large-fresh", "A prompt, peers fresh", 5000, PEERS),
    _hosted("prompt", "A prompt, peers cached", 1000, WITH_A_MODEL_CACHE, cached=True),
    _hosted("function", "A function with its client", 1000, ("evaltasks", *PEERS), 20, "function"),
    _hosted("unchanged", "No request changed", 1000, WITH_A_MODEL_CACHE, 0, cached=True),
    _hosted("refresh", "The refresh after the merge", 1000, ("evaltasks",), refresh=True),
)
SERVICES = (
    Case("fresh", "A service on a fresh runner, 5% changed", 1000, 20, 0.2, 2),
    Case("cached", "A service with the peers' caches, 5% changed", 1000, 20, 0.2, 2, True),
    Case("changed", "Every answer changed", 200, 1, 0.2, 2),
    Case("harness", "The harness alone", 2000, cached=True, tools=(*OURS, *PEERS, "floor")),
)
GATES = (
    Case("gate-small", "`gate`", 5000, 20, tools=OURS),
    Case("gate-large", "`gate`", 50_000, 20, tools=OURS),
)
START = Case("start", "`evaltasks --help` and `inspect --version`", tools=(*OURS, "inspect"))
CASES = {case.name: case for case in (*HOSTED, *SERVICES, START, *GATES)}


def golden_row(row):
    return {
        "id": f"r{row:06}",
        "input": f"Order {row}: how long do I have to return a book that I have not opened?",
        "reference": f"Order {row} can be returned within {RIGHT} of delivery.",
    }


def answer(row, changed_every):
    """The service's."""
    opening = "Thanks for asking. " if _is_changed(row, changed_every) else ""
    return opening + _advice(row, _deadline(row, changed_every))


def article(row, changed_every):
    """What is retrieved for a row. The change edits some of these, and so their requests."""
    opening = "Revised. " if _is_changed(row, changed_every) else ""
    return f"{opening}Books from this seller go back within {_deadline(row, changed_every)}."


def reworded(row, request):
    """The model's answer, which follows the article in the request."""
    wishes = ", ".join(random.choices(KIND_WORDS, k=12))
    return f"{_advice(row, WRONG if WRONG in request else RIGHT)} Have a {wishes} day."


def _is_changed(row, changed_every):
    return bool(changed_every) and row % changed_every == 0


def _deadline(row, changed_every):
    """A change mends one row in a hundred, so a stale cache shows in the pass count."""
    return RIGHT if row % 5 or (_is_changed(row, changed_every) and row % 100 == 0) else WRONG


def _advice(row, deadline):
    return (
        f"You can return order {row} within {deadline} "
        "of delivery. Open the order in your account, choose the book and print the label. We "
        "refund the price to the card that you paid with once the parcel has reached us."
    )
