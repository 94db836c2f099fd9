"""The one way from an Inspect sample, running or logged, to the `Case` that checks see."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

from inspect_ai.log import EvalSample
from inspect_ai.solver import TaskState

from evaltasks.dataset.expected import expected_in
from evaltasks.dataset.row import Expected
from evaltasks.dataset.turns import Turn, turns_of
from evaltasks.record.chat import plain_chat
from evaltasks.record.samples import question_of, vars_of
from evaltasks.record.stamp import KEY, reply_facts
from evaltasks.record.turns import CONVERSATION_KEY, PlayedTurn, added_up, played_turns, plus
from evaltasks.scorers.check import Case, Outcome
from evaltasks.systems.reply import without_reasoning

Turns = Literal["expected", "every", "last"]
WHOLE_ROW = 0


def case_of(sample: TaskState | EvalSample, targets: Sequence[str]) -> Case:
    turns = played_turns(sample)
    ours = reply_facts(sample.store).system is not None
    if not ours:  # our systems have taken it out already
        for turn in turns:
            turn.answer = without_reasoning(turn.answer)
    chat = plain_chat(sample.messages)
    for turn in turns:
        if turn.tool_calls and 0 < turn.end <= len(chat) and ours:
            chat[turn.end - 1].setdefault("tool_calls", turn.tool_calls)

    def case(turn: PlayedTurn, question: str, expected: Expected) -> Case:
        return Case(
            question,
            turn.answer,
            expected,
            turn.retrieved,
            turn.context,
            turn.tool_calls,
            sample.metadata,
            vars_of(sample.metadata),
            turn.state,
            turn.usage,
            turn.metadata,
            turn.refusal,
            chat[: turn.end],
            seconds=turn.seconds,
            cost=turn.cost,
        )

    whole = case(added_up(turns), question_of(sample.input), expected_of(sample.metadata, targets))
    if len(turns) == 1 and CONVERSATION_KEY not in sample.store:
        return whole
    script = scripted(sample.metadata) if CONVERSATION_KEY in sample.store else []
    of_turn = {place: turn.expected for place, turn in enumerate(script, 1)}
    for number, turn in enumerate(turns, 1):
        so_far = added_up(turns[:number])  # an answer may rest on what an earlier turn found
        own = replace(turn, context=so_far.context, state=so_far.state)
        asked = question_of(sample.messages[: max(turn.end - 1, 1)])
        expected = of_turn.get(turn.scripted) or Expected()
        whole.turns.append(replace(case(own, asked, expected), turn=number))
    if CONVERSATION_KEY in sample.store:
        whole.question = whole.turns[-1].question if len(turns) > 1 else whole.question
        whole.turns += _never_reached(script, turns)
    if len(whole.turns) == 1:
        whole.turns = []
    return whole


def _never_reached(script: list[Turn], played: list[PlayedTurn]) -> list[Case]:
    """What is expected of a turn that was not played has not been met."""
    as_played = {turn.scripted for turn in played}
    return [
        Case(turn.input, "", turn.expected, turn=place + 1)
        for place, turn in enumerate(script, 1)
        if turn.expected and place not in as_played
    ]


def scripted(metadata: Mapping[str, Any]) -> list[Turn]:
    """The row's `turns`. A column of that name may also hold something else."""
    try:
        return turns_of(metadata)
    except ValueError:
        return []


def expected_of(metadata: Mapping[str, Any], targets: Sequence[str]) -> Expected:
    """What a sample expects. A row from `golden` was validated as it loaded."""
    given = expected_in(metadata)
    references = [text for text in targets if text]
    if KEY in metadata:
        # Left out, each default's factory would have its signature inspected, at 0.4 ms a row.
        defaults: dict[str, Any] = {"facts": [], "relevant": {}}
        return Expected.model_construct(None, **defaults | given | {"reference": references})
    expected = Expected.model_validate(given)
    expected.reference = expected.reference or references
    return expected


def cases_for(case: Case, turns: Turns) -> Iterator[tuple[int, Case]]:
    """The cases to check, each with the number of its turn."""
    if not case.turns or turns == "last":
        yield WHOLE_ROW, case
        return
    of_row = _given(case.expected)
    for place, turn in enumerate(case.turns, 1):
        number, own = turn.turn or place, _given(turn.expected)
        if turns == "every":
            references = {"reference": [*case.expected.reference, *turn.expected.reference]}
            yield number, replace(turn, expected=case.expected.model_copy(update=references))
        if own:
            yield number, _with_refusal(turn, of_row) if turn is case.turns[-1] else turn
    if turns == "expected":
        yield WHOLE_ROW, _with_refusal(case, _given(case.turns[-1].expected))


def _given(expected: Expected) -> dict[str, Any]:
    return expected.model_dump(exclude_defaults=True)


def _with_refusal(case: Case, other: Mapping[str, Any]) -> Case:
    """The row and its last turn share one answer, and a `refuse` that is absent means "answer"."""
    if "refuse" not in other or "refuse" in _given(case.expected):
        return case
    return replace(case, expected=case.expected.model_copy(update={"refuse": other["refuse"]}))


def worst_of(checked: list[tuple[int, Outcome]], best: float) -> Outcome:
    """One outcome for the row: unscored if any turn is, and else the furthest from `best`.

    Of turns that are as bad, the first is where it went wrong.
    """
    if len(checked) == 1 and checked[0][0] == WHOLE_ROW:
        return checked[0][1]
    applicable = [pair for pair in checked if pair[1].applicable]
    if not applicable:
        return checked[-1][1]
    number, worst = max(
        applicable, key=lambda pair: (pair[1].value is None, abs(best - (pair[1].value or 0)))
    )
    if worst.value == best:
        number, worst = applicable[-1]
    usage = None
    for _, outcome in checked:
        usage = plus(usage, outcome.usage)
    return replace(
        worst,
        explanation=f"turn {number}: {worst.explanation}" if number else worst.explanation,
        usage=usage,
        more_verdicts=[one.verdict for _, one in checked if one.verdict and one is not worst],
        fault=next((outcome.fault for _, outcome in checked if outcome.fault), None),
    )
