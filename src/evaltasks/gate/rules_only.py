"""`--rules-only`, applied once to a run, so that no rule needs to know of it."""

from evaltasks.record.run import Run


def without_judges(run: Run, baseline: Run | None) -> Run:
    """The run with its judged metrics waived, and its baseline's too."""
    sides = filter(None, (baseline, run))
    judged = [name for side in sides for name, info in side.metrics.items() if info.judged]
    return run.waiving(dict.fromkeys(judged, "the gate was --rules-only"))
