"""Putting a run beside its baseline, with whatever has to be scored anew for that."""

from collections.abc import Collection, Sequence

from evaltasks.baselines.comparisons import comparison_of, runs_to_gate
from evaltasks.baselines.project import Project
from evaltasks.gate.result import Comparison
from evaltasks.project.scorer_sources import with_code
from evaltasks.record.run import Run
from evaltasks.runner.versions import bring_up_to_date
lazy from evaltasks.calls.session import Judging, Session, new_session
lazy from evaltasks.runner.base_yardstick.measure import Ask, BaseYardstick, Given, base_yardstick
lazy from evaltasks.runner.base_yardstick.process import CannotMeasure
lazy from evaltasks.runner.progress import clear_progress


def compare(
    project: Project,
    run: Run,
    base: BaseYardstick | None,
    parts: Sequence[Run],
    ask: Ask | None,
    for_baseline: bool,
) -> Comparison:
    """`parts` are the run's logs, where they have been read. With no `ask`, no system is called."""
    run = project.as_gated(with_code(run, project.root))
    measured, objections = None, []
    if base and not run.faults:
        try:
            measured = base.measure(run, parts, ask)
        except CannotMeasure as error:
            objections.append(base.objection(error))
    found = comparison_of(project, run, measured, for_baseline)
    found.objections += objections
    found.base_unusable = bool(objections)
    bring_up_to_date(found)
    return found


def comparisons_of_logs(
    project: Project, logs: Sequence[str], tasks: Collection[str] = ()
) -> list[Comparison]:
    """What `evaltasks gate` rules on."""
    session = _session(project)
    return [
        _of_log(project, run, session, False) if run else Comparison(name, None, None)
        for name, run in runs_to_gate(project, logs, tasks).items()
    ]


def comparison_for_baseline(project: Project, run: Run) -> Comparison:
    """What `evaltasks baseline` rules on."""
    return _of_log(project, run, _session(project), True)


def _of_log(project: Project, run: Run, session: Session | None, for_baseline: bool) -> Comparison:
    given = _given(project, run)
    base = base_yardstick(project, session, run.baseline_name, given) if session else None
    try:
        return compare(project, run, base, (), None, for_baseline)
    finally:
        if base:
            base.close()
            clear_progress()


def _session(project: Project) -> Session | None:
    """Only the base's judges are ever called here."""
    if not project.base:
        return None
    judging = Judging(off=project.rules_only, reported=True)
    return new_session(project.root, project.policy, judging, project.baselines, resume=False)


def _given(project: Project, run: Run) -> Given:
    """The arguments that did not come from the policy came from the command line."""
    own = project.policy.entry(run.task).args
    args = {name: value for name, value in run.task_args.items() if own.get(name) != value}
    return Given(args | ({"tier": run.part.tier} if run.part and run.part.tier else {}))
