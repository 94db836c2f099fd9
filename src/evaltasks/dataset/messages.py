"""A row's chat as Inspect's messages."""

from collections.abc import Callable
from typing import Any

from inspect_ai.model import (
    ChatMessage,
    ChatMessageAssistant,
    ChatMessageSystem,
    ChatMessageTool,
    ChatMessageUser,
    Content,
    ContentAudio,
    ContentDocument,
    ContentImage,
    ContentText,
    ContentVideo,
)
from inspect_ai.tool import ToolCall

from evaltasks.dataset.chat import Message, uses_tools
from evaltasks.dataset.media import Media
from evaltasks.dataset.parts import FORMATS, Part, format_of

KINDS: dict[str, Callable[..., Content]] = {
    "text": ContentText,
    "image": ContentImage,
    "document": ContentDocument,
    "audio": ContentAudio,
    "video": ContentVideo,
}


def inspect_messages(chat: list[Message], media: Media) -> list[ChatMessage]:
    """Providers pair a result with its call by id. Where a file has none, they pair in order."""
    messages: list[ChatMessage] = []
    unanswered: list[ToolCall] = []
    with_calls = uses_tools(chat)
    for at, message in enumerate(chat):
        given = message.content
        content = given if isinstance(given, str) else [_content(part, media) for part in given]
        if message.role == "tool":
            messages.append(_result(message, content, unanswered))
        elif message.role == "assistant":
            unanswered = [
                ToolCall(call.id or f"call_{at}_{number}", call.name, call.arguments)
                for number, call in enumerate(message.calls if with_calls else ())
            ]
            messages.append(ChatMessageAssistant(content=content, tool_calls=[*unanswered] or None))
        else:
            kind = ChatMessageUser if message.role == "user" else ChatMessageSystem
            messages.append(kind(content=content))
    return messages


def _result(
    message: Message, content: str | list[Content], unanswered: list[ToolCall]
) -> ChatMessageTool:
    extra = message.model_extra or {}
    named = str(extra.get("tool_call_id") or "")
    call = next((one for one in unanswered if one.id == named), next(iter(unanswered), None))
    if call is None:
        name = str(extra.get("function") or extra.get("name") or "")
        return ChatMessageTool(content=content, tool_call_id=named or None, function=name or None)
    unanswered.remove(call)
    return ChatMessageTool(content=content, tool_call_id=call.id, function=call.function)


def _content(part: Part, media: Media) -> Content:
    fields: dict[str, Any] = dict(part)
    if (kind := part["type"]) != "text":
        found = media.of(part)
        fields[kind] = found.uri
        if kind == "document" and found.path:
            fields.setdefault("filename", found.path.name)
        elif kind in FORMATS:
            fields["format"] = format_of(part)
    return KINDS[kind](**fields)
