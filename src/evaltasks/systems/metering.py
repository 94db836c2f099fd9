"""One call to a system: inside the budget and its time-out, on a tape, or from the journal."""

import time
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace

import anyio

from evaltasks.calls import breaker
from evaltasks.calls.budget import RunFault
from evaltasks.calls.gateway.rows import answering
from evaltasks.calls.tape import Tape, taping
from evaltasks.common.hashing import digest
from evaltasks.privacy.secrets import Redactor
from evaltasks.record.chat import last_question
from evaltasks.record.packing import pack, unpack
from evaltasks.record.recorded_call import strings_in
from evaltasks.record.run import SystemInfo
from evaltasks.record.stamp import ReplyFacts
from evaltasks.record.usage import Usage
from evaltasks.systems.reply import Reply, SystemFailure, TimedOut, parse_reply
from evaltasks.systems.request import Call, Request


@dataclass(frozen=True)
class Terms:
    timeout: float | None
    redact: Redactor
    black_box: bool
    """A function, service or program: only its reply tells what it cost, or that it failed."""
    environment: str
    gateway: bool = False
    """Its own calls to a model come through the gateway."""


async def metered_reply(call: Call, request: Request, facts: ReplyFacts, terms: Terms) -> Reply:
    """The system's reply. `facts` get its time, its cost and its model calls."""
    session, system = request.session, facts.system or SystemInfo()
    if terms.gateway:
        facts.system = replace(system, gateway=True)
    run = [session.scope, terms.environment, system.fingerprint]
    key = digest([run, request.id, request.epoch, request.input, request.vars])
    if system.fingerprint and (kept := session.journal.take(key)):
        return _resumed(kept, facts)
    with taping(session, request.id, request.epoch) as tape:
        try:
            reply = await _ask(call, request, facts, terms, tape)
        finally:
            _describe(facts, tape, terms)
            if tape.fault:  # whatever the system made of the gateway's refusal
                raise RunFault(tape.fault)
    if system.fingerprint and not facts.replayed:
        measured = pack(replace(facts, system=None, usage=None))
        session.journal.add(key, [reply.model_dump(exclude_unset=True), measured])
    if facts.usage and facts.usage.calls:
        session.budget.check()
    return reply


def _resumed(kept: list[dict[str, object]], facts: ReplyFacts) -> Reply:
    was = unpack(ReplyFacts, kept[1])
    facts.seconds, facts.first_token, facts.usd = was.seconds, was.first_token, was.usd
    facts.tokens, facts.steps, facts.calls = was.tokens, was.steps, was.calls
    facts.usage = Usage(saved=1)
    return Reply.model_validate(kept[0])


async def _ask(call: Call, request: Request, facts: ReplyFacts, terms: Terms, tape: Tape) -> Reply:
    budget, name = request.session.budget, f"system {facts.system and facts.system.name}"
    async with AsyncExitStack() as held:
        await held.enter_async_context(request.session.slot("system"))
        if name in budget.largest or (terms.black_box and not _is_metered(request, terms)):
            await held.enter_async_context(budget.slow_start(name))
        if name in budget.largest:
            await held.enter_async_context(budget.reserve(name, Usage(calls=1)))
        if terms.gateway:
            given = (text for _, text in strings_in([request.input, request.vars]))
            await held.enter_async_context(answering(tape, last_question(request.input), given))
        started = time.monotonic()
        returned = await _in_time(call, request, name, terms.timeout)
        if request.timed:
            took = request.usage.seconds or time.monotonic() - started
            facts.seconds = round(took + (tape.replayed_seconds if terms.gateway else 0), 4)
        parsed = parse_reply(returned)
        reply = parsed.mapped(terms.redact)
        if reply.cost is not None:
            facts.usd = reply.cost
            _charge(reply.cost, name, tape)
    if tape.calls:
        facts.steps = len(tape.calls) + len(reply.tool_calls)
    if request.first_token is not None and tape.replayed_seconds:
        last = tape.calls[-1]
        streaming = last.seconds - min(last.seconds, last.first_token or last.seconds)
        facts.first_token = round(request.first_token + tape.replayed_seconds - streaming, 4)
    if terms.black_box and parsed.is_empty:  # it would be short, and leak and invent nothing
        raise SystemFailure("the answer is empty")
    return reply


def _is_metered(request: Request, terms: Terms) -> bool:
    """Whether its calls are known to come through the gateway, which holds each to the budget."""
    recordings = request.session.recordings
    return terms.gateway and bool(recordings and recordings.models)


def _charge(cost: float, name: str, tape: Tape) -> None:
    """What a system says that it spent, beyond the model calls that the gateway has priced."""
    more = cost - sum(call.usd or 0 for call in tape.calls)
    if not tape.calls or (tape.live and more > 1e-9):
        usage = Usage(calls=int(not tape.calls), usd=more)
        tape.session.budget.charge(name, usage)
        tape.usage = replace(tape.usage + usage, unpriced=0)


def _describe(facts: ReplyFacts, tape: Tape, terms: Terms) -> None:
    """A system's own figure for its cost holds more than its model calls."""
    reported = facts.usd
    tape.describe(facts)
    facts.usd = facts.usd if reported is None else reported
    facts.calls = [call.without(terms.redact) for call in facts.calls]


async def _in_time(call: Call, request: Request, name: str, timeout: float | None) -> object:
    session = request.session
    if session.breaker.is_open(name):
        raise SystemFailure(f"not asked: the last {breaker.MAX_FAILURES} calls timed out")
    try:
        with anyio.move_on_after(timeout):
            given = await call(request)
            session.breaker.answered(name)
            return given
        raise TimedOut(f"no reply within {timeout:g} s")
    except TimedOut:
        session.breaker.failed(name)
        raise
