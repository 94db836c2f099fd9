"""A whole `evaltasks compare`, under one budget."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from evaltasks.baselines.project import Project
from evaltasks.calls.session import using
from evaltasks.record.run import Run
from evaltasks.runner.run import RunOptions, session_of
from evaltasks.scorers.judges.ask import ROLE
from evaltasks.tools.compare.cascade import cascade_of
from evaltasks.tools.compare.decide import decide
from evaltasks.tools.compare.differences import CLOCK_NOISE
from evaltasks.tools.compare.entrants import Entrant, read_entrants
from evaltasks.tools.compare.matrix import Matrix, run_matrix
from evaltasks.tools.compare.pairwise import judge_pairs, pairwise_judge
from evaltasks.tools.compare.people import with_people
from evaltasks.tools.compare.refusals import refuse_unlike
from evaltasks.tools.compare.result import PEOPLE, Cascade, Decision
from evaltasks.tools.compare.routing import route
from evaltasks.tools.labels.file import Labels, labels_path, read_labels


@dataclass(frozen=True)
class CompareOptions:
    labels: Path | None = None
    pairwise: bool = False
    rubric: Path | None = None
    cascade: bool = False
    checks: Sequence[str] = ()
    roles: Mapping[str, str] = field(default_factory=dict)
    concurrency: int | None = None
    fresh: bool = False


def compare(project: Project, source: Sequence[str] | Matrix, options: CompareOptions) -> Decision:
    """`source` names logs, or says how to make them."""
    running = RunOptions(concurrency=options.concurrency, fresh=options.fresh)
    labels = read_labels(options.labels) if options.labels else None
    with using(session_of(project, running)) as session:
        logs = run_matrix(project, source, session) if isinstance(source, Matrix) else source
        entrants = read_entrants(logs)
        policy, first = project.policy, entrants[0].run
        labels = labels or _labels_beside(project, first)
        for entrant in entrants if project.rules_only else ():
            entrant.run = _without_judges(entrant.run)
        refuse_unlike(entrants, policy)
        for entrant in entrants:
            entrant.run = with_people(entrant.run, labels, policy.max_unscored)
        runs = {entrant.name: entrant.run for entrant in entrants}
        decision = decide(runs, labels, policy)
        if options.labels and PEOPLE not in decision.metrics:
            decision.notes.append("Too few of these very answers have labels for people's score.")
        grader = options.roles.get(ROLE) or policy.entry(first.task).grader
        session = session.with_judging(grader=grader)
        if options.cascade:
            with using(session):
                decision.cascades = list(_cascades(decision, entrants, options.checks, project))
        if options.pairwise:
            decision.pairwise = judge_pairs(runs, pairwise_judge(options.rubric, session), session)
            failed = (duel for duel in decision.pairwise.duels if duel.error)
            decision.errors += (f"{duel.a} against {duel.b}: {duel.error}" for duel in failed)
    return decision


def _labels_beside(project: Project, run: Run) -> Labels:
    path = labels_path(project.root, run)
    return read_labels(path) if path.exists() else Labels()


def _without_judges(run: Run) -> Run:
    return replace(run, metrics={n: info for n, info in run.metrics.items() if not info.judged})


def _cascades(
    decision: Decision, entrants: list[Entrant], checks: Sequence[str], project: Project
) -> Iterator[Cascade]:
    """Each run before each slower one. Runs that the clock cannot tell apart keep their order."""
    times = {run.name: run.median_seconds or 0.0 for run in decision.runs}
    if all(times.values()) and max(times.values()) - min(times.values()) > CLOCK_NOISE:
        entrants = sorted(entrants, key=lambda entrant: times[entrant.name])
    for at, fast in enumerate(entrants[:-1]):
        routing = route(fast, checks, project)
        if routing.seconds is None:
            decision.notes.append(
                f"The judge of {fast.name} made no call, so the cascade has no time or cost."
            )
        yield from (cascade_of(fast, slow, routing, project.policy) for slow in entrants[at + 1 :])
