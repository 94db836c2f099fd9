"""JSON, one object a line."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from evaltasks.common.errors import UserError
from evaltasks.common.files.text import LINE, read_text, write_atomic

_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


def read_jsonl(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each object with its place, such as `line 7`. Empty lines are passed over."""
    # Not splitlines(): JSON strings may hold U+2028 and its like.
    for number, found in enumerate(LINE.finditer(read_text(path)), 1):
        if line := found[0].strip().lstrip("\N{ZERO WIDTH NO-BREAK SPACE}"):
            place = f"line {number}"
            value = parse_json(line, path, place)
            if not isinstance(value, dict):
                raise UserError("expected one JSON object, {...}, on each line", path, place)
            yield place, value


def parse_json(text: str, path: Path | str, place: str | None = None) -> Any:
    """The parser refuses nesting past 200 levels."""
    try:
        return from_json(text)
    except (ValueError, TypeError) as error:
        cause = str(error).replace("line 1 column", "column") if place else str(error)
        if text.startswith(("<<<<<<<", "=======", ">>>>>>>")):
            cause = "a merge conflict was left in the file"
        raise UserError(f"not valid JSON: {cause}", path, place) from None


def write_jsonl(path: Path, objects: Iterable[object]) -> None:
    write_atomic(path, jsonl_text(objects))


def append_jsonl(path: Path, objects: Iterable[object]) -> None:
    """The lines that are there stay as they were, and a kill or a full disk leaves no half line."""
    before = read_text(path).rstrip() if path.exists() else ""
    write_atomic(path, before + "\n" * bool(before) + jsonl_text(objects))


def jsonl_text(objects: Iterable[object]) -> str:
    return "".join(_encode(value) + "\n" for value in objects)


def write_json(path: Path, value: object) -> None:
    write_atomic(path, json_text(value))


def json_text(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, allow_nan=False, indent=2) + "\n"
