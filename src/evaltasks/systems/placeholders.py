"""`{name}` in a prompt, a URL, a header, a body or a command."""

import json
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

from evaltasks.calls.budget import RunFault
from evaltasks.common.files.grid import name_key

_NAME = r"\w(?:[\w .-]*\w)?"
PLACEHOLDER = re.compile(rf"\{{\{{ ?({_NAME}) ?\}}\}}|\{{({_NAME})\}}")
BUILT_IN = frozenset(("input", "messages", "message", "vars", "conversation_id"))
NEVER_SEEN = ("expected", "reference", "target")
_MISSING = object()


def placeholders(template: object) -> set[str]:
    """The names in braces, in a text or in the values of lists and dicts."""
    if isinstance(template, str):
        return {found[1] or found[2] for found in PLACEHOLDER.finditer(template)}
    if isinstance(template, Mapping):
        template = list(template.values())
    return (
        set().union(*map(placeholders, template)) if isinstance(template, list | tuple) else set()
    )


def standing_alone(template: object) -> set[str]:
    """The placeholders that are a whole value of some JSON, and so are never meant as text."""
    if isinstance(template, Mapping):
        template = list(template.values())
    if isinstance(template, list | tuple):
        return set().union(*map(standing_alone, template))
    is_alone = isinstance(template, str) and PLACEHOLDER.fullmatch(template)
    return placeholders(template) if is_alone else set()


def fill(template: str, values: Mapping[str, Any], quote: Callable[[str], str] = str) -> str:
    """The text with its values in. Other braces stay, and no value is read as a placeholder."""

    def replacement(found: re.Match[str]) -> str:
        value = _value(found[1] or found[2], values)
        return found[0] if value is _MISSING else quote(as_text(value))

    return PLACEHOLDER.sub(replacement, template)


def fill_json(template: Any, values: Mapping[str, Any]) -> Any:
    """`fill` inside lists and dicts. A placeholder that stands alone keeps its value's type."""
    if isinstance(template, Mapping):
        return {key: fill_json(value, values) for key, value in template.items()}
    if isinstance(template, list | tuple):
        return [fill_json(value, values) for value in template]
    if not isinstance(template, str):
        return template
    alone = PLACEHOLDER.fullmatch(template)
    value = _value(alone[1] or alone[2], values) if alone else _MISSING
    return fill(template, values) if value is _MISSING else value


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def check_placeholders(
    names: Collection[str],
    variables: Mapping[str, Any],
    columns: Iterable[str],
    required: Collection[str] = (),
) -> None:
    """Raise for a placeholder that was meant to be filled, and would be sent as it stands.

    Those are the `required` ones, and any that resembles a column. Other braces may be text.
    """
    unfilled = sorted(name for name in names if _value(name, variables) is _MISSING)
    if not unfilled:
        return
    known = {name_key(column): column for column in [*columns, *variables]}
    for name in unfilled:
        column = known.get(name_key(name)) or known.get(name_key(name.partition(".")[0]))
        if column not in variables and name_key(name.partition(".")[0]) in NEVER_SEEN:
            if column or name in required:
                raise RunFault(f"{{{name}}} is not filled in: a system never sees what is expected")
        elif column in variables and name_key(name) == name_key(column):
            raise RunFault(f"{{{name}}} is not filled in: did you mean {{{column}}}?")
        elif column and column not in variables and column not in BUILT_IN:
            raise RunFault(
                f"{{{name}}} is not filled in: {column} is in the golden set, but is not a "
                f'variable of every row. Name it in golden(..., vars=["{column}"])'
            )
        elif column or name in required:
            known_names = ", ".join(f"{{{one}}}" for one in ["input", "messages", *variables])
            raise RunFault(f"{{{name}}} is not filled in. This row has {known_names}")


def _value(name: str, values: Mapping[str, Any]) -> Any:
    """`customer.name` looks inside the variable `customer`."""
    if name in values:
        return values[name]
    first, _, rest = name.partition(".")
    inner = values.get(first)
    return _value(rest, inner) if rest and isinstance(inner, Mapping) else _MISSING
