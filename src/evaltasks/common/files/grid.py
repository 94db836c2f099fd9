"""Rows of cells under a header, which may stand below a title."""

import unicodedata
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from evaltasks.common.errors import UserError
from evaltasks.common.wording import one_line, some

HEADER_WITHIN_ROWS = 50

Line = tuple[str, list[str]]
"""A place, such as `line 7`, and the cells there."""


@dataclass(frozen=True)
class Header:
    at: int
    known: int
    """How many of its names are known columns."""
    width: int


class NoHeader(UserError):
    def __init__(self, top: list[Line], columns: Collection[str], path: Path):
        widest = max(([cell for cell in cells if cell.strip()] for _, cells in top), key=len)
        found = some(widest, 8)
        super().__init__(
            f"no header row with a column such as {some(columns)}; found {found}", path
        )


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """One spelling for `Ground Truth`, `groundTruth` and `ground_truth`."""
    plain = unicodedata.normalize("NFKC", name).strip().casefold()
    underscores = plain[: len(plain) - len(plain.lstrip("_"))]  # `_id` is not `id`
    return underscores + "".join(filter(str.isalnum, plain)) or name


def filled(lines: Iterable[Line]) -> Iterator[Line]:
    return (line for line in lines if any(map(str.strip, line[1])))


def find_header(top: list[Line], columns: Collection[str]) -> Header | None:
    """The first row with a known name. A title may have one too, but the header is wider."""
    keys = set(map(name_key, columns))
    found = None
    for at, (_, cells) in enumerate(top):
        names = [name_key(cell[:200]) for cell in cells if cell.strip()]
        header = Header(at, len(keys.intersection(names)), len(names))
        if found is None:
            found = header if header.known or not columns else None
        elif found.known < 2 and header.width > found.width:
            lone_title = found.width == 1 and (header.known or not columns)
            found = header if lone_title or header.known > 1 else found
    return found


def records(
    lines: Iterator[Line], columns: Collection[str], path: Path
) -> Iterator[tuple[str, dict[str, str]]]:
    """`lines` starts at the header."""
    place, header = next(lines)
    spelling = {name_key(name): name for name in columns}
    names = [spelling.get(name_key(cell), cell.strip()) for cell in header]
    seen = set()
    for name in filter(None, names):
        if name in seen:
            raise UserError(f"the column {one_line(name, 60)} is given twice", path, place)
        seen.add(name)
    # Columns before the first name are a margin, or the index that pandas writes.
    margin = next(at for at, name in enumerate(names) if name)
    unnamed = [at for at, name in enumerate(names) if at > margin and not name]
    widest = 0
    for place, cells in lines:
        if cells == header:
            continue
        # Some programs end every row with a separator. One longer row has its cells shifted.
        widest = widest or max(len(names), len(cells))
        if len(cells) > widest or any(map(str.strip, cells[len(names) :])):
            fix = "put quotes around a cell that holds the separator"
            raise UserError(f"{len(cells)} cells under {len(names)} columns; {fix}", path, place)
        cells += [""] * (len(names) - len(cells))
        record = {name: cell for name, cell in zip(names, cells, strict=False) if name}
        yield place, record | {f"column {at + 1}": cells[at] for at in unnamed if cells[at].strip()}
