"""Inspect's entry point, through which `inspect score` finds our scorers by name."""

import evaltasks

for _name in evaltasks.__all__:  # type: ignore[attr-defined]
    evaltasks._load(_name)  # type: ignore[attr-defined]
    vars(evaltasks).pop(_name, None)  # so that a task file's import still registers the bare name
