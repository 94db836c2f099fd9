"""Writing a reply into its sample, where it adds to the turns before it."""

from dataclasses import replace

from inspect_ai.model import ModelOutput
from inspect_ai.solver import TaskState

from evaltasks.common.hashing import digest
from evaltasks.record.packing import pack, seal
from evaltasks.record.stamp import KEY, ReplyFacts, reply_facts
from evaltasks.record.turns import (
    CONVERSATION_KEY,
    REPLY_KEY,
    TURNS_KEY,
    PlayedTurn,
    added_up,
    played_turns,
    plus,
)
from evaltasks.systems.reply import Reply


def add_reply(state: TaskState, reply: Reply, facts: ReplyFacts) -> None:
    """Make the reply the sample's output. `facts` are those of this one call."""
    _describe(facts, reply)
    earlier = played_turns(state) if KEY in state.store else []
    asked = next((one.text for one in reversed(state.messages) if one.role == "user"), "")
    state.output = ModelOutput.from_content(
        (facts.system and facts.system.model) or "none", reply.answer
    )
    state.messages.append(state.output.message)
    rest = reply.model_dump(exclude={"answer"}, exclude_defaults=True)
    if earlier or CONVERSATION_KEY in state.store:
        given = reply.model_dump(exclude={"model", "cost"})
        turn = PlayedTurn(
            asked,
            **given,
            seconds=facts.seconds,
            cost=facts.usd,
            id=state.output.message.id,
        )
        state.store.set(TURNS_KEY, [pack(one) for one in [*earlier, turn]])
    if earlier:
        whole = pack(added_up([*earlier, turn]))
        rest |= {
            name: whole[name] for name in whole.keys() & Reply.model_fields.keys() - {"answer"}
        }
        facts = _together(reply_facts(state.store), facts, earlier[-1].answer)
    state.store.set(KEY, seal(facts))
    if rest:
        state.store.set(REPLY_KEY, rest)


def note_the_turn(state: TaskState, scripted: int) -> None:
    """Keep the turn that any solver has just answered, with its place in the row's `turns`."""
    if state.messages[-1].role == "user" and state.output.choices:  # a solver set only the output
        state.messages.append(state.output.message.model_copy(update={"source": "generate"}))
    played = played_turns(state)
    played[-1].scripted = scripted
    state.store.set(TURNS_KEY, [pack(one) for one in played])


def add_facts(state: TaskState, more: ReplyFacts) -> None:
    """Add what happened between the turns. Its calls are spent, but are not the system's cost."""
    facts = reply_facts(state.store)
    facts.system = more.system or facts.system
    facts.failure, facts.fault = facts.failure or more.failure, facts.fault or more.fault
    facts.replayed = more.replayed and (facts.replayed if facts.calls else bool(more.calls))
    facts.calls, facts.usage = facts.calls + more.calls, plus(facts.usage, more.usage)
    state.store.set(KEY, seal(facts))


def _describe(facts: ReplyFacts, reply: Reply) -> None:
    facts.context_hash = reply.context_hash
    if reply.tool_calls or reply.state is not None or reply.refusal:
        facts.legacy_hash = None if reply.legacy_hash == facts.context_hash else reply.legacy_hash
    if facts.system and reply.model:
        facts.system = replace(facts.system, model=reply.model)
    if facts.failure:
        return
    metered = facts.usage if facts.usage and facts.usage.tokens else None
    if facts.tokens is None:
        facts.tokens = metered.tokens if metered else reply.tokens
    # A system that tells nothing of its calls may have made any number of them.
    if facts.steps is None and (metered or reply.usage or "tool_calls" in reply.model_fields_set):
        calls = metered.calls + metered.saved if metered else reply.usage.get("requests")
        facts.steps = (calls if isinstance(calls, int) else 1) + len(reply.tool_calls)


def _together(before: ReplyFacts, now: ReplyFacts, answer_before: str) -> ReplyFacts:
    """The facts of all turns so far. A wait for the first token is felt in the slowest."""
    waits = [wait for wait in (before.first_token, now.first_token) if wait is not None]
    unpriced = any(one.usage and one.usage.unpriced for one in (before, now))
    return replace(
        now,
        system=before.system if now.failure else now.system,
        context_hash=digest([answer_before, before.context_hash, now.context_hash], 12),
        legacy_hash=None,
        seconds=plus(before.seconds, now.seconds),
        usd=None if unpriced else plus(before.usd, now.usd),
        usage=plus(before.usage, now.usage),
        calls=before.calls + now.calls,
        replayed=before.replayed and now.replayed,
        tokens=plus(before.tokens, now.tokens),
        steps=plus(before.steps, now.steps),
        first_token=max(waits, default=None),
    )
