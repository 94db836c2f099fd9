"""What a system gives back."""

from typing import Annotated, Any

from pydantic import (
    AliasChoices,
    BaseModel,
    ConfigDict,
    Field,
    JsonValue,
    ValidationError,
    field_validator,
)

from evaltasks.common.hashing import digest
from evaltasks.common.validation import explain

MAX_ANSWER_CHARACTERS = 1_000_000


class SystemFailure(Exception):
    """The system gave no usable reply for one row. The message is shown as it is."""


class TimedOut(SystemFailure):
    pass


class Reply(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)

    answer: Annotated[str, Field(max_length=MAX_ANSWER_CHARACTERS)] = ""
    retrieved: list[str] = Field(
        default=[], validation_alias=AliasChoices("retrieved", "retrieved_ids")
    )
    context: list[str] = []
    tool_calls: list[JsonValue] = []
    model: str | None = None
    cost: Annotated[float, Field(ge=0)] | None = None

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

    @property
    def is_empty(self) -> bool:
        """A retriever that found nothing, or an agent that called nothing, has still replied."""
        given = self.model_fields_set
        return not self.answer.strip() and given.isdisjoint(("retrieved", "tool_calls"))

    @property
    def context_hash(self) -> str:
        rest = [self.retrieved, self.context, self.tool_calls]
        return digest(rest, 12) if any(rest) else ""


def parse_reply(given: object) -> Reply:
    if isinstance(given, Reply):
        return given  # read once already; a second pass would cut an answer that holds </think>
    if isinstance(given, BaseModel):
        given = given.model_dump()
    if isinstance(given, str):
        given = {"answer": given}
    if not isinstance(given, dict):
        raise SystemFailure(f"the reply is {type(given).__name__}, not text or a dict")
    fields = {key: value for key, value in given.items() if value is not None}
    if fields.keys().isdisjoint(("answer", "retrieved", "retrieved_ids", "tool_calls")):
        keys = ", ".join(map(str, given)) or "none"
        raise SystemFailure(f"the reply has no answer, retrieved or tool_calls (its keys: {keys})")
    try:
        reply = _validated(fields)
    except ValidationError as error:
        raise SystemFailure(f"the reply's {explain(error)}") from None
    reply.answer = without_reasoning(reply.answer)
    return reply


def _validated(fields: dict[str, Any]) -> Reply:
    """A service that shortens its text can leave half an emoji, which is no reason to fail."""
    if isinstance(answer := fields.get("answer"), str) and not answer.isascii():
        fields["answer"] = answer.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return Reply.model_validate(fields)


def without_reasoning(text: str) -> str:
    """Some servers drop the opening tag, and a reply that was cut off has no closing one."""
    _, closed, answer = text.partition("</think>")
    if closed:
        return answer.lstrip()
    return "" if text.lstrip().startswith("<think>") else text
