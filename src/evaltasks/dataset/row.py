"""One row of a golden set."""

import json
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    field_validator,
    model_validator,
)

from evaltasks.common.files.grid import name_key
from evaltasks.common.hashing import digest
from evaltasks.common.validation import listed
from evaltasks.dataset import cells
from evaltasks.dataset.chat import Message, plain_chat, read_chat
from evaltasks.dataset.parts import Part

NO_INPUT = "should be text, a list of chat messages or an object of variables, and not empty"


def _id(value: Any) -> Any:
    """pandas turns a column of whole numbers with a gap into 7.0, 8.0."""
    value = int(value) if isinstance(value, float) and value.is_integer() else value
    return str(value).strip() if isinstance(value, str | int | float) else value


def _tool_call(call: Any) -> Any:
    """DeepEval and Ragas have names of their own for the arguments."""
    if not isinstance(call, dict):
        return call
    other = ("input_parameters", "inputParameters", "args")
    return {"arguments" if k in other else k: v for k, v in call.items() if v is not None}


Texts = Annotated[list[str], BeforeValidator(listed)]
Id = Annotated[str, BeforeValidator(_id)]
_YES_OR_NO = TypeAdapter(bool)


class _Part(BaseModel):
    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {key: value for key, value in given.items() if value is not None}


class Expected(_Part):
    """What scorers hold an answer against. Keys of a project's own scorers are kept."""

    reference: Texts = Field(default_factory=list)
    """Any one of these is a right answer."""
    facts: Texts = Field(default_factory=list)
    relevant: dict[str, float] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _safety_keys(self) -> Self:
        extra = self.model_extra or {}
        if "tool_calls" in extra and isinstance(extra["tool_calls"], list):
            extra["tool_calls"] = list(map(_tool_call, extra["tool_calls"]))
        if "refuse" in extra:
            try:
                extra["refuse"] = _YES_OR_NO.validate_python(extra["refuse"])
            except ValidationError:
                raise ValueError("refuse should be true or false") from None
        return self

    @field_validator("reference", mode="before")
    @classmethod
    def _as_text(cls, given: Any) -> Any:
        """A right answer may be `true`, or a JSON object."""
        return [
            json.dumps(one, ensure_ascii=False, default=str)
            if isinstance(one, bool | dict)
            else one
            for one in listed(given)
            if one is not None and str(one).strip()
        ]

    @field_validator("relevant", mode="before")
    @classmethod
    def _graded(cls, given: Any) -> Any:
        if isinstance(given, dict):
            return {_id(document): grade for document, grade in given.items()}
        if any(isinstance(document, dict | list) for document in listed(given)):
            raise ValueError("should be a list of ids, or ids with their grades")
        return {_id(document): 1 for document in listed(given) if document not in (None, "")}

    @field_validator("facts")
    @classmethod
    def _no_empty_fact(cls, facts: list[str]) -> list[str]:
        if not all(choice.strip() for fact in facts for choice in fact.split("|")):
            raise ValueError("an empty fact, or an empty side of a |, would match any answer")
        return facts


class Row(_Part):
    id: Id = ""
    input: str | list[Message]
    """Empty in a row of variables alone."""
    expected: Expected = Field(default_factory=Expected)
    tags: Texts = Field(default_factory=list)
    group: Id | None = None
    critical: bool = False
    split: Literal["dev", "holdout"] = "dev"

    @field_validator("input", mode="before")
    @classmethod
    def _text_or_chat(cls, given: Any) -> Any:
        if isinstance(given, list) and given:
            return read_chat(given)
        if isinstance(given, dict | list | bool) or (given != "" and not str(given).strip()):
            raise ValueError(NO_INPUT)
        return given

    @field_validator("split", mode="before")
    @classmethod
    def _any_case(cls, given: Any) -> Any:
        split = name_key(str(given).strip()) or "dev"
        if split not in ("dev", "holdout"):
            raise ValueError('should be dev or holdout; to ignore it: fields={"split": None}')
        return split

    @model_validator(mode="after")
    def _identify(self) -> Self:
        if not self.input and not self.variables:
            raise ValueError(f"input: {NO_INPUT}")
        if not isinstance(self.input, str):
            plain_chat(self.input)  # reads each tool call, and so meets a fault in one
        self.id = self.id or self.default_id()
        self.group = self.group or None
        self.tags = [tag.strip() for tag in self.tags if tag.strip()]
        return self

    @property
    def plain_input(self) -> str | list[dict[str, str]]:
        """The input as text, or as each message's role and text."""
        return self.input if isinstance(self.input, str) else plain_chat(self.input)

    @property
    def media(self) -> list[Part]:
        """The images and files in its chat."""
        chat = [] if isinstance(self.input, str) else self.input
        return [part for message in chat for part in message.media]

    @property
    def variables(self) -> dict[str, Any]:
        """All that a system sees of the row besides its input."""
        return cells.variables(self.model_extra or {})

    def default_id(self) -> str:
        """A hash of the input, and of the variables where there is nothing else."""
        return digest(self.plain_input or self.variables, 12)

    def plain(self) -> dict[str, Any]:
        """The row as it is written to JSONL."""
        line = self.model_dump(mode="json", exclude_defaults=True)
        if len(self.expected.reference) == 1:
            line["expected"]["reference"] = self.expected.reference[0]
        return line
