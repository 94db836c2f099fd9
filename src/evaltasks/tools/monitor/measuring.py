"""One of a task's scorers on one trace."""

from dataclasses import replace

from evaltasks.record.metric import LEAK_METRIC, Scale
from evaltasks.scorers.check import Case, Outcome
from evaltasks.scorers.judges.measure import RubricCheck
from evaltasks.scorers.wrapper import Measure
from evaltasks.systems.reply import without_reasoning
from evaltasks.tools.monitor.redaction import MARKER
from evaltasks.tools.monitor.scales import UNIT
from evaltasks.tools.monitor.trace import Trace, transcript


def needs(measure: Measure) -> str | None:
    """What a judge cannot do without, such as the reference."""
    return measure.check.settings.needs if isinstance(measure.check, RubricCheck) else None


def case_of(trace: Trace) -> Case:
    answer, given = without_reasoning(trace.answer or ""), trace.input or ""
    turns = [{"role": "user", "content": given}] if isinstance(given, str) else given
    return Case(
        transcript(given),
        answer,
        context=trace.context or [],
        tool_calls=trace.tool_calls,
        metadata={"tags": trace.tags},
        vars=trace.vars,
        transcript=[*turns, {"role": "assistant", "content": answer}],
    )


async def outcome_of(measure: Measure, scale: Scale, trace: Trace, case: Case) -> Outcome | None:
    """None when the trace does not record what the scorer needs."""
    if part := _redacted_part(measure, trace):
        return Outcome(None, f"the trace's {part} is redacted")
    if trace.context is None and needs(measure) == "context":
        return None  # not recorded, which is not the same as empty
    if trace.answer is None and not trace.failed:
        return Outcome(None, "the trace has no answer")
    outcome = await measure(case, "it gave no answer" if trace.failed else None)
    if outcome.value is None:
        return outcome
    if trace.failed:
        return replace(outcome, value=scale.worst)
    if measure.name == LEAK_METRIC and outcome.value == scale.best and MARKER.search(case.answer):
        return Outcome(None, "a part of the answer is redacted, and may have been a leak")
    low, high = scale.range or UNIT
    if not low <= outcome.value <= high:
        return Outcome(None, f"it gave {outcome.value}, which is not from {low:g} to {high:g}")
    return outcome


def _redacted_part(measure: Measure, trace: Trace) -> str | None:
    """Every scorer reads the answer, and a judge the input too."""
    read = {"answer", needs(measure), "input" if isinstance(measure.check, RubricCheck) else None}
    return next((part for part in trace.redacted if part in read), None)
