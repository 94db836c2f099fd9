"""A row's turns: each message of the user's, and the system's reply to it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from inspect_ai.log import EvalSample
from inspect_ai.model import ChatMessage, ChatMessageAssistant
from inspect_ai.solver import TaskState

from evaltasks.record.packing import unpack
from evaltasks.record.stamp import KEY, reply_facts

REPLY_KEY = "reply"
"""In a sample's store: our system's reply without its answer, added up over the turns."""
TURNS_KEY = "evaltasks turns"
"""In a sample's store: the turns one by one. A row that is asked once has none."""
CONVERSATION_KEY = "evaltasks conversation"
"""In a sample's store: true when `conversation` plays the row."""
FILTERED = "content_filter"


@dataclass(slots=True)
class PlayedTurn:
    """One reply, with what led to it."""

    input: str = ""
    answer: str = ""
    retrieved: list[str] = field(default_factory=list)
    context: list[str] = field(default_factory=list)
    tool_calls: list[Any] = field(default_factory=list)
    state: Any = None
    usage: dict[str, Any] = field(default_factory=dict)
    metadata: dict[str, Any] = field(default_factory=dict)
    refusal: str | None = None
    seconds: float | None = None
    cost: float | None = None
    scripted: int = 0
    """Its place in the row's `turns`, from 1. It is 0 for the input and a simulated user's turn."""
    expected: dict[str, Any] = field(default_factory=dict)
    """What the row, as it is now, expects of that turn."""
    id: str | None = None
    """That of the reply's message. An agent may put other messages before it in a later turn."""
    end: int = 0
    """How many messages the chat had after it."""


def played_turns(sample: TaskState | EvalSample) -> list[PlayedTurn]:
    """At least one turn, whether our systems gave the replies or Inspect's own solvers did."""
    turns = _turns_in(sample.messages) or [PlayedTurn(end=len(sample.messages))]
    if kept := [unpack(PlayedTurn, one) for one in sample.store.get(TURNS_KEY) or ()]:
        ends = {message.id: end for end, message in enumerate(sample.messages, 1)}
        for turn in kept:
            turn.end = ends.get(turn.id, turn.end)
            turn.expected = _expected_of(turn, sample.metadata.get("turns"))
        others = [turn for turn in turns if turn.id not in {None, *(one.id for one in kept)}]
        turns = sorted(kept + others, key=lambda turn: turn.end) if others else kept
    elif KEY in sample.store:
        facts, reply = reply_facts(sample.store), sample.store.get(REPLY_KEY) or {}
        given = {name: reply[name] for name in reply.keys() & PlayedTurn.__dataclass_fields__}
        given |= {"seconds": facts.seconds, "cost": facts.usd}
        given["tool_calls"] = reply.get("tool_calls", []) + turns[-1].tool_calls
        turns[-1] = replace(turns[-1], **given)
    turns[-1].answer = sample.output.completion  # a later solver may have rewritten it
    if sample.output.choices and sample.output.stop_reason == "content_filter":
        turns[-1].refusal = turns[-1].refusal or FILTERED
    return turns


def _expected_of(turn: PlayedTurn, script: object) -> dict[str, Any]:
    places = dict(enumerate(script, 1)) if isinstance(script, list) else {}
    given = places.get(turn.scripted)
    expected = given.get("expected") if isinstance(given, dict) else None
    return expected if isinstance(expected, dict) else {}


def _turns_in(messages: Sequence[ChatMessage]) -> list[PlayedTurn]:
    """The turns that the messages show. One lasts until the user speaks again."""
    turns: list[PlayedTurn] = []
    turn = PlayedTurn()
    for end, message in enumerate(messages, 1):
        if message.role == "user":
            turn = PlayedTurn(message.text)
        elif message.role == "assistant" and message.source != "input":
            turn.tool_calls += [
                {"name": call.function, "arguments": call.arguments}
                for call in message.tool_calls or ()
            ]
            if message.source == "generate" or turn.tool_calls:  # else an example in the prompt
                turns += [] if turn.end else [turn]
                turn.answer = "\n\n".join(filter(None, [turn.answer, message.text]))
                turn.refusal, turn.id, turn.end = _refusal(message), message.id, end
    return turns


def added_up(turns: Sequence[PlayedTurn]) -> PlayedTurn:
    """The last answer, with the calls, context, usage, time and cost of all the turns."""
    whole = turns[0]
    for turn in turns[1:]:
        whole = replace(
            turn,
            retrieved=turn.retrieved or whole.retrieved,
            context=list(dict.fromkeys(whole.context + turn.context)),
            tool_calls=whole.tool_calls + turn.tool_calls,
            state=whole.state if turn.state is None else turn.state,
            usage=_sum_of(whole.usage, turn.usage),
            metadata=whole.metadata | turn.metadata,
            seconds=plus(whole.seconds, turn.seconds),
            cost=plus(whole.cost, turn.cost),
        )
    return whole


def plus(one: Any, other: Any) -> Any:
    """The sum of those that are known."""
    return other if one is None else one if other is None else one + other


def _sum_of(one: Mapping[str, Any], other: Mapping[str, Any]) -> dict[str, Any]:
    total = dict(one)
    for name, value in other.items():
        before = total.get(name)
        if isinstance(before, dict) and isinstance(value, dict):
            total[name] = _sum_of(before, value)
        elif isinstance(before, int | float) and isinstance(value, int | float):
            total[name] = before + value
        elif value is not None:
            total[name] = value
    return total


def _refusal(message: ChatMessageAssistant) -> str | None:
    parts = () if isinstance(message.content, str) else message.content
    return next((part.text for part in parts if part.type == "text" and part.refusal), None)
