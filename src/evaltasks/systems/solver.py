"""What every system shares: time-outs, failures, the budget, secrets and what goes in the log."""

from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from inspect_ai.model import ModelOutput
from inspect_ai.solver import Generate, Solver, TaskState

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
from evaltasks.systems.metering import Terms, metered_reply
from evaltasks.systems.reply import Reply, SystemFailure
from evaltasks.systems.request import Call, Input, Request

DEFAULT_TIMEOUT = 120.0
REPLY_KEY = "reply"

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
    terms = Terms(timeout, redact, black_box, environment_hash())

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        session = find_session()
        request = Request(str(state.sample_id), state.epoch, plain_input(state), session)
        facts, reply = ReplyFacts(), Reply()
        with _failures_into(facts, redact):
            facts.system = identity if isinstance(identity, SystemInfo) else await identity(session)
            reply = await metered_reply(call, request, facts, terms)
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
