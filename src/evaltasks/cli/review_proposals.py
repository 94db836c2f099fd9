"""`evaltasks review --state` and `--drafts`: a person turns proposals into golden rows."""

from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import click

from evaltasks.common.errors import UserError, short_path
from evaltasks.common.wording import count
from evaltasks.dataset.row import Row
from evaltasks.tools.datasets.task_set import set_of
from evaltasks.tools.labels.proposals.candidates import CandidateQueue
from evaltasks.tools.labels.proposals.drafts import DraftQueue
from evaltasks.tools.labels.proposals.proposal import Queue
from evaltasks.tools.labels.proposals.review import Review
from evaltasks.tools.labels.proposals.sheet import export_proposals, import_proposals
from evaltasks.tools.labels.proposals.terminal import review_in_terminal
from evaltasks.tools.monitor.state import alone_in, open_state


def review_proposals(given: dict[str, Any], by: str) -> None:
    with ExitStack() as held:
        named = given["dataset"] or next(iter(given["tasks"]), None)
        if given["drafts"]:
            queue: Queue = DraftQueue(given["drafts"])
        else:
            state = held.enter_context(open_state(given["state"]))
            held.enter_context(alone_in(given["state"], "review"))
            queue, named = CandidateQueue(state), named or state.memory.dataset
        if not named:
            raise UserError("say which golden set the rows join: --dataset FILE")
        source, fields = set_of(str(named))
        if not isinstance(source, Path):
            raise UserError(
                "rows cannot be added to a set on a hub; name a file with --dataset", source
            )
        _go_through(Review(queue, source, fields, by), given)


def _go_through(review: Review, given: dict[str, Any]) -> None:
    noun = review.queue.noun
    if sheet := given["export"]:
        if not (waiting := review.waiting()):
            raise UserError(f"no {noun} waits for a review")
        export_proposals(sheet, waiting)
        click.echo(
            f"Wrote {count(len(waiting), noun)} to {sheet}. Under accept, write yes or no. An "
            "accepted row needs a reference; its input, facts and relevant ids may be edited.\n"
            f"Then run this command again, with --import {sheet} in place of --export."
        )
        return
    if not given["import_"]:
        with suppress(click.Abort):
            review_in_terminal(review)
    elif passed_over := import_proposals(given["import_"], review):
        click.echo(
            f"Passed over {count(passed_over, 'row')}: decided already, or not of these {noun}s."
        )
    rows = review.finish()
    click.echo(_summary(review.dataset, rows, count(len(review.queue.waiting()), noun)))


def _summary(dataset: Path, rows: list[Row], waiting: str) -> str:
    left = f"Still waiting: {waiting}."
    if not rows:
        return f"\nNo row was added. {left}"
    held, name = sum(row.split == "holdout" for row in rows), short_path(dataset)
    return (
        f"\nWrote {name} with {count(len(rows), 'new row')}, {held} in the holdout. {left}\n"
        f"Point the task at {name}: evaltasks run, then evaltasks baseline."
    )
