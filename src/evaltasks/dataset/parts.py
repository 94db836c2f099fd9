"""The parts of a message's content: text, images and files."""

from pathlib import PurePath
from typing import Any
from urllib.parse import urlsplit

from evaltasks.common.hashing import digest

MEDIA = {
    "image": ("image", "image_url", "input_image"),
    "document": ("document", "file", "input_file"),
    "audio": ("audio", "input_audio"),
    "video": ("video",),
}
"""Inspect's kinds of content, with the names that OpenAI and Anthropic have for them."""
DETAILS = ("auto", "low", "high", "original")
FORMATS = {"audio": ("wav", "mp3"), "video": ("mp4", "mpeg", "mov")}

Part = dict[str, str]
"""As Inspect writes it: `{"type": "text", "text": ...}` or `{"type": "image", "image": PATH}`."""


def read_part(given: Any) -> Part:
    if has_text(given) or isinstance(given, str):
        return {"type": "text", "text": given if isinstance(given, str) else given["text"]}
    kind = next((kind for kind, names in MEDIA.items() if kind_of(given) in names), None)
    if kind is None:
        raise ValueError(f"content: a part's type should be text, {', '.join(MEDIA)}")
    keys = (*MEDIA[kind], "source", "file_data", "file_url", "url")
    held = next((given[key] for key in keys if given.get(key)), None)
    source, about = (_source(held, kind), given | held) if isinstance(held, dict) else (held, given)
    if not isinstance(source, str) or not source.strip():
        raise ValueError(f'content: should be {{"type": "{kind}", "{kind}": PATH}}')
    settings = {key: str(about[key]) for key in ("detail", "filename") if about.get(key)}
    if settings.get("detail", "auto") not in DETAILS:
        raise ValueError(f"content: detail should be one of {', '.join(DETAILS)}")
    part = {"type": kind, kind: source.strip(), **settings}
    if kind in FORMATS and format_of(part) not in FORMATS[kind]:
        raise ValueError(f"content: {kind} should be {' or '.join(FORMATS[kind])}")
    return part


def source_of_part(part: Part) -> str:
    """A path, a URL or a data URI."""
    return part[part["type"]]


def format_of(part: Part) -> str:
    """Of sound or a video, by its suffix or its media type."""
    source = source_of_part(part)
    if not source.startswith("data:"):
        return PurePath(urlsplit(source).path).suffix[1:].lower()
    media_type = source[5:100].partition(";")[0]
    known = {"audio/mpeg": "mp3", "video/quicktime": "mov"}
    return known.get(media_type) or media_type.partition("/")[2]


def part_text(part: Part) -> str:
    if part["type"] == "text":
        return part["text"]
    source = source_of_part(part)
    return f"[{part['type']} {digest(source, 12) if source.startswith('data:') else source}]"


def has_text(part: Any) -> bool:
    return isinstance(part, dict) and isinstance(part.get("text"), str)


def kind_of(part: Any) -> Any:
    return part.get("type") if isinstance(part, dict) else None


def _source(held: dict[str, Any], kind: str) -> Any:
    if held.get("type") == "base64" or (held.get("data") and held.get("format")):
        media_type = held.get("media_type") or f"{kind}/{held.get('format')}"
        return f"data:{media_type};base64,{held.get('data', '')}"
    return held.get("url") or held.get("file_data")
