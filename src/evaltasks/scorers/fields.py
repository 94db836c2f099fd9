"""Whether an extractor's JSON has the expected values."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from typing import Any

from inspect_ai.scorer import Scorer, scorer

from evaltasks.common.wording import one_line
from evaltasks.dataset.expected import object_of
from evaltasks.privacy.masking import mask
from evaltasks.scorers.check import Case, Outcome, not_applicable
from evaltasks.scorers.wrapper import MEAN, check_scorer

FENCE = re.compile(r"```[ \t]*[a-zA-Z]*[ \t]*\r?\n(.*)```", re.DOTALL)
FIELDS_SHOWN = 8


@scorer(metrics=MEAN)
def json_fields(ignore_case: bool = False) -> Scorer:
    """The share of the row's `expected.fields` that the answer's JSON has right.

    The gate tests each field as a slice. A nested field is named `address.city`.

    Args:
        ignore_case: Text that differs only in letter case is right.
    """
    return check_scorer("json_fields", lambda case: check_fields(case, ignore_case), ignore_case)


def check_fields(case: Case, ignore_case: bool = False) -> Outcome:
    try:
        fields = object_of(case.expected, "fields")
    except ValueError as fault:
        return Outcome(None, str(fault))
    if not fields:
        return not_applicable("the row has no expected.fields")
    wanted = dict(_leaves(fields))
    given = None
    with suppress(ValueError, RecursionError):
        given = json.loads(unfenced(case.answer))
    if not isinstance(given, dict):
        return Outcome(0.0, "the answer is not a JSON object", parts=dict.fromkeys(wanted, 0.0))
    came = {name: _at(given, name) for name in wanted}
    parts = {name: float(_same(wanted[name], came[name], ignore_case)) for name in wanted}
    wrong = [
        f"{name}: expected {_shown(wanted[name])}, got {_shown(came[name])}"
        for name in wanted
        if not parts[name]
    ]
    more = [f"and {len(wrong) - FIELDS_SHOWN} more"] * (len(wrong) > FIELDS_SHOWN)
    why = "; ".join(wrong[:FIELDS_SHOWN] + more) or "every field is right"
    return Outcome(sum(parts.values()) / len(parts), why, parts=parts)


def unfenced(answer: str) -> str:
    """The text inside a Markdown code fence, or the answer where it has none around it."""
    return found[1] if (found := FENCE.fullmatch(answer.strip())) else answer


def _leaves(fields: Mapping[str, Any], within: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in fields.items():
        if isinstance(value, Mapping) and value:
            yield from _leaves(value, f"{within}{name}.")
        else:
            yield f"{within}{name}", value


def _at(value: Any, path: str) -> Any:
    """None where there is nothing. A key may hold a point itself, and `items.0` is in a list."""
    if isinstance(value, list):
        value = {str(place): item for place, item in enumerate(value)}
    if not isinstance(value, dict):
        return None
    if path in value:
        return value[path]
    inner = (key for key in value if path.startswith(f"{key}."))
    found = (_at(value[key], path[len(key) + 1 :]) for key in inner)
    return next((one for one in found if one is not None), None)


def _same(wanted: Any, came: Any, ignore_case: bool) -> bool:
    if isinstance(wanted, dict) and isinstance(came, dict):
        keys = wanted.keys() | came.keys()
        return all(_same(wanted.get(key), came.get(key), ignore_case) for key in keys)
    if isinstance(wanted, list) and isinstance(came, list):
        pairs = zip(wanted, came, strict=False)
        return len(wanted) == len(came) and all(_same(a, b, ignore_case) for a, b in pairs)
    if isinstance(wanted, str) and isinstance(came, str):
        texts = {" ".join(text.split()) for text in (wanted, came)}
        return len({text.casefold() for text in texts} if ignore_case else texts) == 1
    # A spreadsheet holds every value as text, so there "49.90" stands for 49.9.
    return bool(_scalar(wanted) == _scalar(came))


def _scalar(value: Any) -> Any:
    """A number as a Decimal, and a truth value as a word, so that true is not 1."""
    if not isinstance(value, str | int | float):
        return value
    text = str(value).strip().lower()
    try:
        return number if (number := Decimal(text)).is_finite() else text
    except InvalidOperation:
        return text


def _shown(value: Any) -> str:
    text = "nothing" if value is None else json.dumps(value, ensure_ascii=False)
    return one_line(mask(text), 80)
