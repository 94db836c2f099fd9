"""The lists and objects that people write into one cell of a table."""

import ast
import json
import re
import warnings
from collections.abc import Mapping
from typing import Any

from pydantic_core import from_json

from evaltasks.common.files.grid import name_key

LIST_MARK = re.compile(r"^\s*[-*•]\s+", re.MULTILINE)
GRADED = re.compile(r"(.+): +(-?\d+(?:\.\d+)?)")
MAX_LITERAL_CHARACTERS = 2**20
GAPS = frozenset(("nan", "NaN", "<NA>"))
"""What pandas writes for an empty cell."""


def literal(cell: str) -> Any:
    """A list or object as JSON or pandas writes it. Other text is returned as it is."""
    if cell[0] + cell[-1] not in ("[]", "{}"):
        return cell
    try:
        return from_json(cell)
    except ValueError:
        if len(cell) > MAX_LITERAL_CHARACTERS:
            return cell
    try:
        with warnings.catch_warnings(action="ignore"):
            # NumPy leaves the commas out, and Python would join the items into one.
            value = ast.literal_eval(re.sub(r"""(?<=['"])\s+(?=['"])""", ", ", cell))
        json.dumps(value, ensure_ascii=False).encode()  # no bytes, sets or halves of characters
    except ValueError, SyntaxError, TypeError, MemoryError, RecursionError:
        return cell
    return value if isinstance(value, list | dict) else cell


def items(cell: str, separators: str = ",;|") -> Any:
    value = literal(cell)
    if not isinstance(value, str):
        return value
    if re.match(r"""\[\s*['"{]|\{\s*['"]""", cell):
        raise ValueError("starts like JSON, but is not valid JSON")
    text = LIST_MARK.sub("", cell)
    if "," not in separators:
        return [part.strip() for part in re.split(f"[{separators}\n]", text) if part.strip()]
    parts = re.split(rf"(?!(?<=\\),)[{separators}\n]", text)  # promptfoo's a\,b is one item
    return [part.strip().replace("\\,", ",") for part in parts if part.strip()]


def lines(cell: str, name: str) -> list[Any]:
    """One item a line, or a JSON list. `[0-9]` and `[12]` are patterns, and no lists."""
    value = literal(cell.strip()) if cell.strip() else []
    if isinstance(value, list) and all(isinstance(item, str | dict) for item in value):
        return value
    if re.match(r"""\s*\[\s*(\{\s*['"]|['"].*['"]\s*,)""", cell):
        raise ValueError(f"{name}: starts like JSON, but is not valid JSON")
    return [line.strip() for line in LIST_MARK.sub("", cell).split("\n") if line.strip()]


def column(metadata: Mapping[str, Any], name: str) -> Any:
    """The value under `name`, however the file spells it. None where it is empty."""
    given = metadata.get(name)
    if given is None:
        given = next((metadata[key] for key in metadata if name_key(str(key)) == name), None)
    return None if is_empty(given) else given


def is_empty(given: Any) -> bool:
    return given is None or (isinstance(given, str) and (not given.strip() or given in GAPS))


def variables(metadata: Mapping[str, Any]) -> dict[str, Any]:
    """The object under `vars`, which a cell holds as JSON. Anything else there is metadata."""
    given = column(metadata, "vars")
    found = literal(given) if isinstance(given, str) and given else given
    return {str(name): value for name, value in found.items()} if isinstance(found, dict) else {}


def facts(cell: str) -> Any:
    """A comma belongs to its fact, as in `1,50`, and a bar means either."""
    return items(cell, ";")


def relevant(cell: str) -> Any:
    """`a; b`, or with grades, `a: 2; b: 1`."""
    found = items(cell)
    if not isinstance(found, list) or not all(isinstance(item, str) for item in found):
        return found
    pairs = ((item, GRADED.fullmatch(item)) for item in found)
    return {pair[1] if pair else item: pair[2] if pair else 1 for item, pair in pairs}


def flag(cell: str) -> Any:
    return {"x": True, "✓": True, "1.0": True, "0.0": False}.get(cell.lower(), cell)
