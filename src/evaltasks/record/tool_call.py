"""A tool call, however its provider or framework writes it."""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

# As OpenAI, Anthropic, LangChain and Gemini, Cohere, and tau-bench name them.
ARGUMENT_KEYS = ("arguments", "input", "args", "parameters", "kwargs")
# pydantic-ai and Vercel have names of their own.
NAME_KEYS = ("name", "function", "tool_name", "toolName")
ID_KEYS = ("id", "call_id", "tool_call_id", "tool_use_id", "toolCallId", "toolUseId")


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: Any
    """None where they were not given."""

    def __str__(self) -> str:
        shown = json.dumps(self.arguments, ensure_ascii=False, default=str)
        return self.name if self.arguments is None else f"{self.name}({shown})"


def tool_call_of(given: Any) -> ToolCall:
    """The name is empty where there is none."""
    if not isinstance(given, dict):
        return ToolCall(given if isinstance(given, str) else "", None)
    if isinstance(given.get("function"), dict):
        given = given["function"]
    name = next((given[key] for key in NAME_KEYS if given.get(key)), "")
    arguments = next((given[key] for key in ARGUMENT_KEYS if key in given), None)
    return ToolCall(str(name), parsed(arguments))


def without_id(call: Any) -> Any:
    """A provider makes up a new id for each call, which says nothing about the call."""
    return {k: v for k, v in call.items() if k not in ID_KEYS} if isinstance(call, dict) else call


def parsed(value: Any) -> Any:
    """OpenAI's arguments, and a spreadsheet's cell, are JSON inside a string."""
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value
