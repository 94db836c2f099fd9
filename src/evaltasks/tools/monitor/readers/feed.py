"""Each record of the feed as pieces of traces, whichever tool wrote it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evaltasks.common.errors import short_path
from evaltasks.common.hashing import digest
from evaltasks.common.validation import listed
from evaltasks.tools.monitor.readers.attributes import read_attributes
from evaltasks.tools.monitor.readers.langfuse import is_langfuse, read_langfuse
from evaltasks.tools.monitor.readers.otlp import ENVELOPES, read_span, spans_in
from evaltasks.tools.monitor.readers.own import read_own
from evaltasks.tools.monitor.readers.parquet import rows_in
from evaltasks.tools.monitor.readers.records import Broken, records_in
from evaltasks.tools.monitor.readers.values import Unreadable, name_of
from evaltasks.tools.monitor.trace import Trace

SUFFIXES = (".json", ".jsonl", ".ndjson", ".parquet")


@dataclass(slots=True)
class Skipped:
    message: str
    key: str
    """The same in each run that reads this record."""
    unfinished: bool = False
    score: str | None = None
    """The name of the score that is lost with it."""


def files_in(paths: Sequence[Path]) -> tuple[list[Path], list[Path]]:
    """The files to read, and the others that the folders hold."""
    feed, others = [], []
    for path in paths:
        if not path.is_dir():
            feed.append(path)
        for file in sorted(file for file in path.rglob("*") if file.is_file()):
            if file.name.removesuffix(".gz").endswith(SUFFIXES):
                feed.append(file)
            elif not file.name.startswith("."):
                others.append(file)
    return feed, others


def read_traces(path: Path) -> Iterator[Trace | Skipped]:
    name = short_path(path)
    for place, record in rows_in(path) if path.suffix == ".parquet" else records_in(path):
        for part in _parts(record):
            try:
                yield from _pieces(part)
            except Unreadable as cause:
                unfinished = isinstance(part, Broken) and part.unfinished
                key = digest([place, part])
                yield Skipped(f"{name}, {place}: {cause}", key, unfinished, cause.score)


def _parts(record: Any) -> Iterator[Any]:
    """So that one bad span or row does not take its whole batch with it."""
    if isinstance(record, list):
        for item in record:
            yield from _parts(item)
    elif not isinstance(record, dict) or "id" in record:
        yield record
    elif any(key in record for key in ENVELOPES):
        yield from spans_in(record)
    else:
        yield from listed(record.get("data", record))


def _pieces(record: Any) -> list[Trace]:
    if not isinstance(record, dict):
        raise Unreadable(record.cause if isinstance(record, Broken) else "not a JSON object")
    try:
        if "spanId" in record or "timeUnixNano" in record or "observedTimeUnixNano" in record:
            return read_span(record)
        if "gen_ai.response.id" in record:  # a span's attributes alone
            return [read_attributes(name_of(record["gen_ai.response.id"], "id"), record, [])]
        return list(read_langfuse(record)) if is_langfuse(record) else [read_own(record)]
    except AttributeError, KeyError, TypeError, ValueError, RecursionError:
        raise Unreadable("a field does not have the shape that its format gives it") from None
