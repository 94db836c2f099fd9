"""A check takes a `Case` and gives an `Outcome`. It knows nothing of Inspect."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from evaltasks.dataset.row import Expected
from evaltasks.record.run import JudgeVerdict
from evaltasks.record.usage import Usage


@dataclass(slots=True)
class Case:
    """All that a check sees of one row and the reply to it.

    Attributes:
        question: The row's input. A chat is one `role: text` line for each message.
        answer: The last answer, without a model's reasoning.
        expected: What the row expects.
        retrieved: The ids that the system found, best first.
        context: The texts that it retrieved, in all turns.
        tool_calls: The calls that it made, in all turns.
        metadata: The row's other columns.
        vars: The row's variables.
        state: The last `state` that a reply gave.
        usage: The replies' `usage`, added up.
        reply_metadata: The replies' `metadata`.
        refusal: Set when the model's `refusal` field or a content filter declined.
        transcript: The whole chat as `{"role", "content"}` dicts, with the replies' `tool_calls`.
        turns: One case for each turn, with that turn's own `expected`. Empty for a single turn.
        turn: The number of such a turn, from 1. It is 0 for the row as a whole.
        seconds: The system's time, in all turns. None where it is not known.
        cost: The system's US dollars, in all turns. None where they are not known.
    """

    question: str
    answer: str
    expected: Expected = field(default_factory=Expected)
    retrieved: list[str] = field(default_factory=list)
    context: list[str] = field(default_factory=list)
    tool_calls: list[Any] = field(default_factory=list)
    metadata: dict[str, Any] = field(default_factory=dict)
    vars: dict[str, Any] = field(default_factory=dict)
    state: Any = None
    usage: dict[str, Any] = field(default_factory=dict)
    reply_metadata: dict[str, Any] = field(default_factory=dict)
    refusal: str | None = None
    transcript: list[dict[str, Any]] = field(default_factory=list)
    turns: list[Case] = field(default_factory=list)
    seconds: float | None = None
    cost: float | None = None
    turn: int = 0


@dataclass(slots=True)
class Outcome:
    """What a check made of one case: `Outcome(1.0, "names the order")`."""

    value: float | None
    """Within the scorer's range. None is unscored, which never passes."""
    explanation: str
    """Why, in a few words. Reports show it beside the answer."""
    applicable: bool = True
    verdict: JudgeVerdict | None = None
    usage: Usage | None = None
    fault: str | None = None
    parts: dict[str, float] = field(default_factory=dict)
    """The score of each named part, such as a field. The gate tests each as a slice."""
    classes: tuple[str, str] | None = None
    """A classifier's expected class, and the one given."""
    more_verdicts: list[JudgeVerdict] = field(default_factory=list)
    """A judge's verdicts on the other turns."""


def not_applicable(why: str) -> Outcome:
    """The row has nothing to check."""
    return Outcome(None, f"not applicable: {why}", applicable=False)


Check = Callable[[Case], Outcome | Awaitable[Outcome]]
