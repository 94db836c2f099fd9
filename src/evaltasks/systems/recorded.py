"""A system that is only its saved replies."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from inspect_ai.log import EvalSample
from inspect_ai.model import ChatMessageUser
from inspect_ai.solver import Generate, Solver, TaskState, solver

from evaltasks.common.errors import UserError
from evaltasks.common.files.jsonl import read_jsonl
from evaltasks.dataset.turns import turns_of
from evaltasks.project.root import project_root, relative_name
from evaltasks.record.log_file import samples_in
from evaltasks.record.packing import pack
from evaltasks.record.run import SystemInfo
from evaltasks.record.samples import failure_of
from evaltasks.record.stamp import reply_facts
from evaltasks.record.turns import CONVERSATION_KEY, REPLY_KEY, PlayedTurn, added_up, played_turns
from evaltasks.systems.reply import Reply, SystemFailure, parse_reply, without_reasoning
from evaltasks.systems.request import Request
from evaltasks.systems.solver import system_info, system_solver
from evaltasks.systems.turn_log import note_the_turn
from evaltasks.systems.unasked import unless_scoring_only

Replies = dict[str, list[Reply | None]]
"""Each row's replies, by epoch. None stands where the system failed."""


class SavedChat(Reply):
    """The last reply of a row that was asked more than once, with all of its turns."""

    turns: list[PlayedTurn]
    is_conversation: bool


@solver
@unless_scoring_only
def recorded(path: str | Path) -> Solver:
    """Give saved replies: JSONL with an `id` on each line, or an earlier Inspect log."""
    root = project_root()
    file = root / path
    replies = replies_in_log(str(file)) if file.suffix in (".eval", ".json") else _in_jsonl(file)
    name = relative_name(file, root)
    return replay(replies, system_info(name, "recorded", root, [name]))


def replay(replies: Replies, system: SystemInfo) -> Solver:
    """A solver that gives each row its saved reply, or plays its saved turns."""

    def saved(row_id: str, epoch: int) -> Reply:
        epochs = replies.get(row_id)
        if not epochs or (reply := epochs[(epoch - 1) % len(epochs)]) is None:
            raise SystemFailure("there is no saved reply for this row")
        return reply

    async def call(request: Request) -> Reply:
        request.timed = False
        reply = saved(request.id, request.epoch)
        before = sum(one.source == "generate" for one in request.messages)
        turns = reply.turns if isinstance(reply, SavedChat) else []
        if before and (before >= len(turns) or turns[before].input != request.messages[-1].text):
            raise SystemFailure(f"there is no saved reply for turn {before + 1} of this row")
        reply = _reply_in(turns[before]) if turns else reply
        return reply.model_copy(update={"cost": None})  # replaying it costs nothing

    ask = system_solver(call, system, black_box=False)

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        chat = None
        with suppress(SystemFailure):
            chat = saved(str(state.sample_id), state.epoch)
        if not isinstance(chat, SavedChat) or CONVERSATION_KEY in state.store:
            return await ask(state, generate)
        if chat.is_conversation:
            state.store.set(CONVERSATION_KEY, True)
        for number, turn in enumerate(chat.turns):
            if number:
                state.messages.append(ChatMessageUser(content=_as_asked_now(turn, state)))
            state = await ask(state, generate)
            note_the_turn(state, turn.scripted)
        return state

    return solve


def _as_asked_now(turn: PlayedTurn, state: TaskState) -> str:
    """The saved message, which a template may have added to, unless the row has been edited."""
    if not turn.scripted:
        return turn.input
    now = turns_of(state.metadata)[turn.scripted - 1 : turn.scripted]
    return turn.input if now and now[0].input in turn.input else "(another turn)"


def replies_in_log(location: str) -> Replies:
    replies: Replies = {}
    for sample in samples_in(location):
        reply = None if failure_of(sample) else _saved_in(sample)
        replies.setdefault(str(sample.id), []).append(reply)
    return replies


def _saved_in(sample: EvalSample) -> Reply:
    turns = played_turns(sample)
    if reply_facts(sample.store).system is not None:
        whole = Reply(answer=sample.output.completion, **sample.store.get(REPLY_KEY, {}))
    else:  # one of Inspect's own solvers gave it
        turns = [replace(turn, answer=without_reasoning(turn.answer)) for turn in turns]
        whole = _reply_in(added_up(turns))
    if len(turns) == 1 and CONVERSATION_KEY not in sample.store:
        return whole
    given = whole.model_dump(exclude_unset=True)
    return SavedChat(**given, turns=turns, is_conversation=CONVERSATION_KEY in sample.store)


def _reply_in(turn: PlayedTurn) -> Reply:
    given = pack(turn)
    return Reply(**{name: given[name] for name in given.keys() & Reply.model_fields.keys()})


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
