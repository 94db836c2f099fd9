"""Labelling in a terminal: one key an answer, saved at once."""

import shutil
import sys
import textwrap
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import click

from evaltasks.common.errors import UserError
from evaltasks.common.wording import one_line
from evaltasks.tools.labels.file import add_labels
from evaltasks.tools.labels.review.queue import Item

LABEL_KEYS = {"y": True, "c": True, "n": False, "i": False}
SKIP, BACK, QUIT = "s", "b", "q"
PROMPT = "Is the answer correct?  [y] yes  [n] no  [s] skip  [b] back  [q] quit  "
VERDICTS = {True: "passed", False: "failed", None: "gave no verdict"}
MARGIN = 11


def label_in_terminal(root: Path, items: Sequence[Item], by: str) -> int:
    """Returns how many answers got a label."""
    asked = [place for place, item in enumerate(items) if not item.answer.label]
    if asked and not sys.stdin.isatty():
        raise UserError("review needs a terminal. Without one: evaltasks review --export FILE.csv")
    done: set[int] = set()
    at = reached = 0
    with suppress(KeyboardInterrupt, EOFError):
        while at < len(asked):
            _join_sample(root, items[reached : asked[at]])
            item, reached = items[asked[at]], max(reached, asked[at])
            _show(item, f"{at + 1:,} of {len(asked):,}")
            if (key := _key()) == QUIT:
                return len(done)
            if key in LABEL_KEYS:
                add_labels(root, item.path, [item.labelled(LABEL_KEYS[key], by)])
                done.add(at)
                _reveal(item, LABEL_KEYS[key])
            at = max(0, at - 1) if key == BACK else at + 1
        _join_sample(root, items[reached:])
    return len(done)


def _join_sample(root: Path, items: Sequence[Item]) -> None:
    """Only as the person reaches them, or stopping early would leave them overrepresented."""
    for item in items:
        if label := item.answer.label:
            add_labels(root, item.path, [item.labelled(label.correct, label.by)])


def _show(item: Item, progress: str) -> None:
    row, attempt = item.answer.row, item.answer.attempt
    title = f"{progress}  {one_line(item.run.task, 40)}  {one_line(row.id, 40)}"
    texts = {"question": row.question, **item.guide, "answer": attempt.answer}
    click.echo(f"\n{click.style(title, bold=True)}")
    for name, text in texts.items():
        click.echo(f"{name:{MARGIN}}{_quoted(text or '(nothing)')}")
    click.echo(f"\n{PROMPT}", nl=False)


def _quoted(text: str) -> str:
    """Whole and indented, with no control code, so that it cannot pass for our own lines."""
    width = max(20, min(100, shutil.get_terminal_size().columns) - MARGIN - 1)
    safe = (
        "".join(c if c.isprintable() else " " if c.isspace() else "\ufffd" for c in line)
        for line in text.expandtabs(4).splitlines()
    )
    lines = (part for line in safe for part in textwrap.wrap(line, width) or [""])
    return f"\n{' ' * MARGIN}".join(lines)


def _key() -> str:
    """An arrow key or a paste comes as several characters, and means nothing."""
    while (key := click.getchar().lower() or QUIT) not in (*LABEL_KEYS, SKIP, BACK, QUIT):
        pass
    click.echo(key)
    return key


def _reveal(item: Item, correct: bool) -> None:
    lines = [f"Saved as {'correct' if correct else 'incorrect'}."]
    for name, said in item.answer.said.items():
        why = item.answer.attempt.why.get(name)
        lines.append(
            "  " + one_line(f"{name} {VERDICTS[said.passed]}" + f": {why}" * bool(why), 98)
        )
    click.echo("\n".join(lines))
