"""The gate's verdict for a terminal."""

from evaltasks.gate.result import GateResult
from evaltasks.report.gate.blocks import report_of
from evaltasks.report.terminal import to_terminal


def render(result: GateResult) -> str:
    return to_terminal(report_of(result))
