"""The gate's verdict as markup for a notebook's cell, which styles it. It has no script."""

from evaltasks.gate.result import GateResult
from evaltasks.report.gate.blocks import report_of
from evaltasks.report.html.blocks import markup_of
from evaltasks.report.html.markup import tag

# Jupyter would read what lies between two prices as a formula.
NO_FORMULAS = "tex2jax_ignore mathjax_ignore"


def render(result: GateResult) -> str:
    return str(tag("div", markup_of(report_of(result)), class_=NO_FORMULAS))
