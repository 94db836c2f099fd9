"""The gate's verdict as Markdown that fits in one comment on GitHub."""

from collections.abc import Iterator
from itertools import accumulate

from evaltasks.common.wording import count
from evaltasks.gate.metric_result import MILDEST_FIRST
from evaltasks.gate.result import GateResult, TaskResult
from evaltasks.report.gate import blocks, slices
from evaltasks.report.gate.edit import edit_of
from evaltasks.report.markdown import to_markdown
from evaltasks.report.model import Block, Fold, Notes, Report

# A comment holds 65,536 characters. Bytes are never fewer, however those are counted.
MOST_BYTES = 60_000
ROWS_SHOWN = (10, 3, 0)
MOST_NOTES = 10
SLICES_SHOWN = 20


def render(result: GateResult) -> str:
    """What does not fit gives way: rows first, then the end of the mildest tasks."""
    tasks = sorted(result.tasks, key=lambda task: -MILDEST_FIRST.index(task.verdict))
    head = blocks.headline(result)
    foot = [Notes(blocks.notes(result).lines[:MOST_NOTES]), blocks.next_step(result)]
    room = MOST_BYTES - _size([head, *foot])
    for rows in ROWS_SHOWN:
        sections = [_section(task, result, rows) for task in tasks]
        if all(size <= room for size in accumulate(map(_size, sections))):
            break
    return to_markdown([head, *_fitting(sections, room), *foot])


def _section(task: TaskResult, result: GateResult, rows: int) -> Report:
    return [
        *blocks.task_headline(task, result),
        blocks.metrics(task, wide=True),
        blocks.findings(task),
        slices.slices(task, slices.failed, blocks.SLICES_SHOWN),
        blocks.worse_rows(task, rows),
        Fold("Slices that moved", [slices.slices(task, slices.moved, SLICES_SHOWN)]),
        *blocks.confusions(task),
        *edit_of(task, rows),
        blocks.remarks(task, result),
    ]


def _fitting(sections: list[Report], room: int) -> Iterator[Block]:
    for place, section in enumerate(sections):
        for block in section:
            if (room := room - _size([block])) < 0:
                left = count(len(sections) - place, "more task")
                yield Notes([f"And {left}, too long to show here: see the job's log."], "plain")
                return
            yield block


def _size(report: Report) -> int:
    return len(to_markdown(report).encode()) + 1
