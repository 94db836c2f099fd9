"""A system that is only its saved replies."""

from pathlib import Path
from typing import Any

from inspect_ai.solver import Solver, solver

from evaltasks.common.errors import UserError
from evaltasks.common.files.jsonl import read_jsonl
from evaltasks.project.root import project_root, relative_name
from evaltasks.record.log_file import samples_in
from evaltasks.record.run import SystemInfo
from evaltasks.record.samples import failure_of
from evaltasks.record.stamp import KEY
from evaltasks.systems.reply import Reply, SystemFailure, parse_reply, without_reasoning
from evaltasks.systems.request import Request
from evaltasks.systems.solver import REPLY_KEY, system_info, system_solver

Replies = dict[str, list[Reply | None]]
"""Each row's replies, by epoch. None stands where the system failed."""


@solver
def recorded(path: str | Path) -> Solver:
    """Give saved replies: JSONL with an `id` on each line, or an earlier Inspect log."""
    root = project_root()
    file = root / path
    replies = replies_in_log(str(file)) if file.suffix in (".eval", ".json") else _in_jsonl(file)
    name = relative_name(file, root)
    return replay(replies, system_info(name, "recorded", root, [name]))


def replay(replies: Replies, system: SystemInfo) -> Solver:
    async def call(request: Request) -> Reply:
        request.timed = False
        epochs = replies.get(request.id)
        if not epochs or (reply := epochs[(request.epoch - 1) % len(epochs)]) is None:
            raise SystemFailure("there is no saved reply for this row")
        return reply.model_copy(update={"cost": None})  # replaying it costs nothing

    return system_solver(call, system, black_box=False)


def replies_in_log(location: str) -> Replies:
    replies: Replies = {}
    for sample in samples_in(location):
        failed = failure_of(sample)
        answer, rest = sample.output.completion, sample.store.get(REPLY_KEY, {})
        if KEY not in sample.store:  # one of Inspect's own solvers gave it
            answer, rest = without_reasoning(answer), {}
        reply = None if failed else Reply(answer=answer, **rest)
        replies.setdefault(str(sample.id), []).append(reply)
    return replies


def _in_jsonl(file: Path) -> Replies:
    replies: Replies = {}
    for place, line in read_jsonl(file):
        row_id: Any = line.get("id")
        if row_id is None:
            raise UserError("id: missing", file, place)
        if (row_id := str(row_id).strip()) in replies:
            raise UserError(f"a second reply for the id {row_id}", file, place)
        try:
            replies[row_id] = [None if line.get("answer", "") is None else parse_reply(line)]
        except SystemFailure as failure:
            raise UserError(str(failure), file, place) from None
    return replies
