"""One call to a system: inside the budget and its time-out, or from the journal."""

import time
from contextlib import AsyncExitStack
from dataclasses import dataclass

import anyio

from evaltasks.calls import breaker
from evaltasks.common.hashing import digest
from evaltasks.privacy.secrets import Redactor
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


async def metered_reply(call: Call, request: Request, facts: ReplyFacts, terms: Terms) -> Reply:
    journal, system = request.session.journal, facts.system or SystemInfo()
    run = [request.session.scope, terms.environment, system.fingerprint]
    key = digest([run, request.id, request.epoch, request.input])
    if system.fingerprint and (kept := journal.take(key)):
        reply, facts.seconds, facts.usd = Reply.model_validate(kept[0]), kept[1], kept[2]
        facts.usage = Usage(saved=1)
        return reply
    try:
        reply = await _ask(call, request, facts, terms)
    finally:
        if request.usage.calls:
            facts.usage = request.usage
            facts.usd = None if request.usage.unpriced else request.usage.usd
    if system.fingerprint:
        kept = [reply.model_dump(exclude_defaults=True), facts.seconds, facts.usd]
        journal.add(key, kept)
    return reply


async def _ask(call: Call, request: Request, facts: ReplyFacts, terms: Terms) -> Reply:
    session, name = request.session, f"system {facts.system and facts.system.name}"
    async with AsyncExitStack() as held:
        await held.enter_async_context(session.slot("system"))
        if terms.black_box and name not in session.budget.largest and session.budget.caps_systems:
            await held.enter_async_context(session.budget.probe_cost(name))
        if name in session.budget.largest:
            await held.enter_async_context(
                session.budget.reserve(lambda: session.budget.largest[name])
            )
        started = time.monotonic()
        given = await _in_time(call, request, name, terms.timeout)
        if request.timed:
            facts.seconds = round(request.usage.seconds or time.monotonic() - started, 4)
        parsed = parse_reply(given)
        reply = Reply.model_validate(terms.redact(parsed.model_dump()))
        if reply.cost is not None:
            request.usage = Usage(calls=1, usd=reply.cost)
            session.budget.charge(name, request.usage)
    if terms.black_box and parsed.is_empty:  # it would be short, and leak and invent nothing
        raise SystemFailure("the answer is empty")
    return reply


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
