"""Inspect's messages as plain data, in the OpenAI chat format that systems and checks get."""

import json
from collections.abc import Sequence
from typing import Any

from inspect_ai.model import ChatMessage, Content

Message = dict[str, Any]


def plain_chat(messages: Sequence[ChatMessage]) -> list[Message]:
    """Each message's role and content, with its tool calls or the call that it answers."""
    return [_plain(message) for message in messages]


def text_of(message: Message) -> str:
    """What a plain message says, without its images and files."""
    if isinstance(content := message["content"], str):
        return content
    return "\n".join(part["text"] for part in content if part["type"] == "text")


def last_question(given: str | Sequence[Message]) -> str:
    """The text of the last message from the user."""
    if isinstance(given, str):
        return given
    return next((text_of(one) for one in reversed(given) if one["role"] == "user"), "")


def _plain(message: ChatMessage) -> Message:
    plain: Message = {"role": message.role, "content": _content(message)}
    if message.role == "assistant" and message.tool_calls:
        plain["tool_calls"] = [
            {
                "id": call.id,
                "type": "function",
                "function": {
                    "name": call.function,
                    "arguments": json.dumps(call.arguments, ensure_ascii=False),
                },
            }
            for call in message.tool_calls
        ]
    if message.role == "tool":
        plain["tool_call_id"] = message.tool_call_id
    return plain


def _content(message: ChatMessage) -> str | list[dict[str, Any]]:
    if isinstance(message.content, str):
        return message.content
    parts = list(filter(None, map(_part, message.content)))
    return message.text if all(part["type"] == "text" for part in parts) else parts


def _part(part: Content) -> dict[str, Any] | None:
    """None for what a model keeps to itself, such as its reasoning."""
    match part.type:
        case "text":
            return {"type": "text", "text": part.text}
        case "image":
            return {"type": "image_url", "image_url": {"url": part.image, "detail": part.detail}}
        case "document":
            return {"type": "file", "file": {"filename": part.filename, "file_data": part.document}}
        case "audio":
            data = part.audio.partition("base64,")[2] or part.audio
            return {"type": "input_audio", "input_audio": {"data": data, "format": part.format}}
        case "video":
            return {"type": "video_url", "video_url": {"url": part.video}}
    return None
