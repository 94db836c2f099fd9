"""A model that plays the user in a conversation."""

import re
from dataclasses import replace
from pathlib import Path

from inspect_ai.model import (
    ChatMessage,
    ChatMessageAssistant,
    ChatMessageSystem,
    ChatMessageUser,
    GenerateConfig,
    Model,
    model_roles,
)
from inspect_ai.solver import TaskState

from evaltasks.calls.budget import RunFault
from evaltasks.calls.generate import CallFailed, generate
from evaltasks.calls.models import start_model
from evaltasks.calls.ollama import checked_digest
from evaltasks.calls.prompt_file import PromptSettings, read_prompt_file
from evaltasks.calls.session import Session
from evaltasks.calls.tape import taping
from evaltasks.common.hashing import digest
from evaltasks.dataset.turns import Turn, goal_of
from evaltasks.privacy.masking import mask_error
from evaltasks.record.run import SystemInfo
from evaltasks.record.samples import vars_of
from evaltasks.record.stamp import ReplyFacts
from evaltasks.record.turns import plus
from evaltasks.systems.placeholders import check_placeholders, fill, placeholders
from evaltasks.systems.reply import without_reasoning
from evaltasks.systems.solver import columns_of

ROLE = "user"
DEFAULT_MAX_TOKENS = 4096
HOW_TO_PLAY = (
    "Write only your own next message. When your goal is met, or cannot be, write only [END]."
)
END = re.compile(r"\[END]|###STOP###")  # the second is tau-bench's, which many prompts follow
OPENING = "(The conversation begins.)"
"""Some providers refuse a chat whose first message is the model's own."""


class SimulatedUser:
    """It sees its prompt, the row's goal and variables, and what was said, but no tool call."""

    def __init__(self, path: Path) -> None:
        self._settings, prompt = read_prompt_file(path, PromptSettings)
        goal = [] if "goal" in placeholders(prompt) else ["Your goal: {goal}"]
        self._prompt = "\n\n".join([prompt, *goal, HOW_TO_PLAY])

    def plays(self, state: TaskState) -> bool:
        """Whether the row has a goal. Raises, before the system is asked, if none can be played."""
        columns = list(columns_of(state))
        if not goal_of(state.metadata) and "goal" not in map(str.lower, columns):
            raise RunFault("conversation(user=...) needs a goal, and no row has one")
        check_placeholders(placeholders(self._prompt) - {"goal"}, vars_of(state.metadata), columns)
        self._model()
        return goal_of(state.metadata) is not None

    def with_user(self, system: SystemInfo, max_turns: int) -> SystemInfo:
        """Another user leads to other replies, so it is part of the system's fingerprint."""
        marks = [self._prompt, self._settings.model_dump(), str(self._model()), max_turns]
        return replace(
            system, fingerprint=system.fingerprint and digest([system.fingerprint, marks])
        )

    async def next_turn(self, state: TaskState, session: Session, facts: ReplyFacts) -> Turn | None:
        """What the user says next. None ends the conversation. `facts` get the model call."""
        model = self._model()
        config = GenerateConfig(max_tokens=DEFAULT_MAX_TOKENS)
        config = config.merge(self._settings.generate_config()).merge(model.config)
        await checked_digest(model, self._settings.model_digest, session)
        try:
            with taping(session, str(state.sample_id), state.epoch) as tape:
                output, _ = await generate(model, self._messages(state), config, session)
        except CallFailed as failure:  # which is no fault of the system's
            raise RunFault(f"the simulated user failed: {mask_error(str(failure))}") from None
        facts.calls += tape.calls
        facts.replayed &= tape.replayed
        facts.usage = plus(facts.usage, tape.usage)
        if not (said := without_reasoning(output.completion).strip()):
            raise RunFault(f"the simulated user failed: {model} said nothing")
        return None if END.search(said) else Turn(said)

    def _messages(self, state: TaskState) -> list[ChatMessage]:
        """The chat from the other side: the user's words are the model's own."""
        values = {**vars_of(state.metadata), "goal": goal_of(state.metadata)}
        messages: list[ChatMessage] = [
            ChatMessageSystem(content=fill(self._prompt, values)),
            ChatMessageUser(content=OPENING),
        ]
        for message in state.messages:
            if message.role == "user" and message.text:
                messages.append(ChatMessageAssistant(content=message.text))
            elif message.role == "assistant" and message.text:
                messages.append(ChatMessageUser(content=without_reasoning(message.text)))
        if messages[-1].role != "user":
            messages.append(ChatMessageUser(content="(No words came in reply.)"))
        return messages

    def _model(self) -> Model:
        """The role, else the prompt's model. Never the model under test."""
        role = model_roles().get(ROLE)
        if model := role[0] if isinstance(role, list) else role:
            return model
        if not self._settings.model:
            raise RunFault(
                f"the simulated user needs a model: pass --model-role {ROLE}=ollama/qwen3:4b or "
                "the like, or name one in its prompt file"
            )
        return start_model(self._settings.model)
