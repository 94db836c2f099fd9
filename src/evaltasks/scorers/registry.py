"""Inspect's entry point, through which `inspect score` finds our scorers by name."""

import evaltasks

# No scorer needs these, and they would load the gate and the runner into every eval.
OF_THE_GATE = ("decide", "run", "RunResult")

for _name in evaltasks.__all__:  # type: ignore[attr-defined]
    if _name not in OF_THE_GATE:
        evaltasks._load(_name)  # type: ignore[attr-defined]
        vars(evaltasks).pop(_name, None)  # so that a task file's import registers the bare name
