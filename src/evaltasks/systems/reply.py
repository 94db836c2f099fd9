"""What a system gives back."""

import json
import re
from collections.abc import Callable
from typing import Annotated, Any, Self

from pydantic import (
    AliasChoices,
    BaseModel,
    ConfigDict,
    Field,
    JsonValue,
    ValidationError,
    ValidationInfo,
    field_validator,
)
from pydantic_core import to_json

from evaltasks.common.hashing import digest
from evaltasks.common.validation import explain
from evaltasks.record.tool_call import without_id
from evaltasks.record.turns import FILTERED

MAX_ANSWER_CHARACTERS = 1_000_000
MAX_REPLY_BYTES = 16 * 2**20
TOO_LARGE = f"the reply is larger than the limit of {MAX_REPLY_BYTES // 2**20} MB"
REPLY_FIELDS = ("answer", "retrieved", "retrieved_ids", "tool_calls")
REASONING = {"<think>": "</think>", "<thinking>": "</thinking>", "[THINK]": "[/THINK]"}
REASONING_TAG = re.compile(r"(?:</?think(?:ing)?>|\[/?THINK])(?!`(?!`))")  # not in a code span
# As OpenAI, Anthropic, Gemini, Bedrock, Vercel and Ollama name them, in lower case with no `_`.
TOTAL_TOKENS = ("totaltokens", "totaltokencount", "tokens", "total")
PARTS_OF_TOKENS = (
    *("inputtokens", "prompttokens", "prompttokencount", "promptevalcount"),
    *("outputtokens", "completiontokens", "candidatestokencount", "evalcount"),
)


class SystemFailure(Exception):
    """Raise this in a system to fail one row.

    Args:
        message: What the reports show, as it is.
        details: More for the log, such as all that a program wrote to stderr.
    """

    def __init__(self, message: str = "", details: str = "") -> None:
        super().__init__(message)
        self.details = details


class TimedOut(SystemFailure):
    pass


class Reply(BaseModel):
    """What a system may return in place of text or a dict. Every field is optional.

    Attributes:
        answer: What the user is shown. An object or a list becomes its JSON.
        retrieved: The ids of the documents found, best first.
        context: The retrieved texts.
        tool_calls: The calls made, each `{"name", "arguments"}` or as a provider writes it.
        state: The world after the turn, such as the order store, for `final_state`.
        usage: Token counts, as a provider writes them, and `requests`: the model calls made.
        metadata: Anything else to keep with the reply, such as a link to its trace.
        refusal: The words, or the reason, with which a model or a filter declined.
        model: The model that answered.
        cost: US dollars, which count against the budget.
    """

    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)

    answer: Annotated[str, Field(max_length=MAX_ANSWER_CHARACTERS)] = ""
    retrieved: list[str] = Field(
        default=[], validation_alias=AliasChoices("retrieved", "retrieved_ids")
    )
    context: list[str] = []
    tool_calls: list[JsonValue] = []
    state: JsonValue = None
    usage: dict[str, JsonValue] = {}
    metadata: dict[str, JsonValue] = {}
    refusal: str | None = None
    model: str | None = None
    cost: Annotated[float, Field(ge=0)] | None = None

    @field_validator("answer", mode="before")
    @classmethod
    def _object_as_json(cls, given: Any) -> Any:
        if isinstance(given, str) or type(given) in (int, float):
            return given
        return json.dumps(_plain(given, fallback=None), ensure_ascii=False)

    @field_validator("retrieved", "context", mode="before")
    @classmethod
    def _as_list(cls, given: Any) -> Any:
        if isinstance(given, set | frozenset):
            raise ValueError("should be a list, as a set has another order in each run")
        if hasattr(given, "tolist"):  # a vector index answers with a numpy array
            return given.tolist()
        if isinstance(given, list | tuple):
            return [item.item() if hasattr(item, "item") else item for item in given]
        return [given] if isinstance(given, str) else given

    @field_validator("tool_calls", "state", mode="before")
    @classmethod
    def _as_json(cls, given: Any) -> Any:
        return _plain(given)

    @field_validator("usage", "metadata", mode="before")
    @classmethod
    def _as_object(cls, given: Any, info: ValidationInfo) -> Any:
        if isinstance(plain := _plain(given), dict):
            return plain
        return {"total_tokens" if info.field_name == "usage" else "value": plain}

    @field_validator("refusal", mode="before")
    @classmethod
    def _flag_as_reason(cls, given: Any) -> Any:
        return (given if isinstance(given, str) else "refused") if given else None

    @property
    def is_empty(self) -> bool:
        """A retriever that found nothing, or an agent that called nothing, has still replied."""
        given = self.model_fields_set
        said = self.answer.strip() or self.refusal
        return not said and given.isdisjoint(("retrieved", "tool_calls"))

    @property
    def tokens(self) -> int | None:
        """The tokens that `usage` counts, in and out."""
        counts = {
            name.lower().replace("_", ""): int(count)
            for name, count in self.usage.items()
            if isinstance(count, int | float) and count >= 0
        }
        parts = [counts[name] for name in PARTS_OF_TOKENS if name in counts]
        totals = (counts[name] for name in TOTAL_TOKENS if name in counts)
        return next(totals, sum(parts) if parts else None)

    @property
    def context_hash(self) -> str:
        """Covers all but the answer that a score may rest on, without the calls' ids."""
        rest: list[Any] = [self.retrieved, self.context, list(map(without_id, self.tool_calls))]
        if self.state is not None or self.refusal:
            rest += [self.state, self.refusal]
        return digest(rest, 12) if any(rest) else ""

    @property
    def legacy_hash(self) -> str:
        """`context_hash` as baselines of format 1 hold it: with the calls' ids, and no state."""
        rest = [self.retrieved, self.context, self.tool_calls]
        return digest(rest, 12) if any(rest) else ""

    def mapped(self, change: Callable[[Any], Any]) -> Self:
        """A copy whose given fields went through `change`, such as a redactor."""
        return self.model_validate(change(self.model_dump(exclude_unset=True)))


def _plain(given: Any, fallback: Callable[[Any], Any] | None = str) -> Any:
    """A copy in JSON's types: models and dataclasses become dicts, and dates become text."""
    return json.loads(to_json(given, inf_nan_mode="null", fallback=fallback))


def is_reply(given: object) -> bool:
    """Whether it is an object that holds a reply, and not just some JSON."""
    return isinstance(given, dict) and (
        not given.keys().isdisjoint(REPLY_FIELDS) or isinstance(given.get("refusal"), str)
    )


def parse_reply(given: object) -> Reply:
    """What a system returned, as a `Reply`."""
    if isinstance(given, Reply):
        return given  # read once already; a second pass would cut an answer that holds </think>
    if isinstance(given, BaseModel):
        given = given.model_dump()
    if isinstance(given, str):
        given = {"answer": given}
    if not isinstance(given, dict):
        raise SystemFailure(f"the reply is {type(given).__name__}, not text or a dict")
    fields = {key: value for key, value in given.items() if value is not None}
    if not is_reply(fields):
        keys = ", ".join(map(str, given)) or "none"
        raise SystemFailure(f"the reply has no answer, retrieved or tool_calls (its keys: {keys})")
    if isinstance(answer := fields.get("answer"), str):
        fields["answer"] = without_reasoning(_with_whole_characters(answer))
    words = fields.get("refusal")
    if fields.get("answer", "") == "" and isinstance(words, str) and words != FILTERED:
        fields["answer"] = words  # OpenAI sends them in place of the content
    try:
        return Reply.model_validate(fields)
    except ValidationError as error:
        raise SystemFailure(f"the reply's {explain(error)}") from None


def _with_whole_characters(text: str) -> str:
    """A service that shortens its text can leave half an emoji, which is no reason to fail."""
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def without_reasoning(text: str) -> str:
    """The answer around a model's reasoning.

    Some servers drop the first opening tag, and a reply that was cut off has no closing one.
    """
    if not (first := REASONING_TAG.search(text)):
        return text
    rest = 0 if first[0] in REASONING else first.end()
    kept, closing = [], None
    for tag in REASONING_TAG.finditer(text, rest):
        if closing is None and tag[0] in REASONING:
            kept.append(text[rest : tag.start()])
            rest, closing = tag.start(), REASONING[tag[0]]
        elif tag[0] == closing:
            rest, closing = tag.end(), None
    said = "".join(kept)
    # After other words, a tag that is never closed may just be mentioned.
    return "" if closing and not said.strip() else (said + text[rest:]).strip()
