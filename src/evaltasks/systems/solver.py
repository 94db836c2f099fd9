"""What every system shares: time-outs, failures, the budget, secrets and what goes in the log."""

import time
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import anyio
from inspect_ai.model import ModelOutput
from inspect_ai.solver import Generate, Solver, TaskState

from evaltasks.calls import breaker
from evaltasks.calls.budget import RunFault
from evaltasks.calls.generate import CallFailed
from evaltasks.calls.journal import environment_hash
from evaltasks.calls.session import Session, session_finder
from evaltasks.common.hashing import digest
from evaltasks.common.wording import one_line
from evaltasks.privacy.secrets import Redactor
from evaltasks.project.sources import snapshot
from evaltasks.record.packing import seal
from evaltasks.record.run import SystemInfo
from evaltasks.record.stamp import KEY, ReplyFacts
from evaltasks.record.usage import Usage
from evaltasks.systems.reply import Reply, SystemFailure, TimedOut, parse_reply

DEFAULT_TIMEOUT = 120.0
REPLY_KEY = "reply"

Input = str | list[dict[str, str]]


@dataclass
class Request:
    """All that a system is told. It never holds what is expected."""

    id: str
    epoch: int
    input: Input
    session: Session
    usage: Usage = field(default_factory=Usage)
    """Set by a system that calls a model through `generate`."""
    timed: bool = True
    """Cleared by a replay, whose speed says nothing about the system."""


@dataclass(frozen=True)
class _Terms:
    timeout: float | None
    redact: Redactor
    black_box: bool
    """A function, service or program: only its reply tells what it cost, or that it failed."""
    environment: str


Call = Callable[[Request], Awaitable[object]]
Identify = Callable[[Session], Awaitable[SystemInfo]]


def system_info(
    name: str,
    settings: object,
    root: Path,
    sources: Sequence[str] | str | None,
    modules: Sequence[str] = (),
) -> SystemInfo:
    """With no files to go by, a system has no fingerprint and always counts as changed."""
    globs = [sources] if isinstance(sources, str) else list(sources or ())
    if not globs and not modules:
        return SystemInfo(name)
    files = snapshot(root, globs, modules)
    return SystemInfo(name, digest([settings, files.hash]), sources=files)


def system_solver(
    call: Call,
    identity: SystemInfo | Identify,
    timeout: float | None = DEFAULT_TIMEOUT,
    secrets: Mapping[str, str] | None = None,
    black_box: bool = True,
) -> Solver:
    """A solver around `call`, which returns a reply or raises.

    A failure is recorded, not raised: Inspect would end the run, or drop the row from its means.
    """
    find_session = session_finder()
    redact = Redactor(secrets)
    terms = _Terms(timeout, redact, black_box, environment_hash())

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        session = find_session()
        request = Request(str(state.sample_id), state.epoch, plain_input(state), session)
        facts, reply = ReplyFacts(), Reply()
        with _failures_into(facts, redact):
            facts.system = identity if isinstance(identity, SystemInfo) else await identity(session)
            reply = await _kept_or_new(call, request, facts, terms)
        facts.context_hash = reply.context_hash
        model = reply.model or (facts.system and facts.system.model) or "none"
        if facts.system and reply.model:
            facts.system = replace(facts.system, model=reply.model)
        state.output = ModelOutput.from_content(model, reply.answer)
        state.messages.append(state.output.message)
        state.store.set(KEY, seal(facts))
        if rest := reply.model_dump(exclude={"answer"}, exclude_defaults=True):
            state.store.set(REPLY_KEY, rest)
        return state

    return solve


def plain_input(state: TaskState) -> Input:
    """Read from the messages, so that Inspect's own solvers can go before a system."""
    if isinstance(state.input, str) and len(state.messages) == 1:
        return state.messages[0].text
    return [{"role": message.role, "content": message.text} for message in state.messages]


@contextmanager
def _failures_into(facts: ReplyFacts, redact: Redactor) -> Iterator[None]:
    try:
        yield
    except RunFault as fault:
        facts.failure = facts.fault = redact(str(fault))
    except (SystemFailure, CallFailed) as failure:
        facts.failure = one_line(redact(str(failure)), 300)
    except (Exception, SystemExit) as error:
        facts.failure = one_line(redact(f"{type(error).__name__}: {error}"), 300)


async def _kept_or_new(call: Call, request: Request, facts: ReplyFacts, terms: _Terms) -> Reply:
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


async def _ask(call: Call, request: Request, facts: ReplyFacts, terms: _Terms) -> Reply:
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
