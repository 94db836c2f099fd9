"""A chat as a row's input: its messages, tool turns, images and files."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, model_validator

from evaltasks.common.validation import listed
from evaltasks.dataset import cells
from evaltasks.dataset.parts import Part, has_text, kind_of, part_text, read_part

ROLES = {
    "developer": "system",
    "human": "user",
    "ai": "assistant",
    "gpt": "assistant",
    "model": "assistant",
    "function": "tool",
}
CALL_PARTS = ("tool_call", "tool_use", "function_call")
ARGUMENTS = ("arguments", "input", "args", "parameters")


@dataclass(frozen=True)
class Call:
    """A call of a tool by the assistant."""

    id: str | None
    name: str
    arguments: dict[str, Any]


class Message(BaseModel):
    """One turn of a chat. Other keys, such as `tool_calls`, are kept as the file has them."""

    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True, allow_inf_nan=False)

    role: Literal["system", "user", "assistant", "tool"]
    content: str | list[Part]
    """A list only where there is more than text."""

    @model_validator(mode="before")
    @classmethod
    def _usual_form(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        message = {key: value for key, value in given.items() if value is not None}
        # As Ragas and LangChain write it, and ShareGPT.
        for ours, theirs in (("role", "type"), ("role", "from"), ("content", "value")):
            if ours not in message and theirs in message:
                message[ours] = message.pop(theirs)
        if "role" in message:
            role = str(message["role"]).strip().lower()
            message["role"] = ROLES.get(role, role)
        if isinstance(message.get("content"), list):
            message |= _from_parts(message["content"], message.get("role") == "tool")
        elif isinstance(message.get("content"), dict) and message.get("role") == "tool":
            message["content"] = _as_text(message["content"])
        elif message.get("tool_calls") or message.get("function_call"):
            message.setdefault("content", "")
        return message

    @property
    def calls(self) -> list[Call]:
        extra = self.model_extra or {}
        given = extra.get("tool_calls") or extra.get("function_call")
        return list(map(_call, listed(given))) if self.role == "assistant" else []

    @property
    def media(self) -> list[Part]:
        parts = [] if isinstance(self.content, str) else self.content
        return [part for part in parts if part["type"] != "text"]

    @property
    def text(self) -> str:
        """The content, with each image or file as `[image cat.png]`."""
        if isinstance(self.content, str):
            return self.content
        return "\n".join(map(part_text, self.content))


def read_chat(given: list[Any]) -> list[Message]:
    return [Message.model_validate(one) for message in given for one in _results_apart(message)]


def uses_tools(chat: list[Message]) -> bool:
    """Calls that have no results beside them are only notes on what the assistant said."""
    return any(one.role == "tool" or (not one.content and one.calls) for one in chat)


def plain_chat(chat: list[Message]) -> list[dict[str, str]]:
    """Each role with its text, in which a call reads `name({...})`."""
    with_calls, plain = uses_tools(chat), []
    for message in chat:
        calls = message.calls if with_calls else []
        texts = [message.text, *(f"{call.name}({_as_text(call.arguments)})" for call in calls)]
        plain.append({"role": message.role, "content": "\n".join(filter(None, texts))})
    return plain


def _results_apart(message: Any) -> Iterator[Any]:
    """Anthropic puts the results of tools into the user's turn, and Azure into parts."""
    parts = message.get("content") if isinstance(message, dict) else None
    results = [part for part in listed(parts) if kind_of(part) == "tool_result"]
    for part in results:
        call = part.get("tool_use_id") or part.get("tool_call_id") or message.get("tool_call_id")
        result = part.get("tool_result", part.get("content"))
        content = result if isinstance(result, list) else _as_text("" if result is None else result)
        yield {"role": "tool", "tool_call_id": call, "content": content}
    if not results:
        yield message
    elif rest := [part for part in listed(parts) if kind_of(part) != "tool_result"]:
        yield {**message, "content": rest}


def _from_parts(given: list[Any], of_tool: bool) -> dict[str, Any]:
    if of_tool and not all(isinstance(one, dict) and {"type", "text"} & set(one) for one in given):
        return {"content": _as_text(given)}  # the tool returned a list
    calls = [part for part in given if kind_of(part) in CALL_PARTS]
    skipped = (*CALL_PARTS, "thinking", "redacted_thinking", "reasoning")
    parts = [read_part(one) for one in given if has_text(one) or kind_of(one) not in skipped]
    only_text = all(part["type"] == "text" for part in parts)
    content = "\n".join(part["text"] for part in parts) if only_text else parts
    return {"content": content, **({"tool_calls": calls} if calls else {})}


def _call(given: Any) -> Call:
    call = given if isinstance(given, dict) else {"name": given}
    inner = call["function"] if isinstance(call.get("function"), dict) else call
    name = inner.get("name") or inner.get("function")
    arguments: Any = next((inner[key] for key in ARGUMENTS if inner.get(key)), {})
    if isinstance(arguments, str):
        arguments = cells.literal(arguments.strip() or "{}")
    if not isinstance(name, str) or not isinstance(arguments, dict):
        raise ValueError("a tool call should have a name, and a JSON object as its arguments")
    known_as = call.get("id") or call.get("tool_call_id") or call.get("call_id")
    return Call(str(known_as) if known_as else None, name, arguments)


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
