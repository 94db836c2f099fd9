"""What the solver and the judges of one run share, and how they find it."""

from collections.abc import Callable, Iterator
from contextlib import AbstractAsyncContextManager, ExitStack, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

from anyio.lowlevel import RunVar
from inspect_ai.util import concurrency

from evaltasks.calls.breaker import Breaker
from evaltasks.calls.budget import Budget
from evaltasks.calls.in_flight import InFlight
from evaltasks.calls.journal import Journal
from evaltasks.calls.model_facts import ModelFacts
from evaltasks.calls.recordings import Recordings
from evaltasks.calls.store import Store
from evaltasks.calls.verdicts import KnownVerdicts
from evaltasks.common.errors import UserError
from evaltasks.common.policy import Policy
from evaltasks.privacy.secrets import Redactor
from evaltasks.project.policy_file import load_policy
from evaltasks.project.root import POLICY_FILE, project_root
from evaltasks.record.run import Run


class Interrupted(UserError):
    """Someone stopped the run."""


@dataclass(frozen=True)
class Judging:
    """Whether the judges run, and with which model."""

    off: bool = False
    grader: str | None = None
    """The judge's model outside an eval, where Inspect has no roles."""
    reported: bool = False
    """A report follows, so a judge that cannot run need not warn."""
    settled: Callable[[], bool] = bool
    """True once an early stop needs no more verdicts. Rules must still see every row."""


@dataclass(frozen=True)
class Session:
    """A bundle of parts, each with one job. A copy shares them, and so shares the budget."""

    root: Path
    policy: Policy
    judging: Judging
    budget: Budget
    verdicts: KnownVerdicts
    journal: Journal
    baselines: Path
    scope: str = ""
    """Sets one pass over the rows apart from another, in the journal's keys."""
    breaker: Breaker = field(default_factory=Breaker)
    in_flight: InFlight = field(default_factory=InFlight)
    models: ModelFacts = field(default_factory=ModelFacts)
    redact: Redactor = field(default_factory=Redactor)
    recordings: Recordings | None = None
    """The replies that this pass may replay. With none, every request is sent."""
    started: str = field(default_factory=lambda: f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}")

    def replaying(self, baseline: Run | None, round: int = 1, refresh: bool = False) -> Self:
        """A copy for one pass over a task. A refresh asks anew for the oldest replies."""
        return replace(self, recordings=Recordings(baseline, round, refresh) if baseline else None)

    @contextmanager
    def resumable(self) -> Iterator[None]:
        """Keep the replies for the next run if this one is killed, interrupted or out of budget."""
        self.journal.start_writing()
        cut_off = False
        try:
            yield
        except KeyboardInterrupt, Interrupted:
            cut_off = True
            raise
        finally:
            if not (cut_off or self.budget.reached):
                self.journal.finish()

    def with_judging(self, **changes: Any) -> Self:
        return replace(self, judging=replace(self.judging, **changes))

    def slot(self, kind: str) -> AbstractAsyncContextManager[object]:
        """Wait for a turn. With no `concurrency` in the policy, Inspect's own limits hold."""
        size = self.policy.concurrency
        return concurrency(kind, size, f"evaltasks {kind} {size}") if size else nullcontext()


def new_session(
    root: Path,
    policy: Policy,
    judging: Judging | None = None,
    baselines: Path | None = None,
    resume: bool = True,
) -> Session:
    """A session with nothing spent. `baselines` is where known verdicts come from."""
    store = Store(root)
    journal = Journal(store, resume)
    # At the cap, the replies that were paid for are kept.
    budget = Budget(policy.budget, on_reached=journal.start_writing)
    baselines = baselines or root / "baselines"
    verdicts = KnownVerdicts(baselines, store)
    return Session(root, policy, judging or Judging(), budget, verdicts, journal, baselines)


_current: ContextVar[Session | None] = ContextVar("evaltasks session", default=None)
_leaving: ContextVar[ExitStack | None] = ContextVar("evaltasks clean-ups", default=None)
_of_event_loop: RunVar[dict[Path, Session]] = RunVar("evaltasks sessions")


@contextmanager
def using(session: Session) -> Iterator[Session]:
    """Give this session to the solvers and judges that run inside."""
    with ExitStack() as leaving:
        leaving.callback(_current.reset, _current.set(session))
        leaving.callback(_leaving.reset, _leaving.set(leaving))
        yield session


def on_leaving(clean_up: Callable[[], object]) -> None:
    """Call this when the `using` that we are inside ends, if there is one."""
    if leaving := _leaving.get():
        leaving.callback(clean_up)


def current_session() -> Session | None:
    """The one that a command has opened."""
    return _current.get()


def project_session() -> Session | None:
    """The running task's. None under a plain `inspect eval` outside a project with a policy."""
    in_project = _current.get() or (project_root() / POLICY_FILE).exists()
    return session_finder()() if in_project else None


def session_finder() -> Callable[[], Session]:
    """Call this while a task loads, and its result while the task runs.

    Under a plain `inspect eval` nobody opens a session, so one lasts as long as the event loop.
    """
    at_load = _current.get()
    root = at_load.root if at_load else project_root()
    policy = at_load.policy if at_load else load_policy(root)

    def find() -> Session:
        if given := _current.get():
            return given
        sessions = _of_event_loop.get({})
        if root not in sessions:
            sessions[root] = new_session(root, policy)
            _of_event_loop.set(sessions)
        return sessions[root]

    return find
