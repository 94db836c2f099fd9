"""One request to a judge's model, with settings that the model accepts and room to reason."""

import re
from collections.abc import Collection
from copy import copy
from dataclasses import dataclass, field
from itertools import combinations

from inspect_ai.model import ChatMessage, ContentReasoning, GenerateConfig, Model, ModelOutput

from evaltasks.calls.generate import CallFailed, generate
from evaltasks.calls.prices import usage_of
from evaltasks.calls.session import Session
from evaltasks.record.usage import Usage
from evaltasks.systems.reply import without_reasoning

SHORT_LIMIT, LONG_LIMIT = 2048, 16384
# Only a head start: any other model is known by its first reply that is cut off while it reasons.
REASONS_BY_DEFAULT = re.compile(
    r"\bo[134]\b|gpt-(?:[5-9]|oss)|gemini-(?:2\.5|[3-9])|qwen3|qwq|deepseek-r|magistral|grok-[4-9]"
    r"|(?<!non-)(?:thinking|reason)",
    re.IGNORECASE,
)
# Their makers advise this value. At 0 they can repeat themselves without end.
ADVISED_TEMPERATURE, TAKES_THE_ADVICE = 0.6, re.compile(r"qwen3|qwq|deepseek-r1", re.IGNORECASE)
MOST_FAILED_SEARCHES = 3


@dataclass
class JudgeRequest:
    """`declared` is what the user set, and the schema. The rest is ours to choose."""

    model: Model
    messages: list[ChatMessage]
    declared: GenerateConfig
    session: Session
    usage: Usage = field(default_factory=Usage)
    """All that was paid, also where it gave no verdict."""
    limit: int = 0
    """The most tokens that the last reply could have."""

    async def send(self) -> ModelOutput:
        output = await self._accepted()
        raisable = self.declared.max_tokens is None and self.limit < LONG_LIMIT
        if raisable and _cut_off_by_reasoning(output) and "long_limit" not in self._refused:
            self.session.models.reasoning.add(str(self.model))
            return await self._accepted()
        return output

    @property
    def _refused(self) -> set[str]:
        return self.session.models.refused_settings.setdefault(str(self.model), set())

    async def _accepted(self) -> ModelOutput:
        """One row finds out what the model refuses, while the others wait."""
        name, session = str(self.model), self.session
        while True:
            avoided = set(self._refused)
            try:
                return await self._without(avoided)
            except CallFailed as failure:
                given_up = session.models.rejected_searches[name] >= MOST_FAILED_SEARCHES
                if given_up or not self._is_refusal(failure):
                    raise
                if avoided == self._refused:
                    found, own = await session.in_flight.share(f"{name} settings", self._search)
                    if own and found:
                        return found
                    if own:
                        raise

    async def _search(self) -> ModelOutput | None:
        """Try without settings, the fewest first. A refusal is free, and its wording varies."""
        config = self._config(self._refused)
        in_use = {
            "response_schema": config.response_schema is not None,
            "temperature": config.temperature is not None and not self.declared.temperature,
            "max_tokens": config.max_tokens is not None,
            "long_limit": self._limit(self._refused) > (self.declared.max_tokens or SHORT_LIMIT),
        }
        suspects = [setting for setting, used in in_use.items() if used]
        for size in range(1, len(suspects) + 1):
            for settings in combinations(suspects, size):
                try:
                    output = await self._without({*self._refused, *settings})
                except CallFailed as failure:
                    if not self._is_refusal(failure):
                        raise
                else:
                    self._refused.update(settings)
                    return output
        self.session.models.rejected_searches[str(self.model)] += 1
        return None

    def _is_refusal(self, failure: CallFailed) -> bool:
        if failure.status in (401, 403, 404):
            return False
        # Some local servers answer 500 to a schema, and then only the text tells it from an outage.
        if refusal := failure.rejected or "response_format" in str(failure):
            self.session.breaker.answered(str(self.model))  # it is not dead
        return refusal

    async def _without(self, refused: Collection[str]) -> ModelOutput:
        self.limit = self._limit(refused)
        model = copy(self.model)  # Inspect would put back what we leave out
        model.config = model.config.model_copy(update={"max_tokens": None, "temperature": None})
        try:
            output, usage = await generate(
                model, self.messages, self._config(refused), self.session
            )
        except CallFailed as failure:
            self.usage += failure.usage
            raise
        self.usage += usage
        return output

    def _config(self, refused: Collection[str]) -> GenerateConfig:
        config = self.declared.model_copy(update={"max_tokens": self._limit(refused)})
        if config.temperature is None and not self._reasons():
            config.temperature = 0.0
        elif config.temperature is None and TAKES_THE_ADVICE.search(str(self.model)):
            config.temperature = ADVISED_TEMPERATURE
        if "temperature" in refused and not self.declared.temperature:
            config.temperature = None
        if "response_schema" in refused:
            config.response_schema = None
        if "max_tokens" in refused:  # OpenAI's reasoning models know it by this name
            renamed = {"max_completion_tokens": config.max_tokens}
            config.extra_body, config.max_tokens = {**(config.extra_body or {}), **renamed}, None
        return config

    def _limit(self, refused: Collection[str]) -> int:
        if self.declared.max_tokens:
            return self.declared.max_tokens
        needed = str(self.model) in self.session.models.reasoning
        roomy = "long_limit" not in refused and (needed or (self._reasons() and self._affordable()))
        thinking = self.declared.reasoning_tokens or 0
        return max(LONG_LIMIT if roomy else 0, thinking + SHORT_LIMIT)

    def _reasons(self) -> bool:
        name, effort = str(self.model), self.declared.reasoning_effort
        if name in self.session.models.reasoning or self.declared.reasoning_tokens:
            return True
        return effort != "none" if effort else bool(REASONS_BY_DEFAULT.search(name))

    def _affordable(self) -> bool:
        """A call holds its limit against the budget, so a small budget starts short."""
        caps = self.session.budget.caps
        held = usage_of(str(self.model), 0, 4 * LONG_LIMIT, self.session.policy.prices)
        return held.tokens <= (caps.tokens or held.tokens) and held.usd <= (caps.usd or held.usd)


def _cut_off_by_reasoning(output: ModelOutput) -> bool:
    """A model that merely rambles would do the same with more room."""
    if output.stop_reason != "max_tokens":
        return False
    counted = output.usage and output.usage.reasoning_tokens
    shown = any(isinstance(part, ContentReasoning) for part in output.message.content)
    answer = without_reasoning(output.completion)
    return bool(counted or shown or not answer.strip() or answer != output.completion)
