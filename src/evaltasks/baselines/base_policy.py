"""The policy under `--base`: the base says how to judge, and the change says what to run."""

from collections.abc import Callable

from evaltasks.common.policy import Policy, TaskEntry


def held_to(
    base: Policy | None, own: Policy, measured: Callable[[str], bool], overridden: bool
) -> Policy:
    """An override also frees the two things that could otherwise never be mended on the base:
    a budget too small for any run, and a rule for something that is gone.
    """
    if base is None:
        return own
    tasks = dict(base.tasks)
    for name, entry in own.tasks.items():
        # A baseline makes a task required on the base, even with no entry there.
        known = name in base.tasks or measured(name)
        tasks[name] = _entry(base.entry(name), entry, overridden) if known else entry
    # A task that leaves the policy but stays in tasks/ runs with its defaults after the merge.
    for name in base.tasks.keys() - own.tasks.keys():
        defaults = TaskEntry(on_request=base.tasks[name].on_request)
        tasks[name] = _entry(base.tasks[name], defaults, overridden)
    return base.model_copy(
        update={
            "tasks": tasks,
            "prices": own.prices | base.prices,
            "budget": own.budget if overridden else base.budget,
        }
    )


def _entry(base: TaskEntry, own: TaskEntry, overridden: bool) -> TaskEntry:
    """The file, arguments and models are the change under test, so they are never the base's."""
    metrics, tags = base.metrics, base.tags
    if overridden:
        metrics = {name: rule for name, rule in metrics.items() if name in own.metrics}
        tags = {
            tag: {name: rule for name, rule in rules.items() if name in own.tags.get(tag, {})}
            for tag, rules in tags.items()
        }
    on_request = base.on_request and own.on_request
    return own.model_copy(update={"metrics": metrics, "tags": tags, "on_request": on_request})
