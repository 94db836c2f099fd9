"""Playing a conversation with a system: a row's turns, or a model in the user's role."""

from pathlib import Path

from inspect_ai.model import ChatMessageUser
from inspect_ai.solver import Generate, Solver, TaskState, chain, solver

from evaltasks.calls.budget import RunFault
from evaltasks.calls.session import session_finder
from evaltasks.common.errors import UserError
from evaltasks.dataset.turns import Turn, turns_of
from evaltasks.project.root import project_root
from evaltasks.record.samples import failure_of
from evaltasks.record.stamp import ReplyFacts, reply_facts
from evaltasks.record.turns import CONVERSATION_KEY
from evaltasks.systems.solver import failures_into
from evaltasks.systems.turn_log import add_facts, note_the_turn
from evaltasks.systems.unasked import unless_scoring_only
from evaltasks.systems.user import SimulatedUser

DEFAULT_MAX_TURNS = 8


@solver
@unless_scoring_only
def conversation(
    system: Solver | list[Solver],
    *,
    user: str | Path | None = None,
    max_turns: int = DEFAULT_MAX_TURNS,
) -> Solver:
    """Ask the system a row's input and then each of its `turns`, with the chat so far.

    Args:
        system: Any of our systems, or one of Inspect's solvers or agents.
        user: A prompt file. The model role `user` then goes on from the row's `goal`.
        max_turns: The replies after which a simulated user stops.
    """
    if max_turns < 1:
        raise UserError("conversation: max_turns should be 1 or more")
    ask = chain(system)
    customer = SimulatedUser(project_root() / user) if user else None
    find_session = session_finder()

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        state.store.set(CONVERSATION_KEY, True)
        session, facts = find_session(), ReplyFacts(replayed=True)
        script: list[Turn] = []
        goes_on = False
        with failures_into(facts, state, session.root):
            script = _script(state)
            goes_on = customer is not None and customer.plays(state)
        replies = 0
        while not facts.failure:
            state = await ask(state, generate)
            note_the_turn(state, replies if replies <= len(script) else 0)
            turn, replies = script[replies] if replies < len(script) else None, replies + 1
            if failure_of(state):
                break
            if customer and goes_on and not turn and replies < max_turns:
                with failures_into(facts, state, session.root):
                    turn = await customer.next_turn(state, session, facts)
            if not turn:
                break
            state.completed = False  # an agent sets it when it has answered
            state.messages.append(ChatMessageUser(content=turn.input))
        if customer and not facts.failure and (info := reply_facts(state.store).system):
            facts.system = customer.with_user(info, max_turns)
        if customer or facts.failure:
            add_facts(state, facts)
        return state

    return solve


def _script(state: TaskState) -> list[Turn]:
    try:
        return turns_of(state.metadata)
    except ValueError as error:
        raise RunFault(f"row {state.sample_id}: {error}") from None
