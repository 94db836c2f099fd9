"""What `evaltasks baseline` did."""

from dataclasses import asdict

from evaltasks.common.errors import short_path
from evaltasks.common.wording import amount, count, one_line
from evaltasks.gate.result import Acceptance
from evaltasks.report.model import Group, Headline, Notes, Report
from evaltasks.report.phrases import not_run, sentence


def blocks(results: list[Acceptance], pushed: bool) -> Report:
    steps = []
    if any(not result.path and not result.errors for result in results):
        steps = [f'If this is intended: evaltasks baseline{" --push" * pushed} --reason "..."']
    elif not pushed and all(result.path for result in results):
        steps = ["Commit the baselines folder, so that later runs are held against it."]
    return [*map(_task, results), Notes(steps, "plain")]


def as_json(results: list[Acceptance]) -> dict[str, object]:
    return {
        "baselines": [asdict(one) | {"path": one.path and short_path(one.path)} for one in results]
    }


def _task(result: Acceptance) -> Group:
    found = result.errors or result.losses + result.regressions
    objections = [one_line(sentence(text), 1000) for text in found]
    if not result.path:
        headline = Headline("", f"REFUSED {result.task}: its baseline stays as it was", "bad")
        return Group([headline, Notes(objections)])
    subject = f"{result.task}, {count(result.rows, 'row')}: {short_path(result.path)}"
    lines = [
        ", ".join(f"{name} {amount(mean)}" for name, mean in result.metrics.items()),
        *(f"Overridden: {text}" for text in objections),
        *not_run(result.not_run),
        *["Small losses now count from this run, the new anchor."] * result.anchor_moved,
    ]
    return Group([Headline("", f"ACCEPTED {subject}", "good"), Notes(lines)])
