"""The policy under `--base`: the base says how to judge, and the change says what to run."""

from collections.abc import Callable, Iterator
from typing import Any

from evaltasks.common.policy import Policy, TaskEntry
from evaltasks.gate.yardstick_edit import FieldEdit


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


def policy_edits(base: Policy, own: Policy, task: str) -> list[FieldEdit]:
    """The settings by which the change would have this task judged otherwise."""
    before, after = (dict(_settings(policy, task)) for policy in (base, own))
    keys = (key for key in before | after if before.get(key) != after.get(key))
    return [FieldEdit(key, before.get(key), after.get(key)) for key in keys]


def _settings(policy: Policy, task: str) -> Iterator[tuple[str, str]]:
    yield from _flat(policy.model_dump(exclude={"tasks", "concurrency", "prices"}), "")
    yield from _flat(policy.entry(task).model_dump(exclude={"file", "args", "model"}), "")


def _flat(settings: dict[str, Any], prefix: str) -> Iterator[tuple[str, str]]:
    for key, value in settings.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.")
        elif value not in (None, []):
            yield prefix + key, str(value)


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
    rules = {"metrics": metrics, "tags": tags, "slices": base.slices, "on_request": on_request}
    if overridden:
        rules["slices"] = [column for column in base.slices if column in own.slices]
    return own.model_copy(update=rules)
