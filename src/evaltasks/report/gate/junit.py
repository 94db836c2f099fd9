"""The gate's verdict as JUnit XML: a suite for each task, a case for each metric.

It holds a failure or an error exactly when the gate blocks.
"""

from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from evaltasks.common.wording import one_line
from evaltasks.gate.metric_result import MetricResult
from evaltasks.gate.result import GateResult, TaskResult
from evaltasks.report.gate import phrases

ROWS_SHOWN = 20
COUNTS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def render(result: GateResult) -> str:
    root = Element("testsuites", name="evaltasks")
    root.extend([_suite(task, result) for task in result.tasks])
    for element in (root, *root):
        element.attrib |= {name: str(len(list(element.iter(tag)))) for name, tag in COUNTS.items()}
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _suite(task: TaskResult, result: GateResult) -> Element:
    suite = Element("testsuite", name=one_line(task.task, 200))

    def case(name: str, outcome: str | None, message: str, details: Iterable[str] = ()) -> None:
        element = SubElement(suite, "testcase", classname=suite.attrib["name"], name=_lines([name]))
        if outcome:
            # GitLab shows only the text, so the message opens it too.
            text = _lines(dict.fromkeys([message, *details]))
            SubElement(element, outcome, message=_lines([message])).text = text

    if task.errors and result.passed:
        case(
            "measured", "skipped", f"overridden ({result.override}), {task.errors[0]}", task.errors
        )
    elif task.errors:
        case("measured", "error", task.errors[0], task.errors)
    for metric in task.metrics:
        outcome, message = _outcome(metric, result)
        case(metric.name, outcome, message, _details(task, metric))
    for name, why in task.not_run.items():
        case(name, "skipped", f"not run: {why}")
    said = [phrases.subject(task), *phrases.findings(task), *phrases.remarks(task), *result.notes]
    said += (
        [f"This change edits the yardstick: {', '.join(task.edit.summary())}."] if task.edit else []
    )
    SubElement(suite, "system-out").text = _lines(said)
    return suite


def _outcome(metric: MetricResult, result: GateResult) -> tuple[str | None, str]:
    message = f"{metric.verdict}: {'; '.join(metric.reasons)}"
    if metric.verdict == "pass":
        return None, message
    if metric.verdict == "inconclusive" and not result.inconclusive_blocks:
        return "skipped", message
    if result.override:
        return "skipped", f"overridden ({result.override}), {message}"
    return "failure", message


def _details(task: TaskResult, metric: MetricResult) -> list[str]:
    cells = zip(phrases.METRIC_HEADINGS[1:-1], phrases.metric_cells(metric)[1:-1], strict=True)
    rows = [row for row in task.worse_rows if row.metric == metric.name]
    lines = [", ".join(f"{heading} {cell}" for heading, cell in cells)]
    lines += [f"{row.id}: {row.why or 'worse'}" for row in rows[:ROWS_SHOWN]]
    return lines + [f"and {len(rows) - ROWS_SHOWN:,} more"] * (len(rows) > ROWS_SHOWN)


def _lines(lines: Iterable[str]) -> str:
    """XML has no way to hold most control codes."""
    return "\n".join(one_line(line, 1000) for line in lines)
