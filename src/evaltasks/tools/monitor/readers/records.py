"""The JSON objects in a file of any size: one a line, or inside one document."""

import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import ijson  # type: ignore[import-untyped]
from pydantic_core import from_json

from evaltasks.common.errors import UserError
from evaltasks.common.files.jsonl import parse_json

LONGEST_LINE = 32 * 2**20
LONGEST_PATH = 2000
HEAD = 2**16
BLANK = " \t\r\n\N{ZERO WIDTH NO-BREAK SPACE}"
OTLP = re.compile(r'"(resourceSpans|resourceLogs|batches)"\s*:')
API_PAGE = re.compile(r'"data"\s*:\s*\[')


@dataclass(slots=True)
class Broken:
    cause: str
    text: str = ""
    unfinished: bool = False
    """The last line, which its writer may still be busy with."""


def records_in(path: Path) -> Iterator[tuple[str, Any]]:
    """Each object, or `Broken`, with its place."""
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as raw:
            encoding = json.detect_encoding(raw.peek(4)[:4])
            yield from _records(io.TextIOWrapper(raw, encoding, "surrogateescape"))
    except (OSError, EOFError, zlib.error, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise UserError(f"cannot be read: {cause}", path) from None


def _records(file: io.TextIOWrapper) -> Iterator[tuple[str, Any]]:
    lines = iter(lambda: file.readline(LONGEST_LINE), "")
    head: list[str] = []
    filled: list[str] = []
    for line in lines:
        head.append(line)
        filled += filter(None, [line.strip(BLANK)])
        if len(filled) == 2 or len(line) == LONGEST_LINE:
            break
    if filled and _starts_a_document(filled, len(head[-1]) == LONGEST_LINE):
        return _in_document(_Bytes("".join(head).lstrip(BLANK) + file.read(HEAD), file))
    return _in_lines(chain(head, lines))


def _starts_a_document(lines: list[str], cut: bool) -> bool:
    """A file of lines may start with a broken one, so the second has a say."""
    if not lines[0].startswith(("{", "[")) or _is_object(lines[0]):
        return False
    return cut or lines[0].endswith(("{", "[", "]")) or not _is_object(lines[-1])


def _is_object(line: str) -> bool:
    try:
        return line.startswith("{") and isinstance(from_json(line), dict)
    except ValueError, TypeError:
        return False


def _in_lines(lines: Iterator[str]) -> Iterator[tuple[str, Any]]:
    for number, line in enumerate(lines, 1):
        place = f"line {number}"
        if len(line) == LONGEST_LINE and not line.endswith("\n"):
            next((rest for rest in lines if rest.endswith("\n")), None)
            yield place, Broken(f"longer than the limit of {LONGEST_LINE // 2**20} MB")
        elif text := line.strip(BLANK):
            try:
                yield place, parse_json(text, "", place)
            except UserError as error:
                cause = "not UTF-8 text" if re.search("[\udc80-\udcff]", text) else error.cause
                yield place, Broken(cause, text, unfinished=not line.endswith("\n"))


@dataclass
class _Bytes:
    """What was read already, then the rest of the file, as the parser wants it."""

    head: str
    file: io.TextIOWrapper

    def read(self, size: int) -> bytes:
        if not size:
            return b""
        text, self.head = self.head[:size], self.head[size:]
        return (text or self.file.read(size)).encode(errors="surrogateescape")


def _in_document(source: _Bytes) -> Iterator[tuple[str, Any]]:
    start = source.head[:HEAD]
    if OTLP.search(start):
        wanted = r".*\b(spans|logRecords)\.item"
    elif API_PAGE.search(start[:200]):
        wanted = r"(item\.)?data\.item"
    else:
        wanted = "item" if start.startswith("[") else ""
    is_record = re.compile(wanted).fullmatch
    builder, at, number = None, "", 0
    try:
        for path, event, value in ijson.parse(source, multiple_values=True, use_float=True):
            if len(path) > LONGEST_PATH:
                raise ijson.JSONError("nested too deeply")
            if builder is None and event == "start_map" and is_record(path):
                builder, at = ijson.ObjectBuilder(), path
            if builder is not None:
                builder.event(event, value)
                if event == "end_map" and path == at:
                    number += 1
                    yield f"record {number}", builder.value
                    builder = None
    except ijson.JSONError, UnicodeError:
        # The parser's own message quotes the file, and with it customers' text.
        raise OSError(f"the JSON is broken or cut off after record {number:,}") from None
