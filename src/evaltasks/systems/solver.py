"""What every system shares: time-outs, failures, the budget, secrets and what goes in the log."""

from collections.abc import Awaitable, Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

from inspect_ai.solver import Generate, Solver, TaskState

from evaltasks.calls.budget import RunFault
from evaltasks.calls.generate import CallFailed
from evaltasks.calls.journal import environment_hash
from evaltasks.calls.session import Session, session_finder
from evaltasks.common.hashing import digest
from evaltasks.common.wording import one_line
from evaltasks.privacy.masking import mask_error
from evaltasks.privacy.secrets import Redactor
from evaltasks.project.sources import snapshot
from evaltasks.record.chat import plain_chat
from evaltasks.record.packing import unseal
from evaltasks.record.run import SystemInfo
from evaltasks.record.samples import vars_of
from evaltasks.record.stamp import KEY, ReplyFacts, RowFacts, reply_facts
from evaltasks.record.turns import CONVERSATION_KEY
from evaltasks.systems.crash import crash_of
from evaltasks.systems.metering import Terms, metered_reply
from evaltasks.systems.placeholders import BUILT_IN, check_placeholders
from evaltasks.systems.reply import Reply, SystemFailure
from evaltasks.systems.request import Call, Input, Request
from evaltasks.systems.turn_log import add_reply

DEFAULT_TIMEOUT = 120.0
TRACEBACK_KEY = "traceback"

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
    placeholders: Collection[str] = (),
    required: Collection[str] = (),
    prepare: Callable[[], Awaitable[object]] | None = None,
    gateway: bool = False,
) -> Solver:
    """A solver around `call`, which returns a reply or raises.

    A failure is recorded, not raised: Inspect would end the run, or drop the row from its means.
    `placeholders` are the names in the system's templates that only a variable can fill, and
    `required` those of them that cannot be meant as text.
    `prepare` is awaited before each call, and is not timed.
    """
    find_session = session_finder()
    terms = Terms(timeout, Redactor(secrets), black_box, environment_hash(), gateway)
    wanted = set(placeholders) - BUILT_IN

    def terms_for(state: TaskState) -> Terms:
        """A system may remember a conversation, so a later run must not resume one half way."""
        if black_box and (CONVERSATION_KEY in state.store or "conversation_id" in placeholders):
            return replace(terms, environment=digest([terms.environment, state.uuid]))
        return terms

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        if KEY in state.store and reply_facts(state.store).failure:
            return state  # an earlier turn has failed the row
        session = find_session()
        request = request_of(state, session)
        facts, reply = ReplyFacts(), Reply()
        with failures_into(facts, state, session.root, secrets):
            facts.system = identity if isinstance(identity, SystemInfo) else await identity(session)
            check_placeholders(wanted, request.vars, columns_of(state), required)
            if prepare:
                await prepare()
            reply = await metered_reply(call, request, facts, terms_for(state))
            if request.first_token and not facts.first_token:
                facts.first_token = round(request.first_token, 4)
        add_reply(state, reply, facts)
        return state

    return solve


def request_of(state: TaskState, session: Session) -> Request:
    """Read from the messages, so that Inspect's own solvers can go before a system."""
    given: Input = plain_chat(state.messages)
    if isinstance(state.input, str) and len(given) == 1 and CONVERSATION_KEY not in state.store:
        given = state.messages[0].text
    variables = deepcopy(vars_of(state.metadata))  # a function may change what it is given
    return Request(
        str(state.sample_id), state.epoch, given, session, variables, state.messages[:], state.uuid
    )


def columns_of(state: TaskState) -> Iterator[str]:
    """The names of the golden set's columns."""
    if KEY in state.metadata:
        yield from unseal(RowFacts, state.metadata[KEY]).columns
    yield from (name for name in state.metadata if name != KEY)


@contextmanager
def failures_into(
    facts: ReplyFacts, state: TaskState, root: Path, secrets: Mapping[str, str] | None = None
) -> Iterator[None]:
    """Record what goes wrong inside as the row's failure."""
    try:
        yield
    except RunFault as fault:
        facts.failure = facts.fault = Redactor(secrets)(str(fault))
    except (SystemFailure, CallFailed) as failure:
        facts.failure = one_line(mask_error(str(failure), secrets), 300)
        if details := getattr(failure, "details", ""):
            state.store.set(TRACEBACK_KEY, mask_error(details, secrets))
    except (Exception, SystemExit) as error:
        crash = crash_of(error)
        facts.failure = crash.summary(root, secrets)
        state.store.set(TRACEBACK_KEY, mask_error(crash.traceback, secrets))
