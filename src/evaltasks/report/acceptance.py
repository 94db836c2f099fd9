"""What `evaltasks baseline` did."""

from dataclasses import asdict

from evaltasks.common.errors import short_path
from evaltasks.common.wording import amount, count, one_line
from evaltasks.gate.result import Acceptance
from evaltasks.report import markdown_text
from evaltasks.report.phrases import not_run, sentence


def render(results: list[Acceptance], pushed: bool = False) -> str:
    blocks = ["\n".join(one_line(line, 1000) for line in _lines(result)) for result in results]
    if any(not result.path and not result.errors for result in results):
        blocks.append(f'If this is intended: evaltasks baseline{" --push" * pushed} --reason "..."')
    elif not pushed and all(result.path for result in results):
        blocks.append("Commit the baselines folder, so that later runs are held against it.")
    return "\n\n".join(blocks) + "\n"


def as_markdown(results: list[Acceptance]) -> str:
    blocks = []
    for result in results:
        headline, *rest = _lines(result)
        blocks += [f"### {markdown_text.text(headline)}", markdown_text.bullets(rest)]
    return "\n\n".join(blocks) + "\n"


def as_json(results: list[Acceptance]) -> dict[str, object]:
    return {
        "baselines": [asdict(one) | {"path": one.path and short_path(one.path)} for one in results]
    }


def _lines(result: Acceptance) -> list[str]:
    objections = [sentence(text) for text in result.errors or result.losses + result.regressions]
    if not result.path:
        return [f"REFUSED {result.task}: its baseline stays as it was", *objections]
    return [
        f"ACCEPTED {result.task}, {count(result.rows, 'row')}: {short_path(result.path)}",
        ", ".join(f"{name} {amount(mean)}" for name, mean in result.metrics.items()),
        *(f"Overridden: {text}" for text in objections),
        *not_run(result.not_run),
        *["Small losses now count from this run, the new anchor."] * result.anchor_moved,
    ]
