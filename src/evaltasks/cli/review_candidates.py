"""A person turns the monitor's candidates into golden rows."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import click
from pydantic import ValidationError

from evaltasks.common.errors import UserError, short_path
from evaltasks.common.validation import explain
from evaltasks.common.wording import count, one_line, some
from evaltasks.dataset.load import load_rows
from evaltasks.dataset.row import Expected, Row
from evaltasks.scorers.matching import has_fact
from evaltasks.tools.monitor.candidates import Candidate, Candidates, key_of
from evaltasks.tools.monitor.golden import newest_version, row_of, write_accepted
from evaltasks.tools.monitor.phrases import moment
from evaltasks.tools.monitor.state import State, alone_in, open_state
from evaltasks.tools.monitor.trace import Input, last_turn

CHOICES = "[a]ccept, [e]dit the input and accept, [r]eject, [s]kip, [q]uit"
WIDTH = 2000


def review_candidates(state: Path, dataset: Path | None, by: str) -> None:
    """Each decision is saved as it is made. The accepted rows are written at the end."""
    with open_state(state) as opened, alone_in(state, "review"):
        if not (named := dataset or opened.memory.dataset):
            raise UserError("say which golden set the rows join: --dataset FILE")
        dataset = newest_version(Path(named))
        known = {key_of(row.plain_input) for row in load_rows(dataset)} if dataset.exists() else ()
        candidates = Candidates(opened.db)
        queue = []
        for candidate in candidates.waiting(first=opened.memory.watches.traces_to_read):
            if candidate.key in known:
                candidates.decide(candidate, None)
            else:
                queue.append(candidate)
        opened.db.commit()
        with suppress(click.Abort):
            _go_through(queue, opened, by)
        dataset, rows = write_accepted(candidates, dataset)
        opened.db.commit()
        click.echo(_summary(dataset, rows, candidates.count("waiting")))


def _go_through(queue: list[Candidate], state: State, by: str) -> None:
    candidates = Candidates(state.db)
    for number, candidate in enumerate(queue, 1):
        click.echo(f"\n{number} of {len(queue):,}  {_described(candidate)}")
        choice = click.prompt(CHOICES, type=click.Choice(list("aersq"), False), show_choices=False)
        if choice == "q":
            return
        if choice == "r":
            candidates.decide(candidate, None)
        elif choice != "s":
            shown = _edited(candidate) if choice == "e" else candidate
            earlier = candidates.count("accepted", "written")
            candidates.decide(candidate, row_of(shown, _ask_expected(), by, earlier))
        state.db.commit()


def _described(candidate: Candidate) -> str:
    example = candidate.example
    why = candidate.reason + (f" ({candidate.detail})" if candidate.detail else "")
    often = f", asked {candidate.seen:,} times" if candidate.seen > 1 else ""
    turns = [("input", last_turn(example.input)), ("answer", example.answer or "(none)")]
    if not isinstance(example.input, str):
        turns = [(turn["role"], turn["content"]) for turn in example.input[:-1]] + turns
    heading = one_line(f"{why}{often}; trace {example.trace}, {moment(example.time)}", WIDTH)
    # The whole input is shown, because all of it goes into the golden set.
    lines = (f"  {label:<9} {one_line(text, len(text) + 1)}" for label, text in turns)
    return "\n".join([heading, *lines])


def _edited(candidate: Candidate) -> Candidate:
    """For what masking cannot find, such as a name. A chat becomes this one question."""
    given: Input = _ask("Input")
    return replace(candidate, example=replace(candidate.example, input=given))


def _ask_expected() -> Expected:
    """There is no default: the answer under review is the one that went wrong."""
    reference = _ask("Reference (a right answer)")
    while True:
        given = click.prompt("Facts that it must hold (a; b|c)", "", show_default=False)
        facts = [fact.strip() for fact in given.split(";") if fact.strip()]
        try:
            expected = Expected(reference=[reference], facts=facts)
        except ValidationError as error:
            click.echo(explain(error))
            continue
        if missing := [fact for fact in facts if not has_fact(reference, fact)]:
            click.echo(f"The reference itself lacks {some(missing)}. Give facts that it holds.")
            continue
        return expected


def _ask(question: str) -> str:
    while not (text := str(click.prompt(question)).strip()):
        pass
    return text


def _summary(dataset: Path, rows: list[Row], waiting: int) -> str:
    left = f"Still waiting: {count(waiting, 'candidate')}."
    if not rows:
        return f"\nNo row was added. {left}"
    held, name = sum(row.split == "holdout" for row in rows), short_path(dataset)
    return (
        f"\nWrote {name} with {count(len(rows), 'new row')}, {held} in the holdout. {left}\n"
        f"Point the task at {name}: evaltasks run, then evaltasks baseline.\n"
        "Fix the system in a second change; the gate refuses both in one."
    )
