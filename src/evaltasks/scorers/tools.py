"""Whether a system called the tools that it should have."""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from inspect_ai.scorer import Scorer, scorer

from evaltasks.common.wording import some
from evaltasks.privacy.pii import mask_pii
from evaltasks.scorers.check import Case, Outcome, not_applicable
from evaltasks.scorers.wrapper import MEAN, check_scorer

# As OpenAI, Anthropic, LangChain and Gemini, and Cohere name them.
ARGUMENT_KEYS = ("arguments", "input", "args", "parameters")


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: Any
    """None in an expected call accepts any."""

    def accepts(self, made: "ToolCall") -> bool:
        return self.name == made.name and (
            self.arguments is None or _same(self.arguments, made.arguments or {})
        )

    def __str__(self) -> str:
        shown = json.dumps(self.arguments, ensure_ascii=False, default=str)
        return self.name if self.arguments is None else mask_pii(f"{self.name}({shown})")


@scorer(metrics=MEAN)
def tool_calls(ordered: bool = False) -> Scorer:
    """Passes when the calls are just those in the row's `expected.tool_calls`."""
    return check_scorer("tool_calls", lambda case: check_tool_calls(case, ordered), ordered)


def check_tool_calls(case: Case, ordered: bool = False) -> Outcome:
    listed = _parsed(getattr(case.expected, "tool_calls", None))
    if listed is None or listed == "":
        return not_applicable("the row has no expected.tool_calls")
    wanted = [_call(one) for one in (listed if isinstance(listed, list) else [listed])]
    if not all(call.name for call in wanted):
        return Outcome(None, "each of expected.tool_calls needs a name")
    made = [_call(one) for one in case.tool_calls]
    missing, extra = [], list(made)
    # A call that takes any arguments must not use up the match of one that names them.
    for call in sorted(wanted, key=lambda call: call.arguments is None):
        if (at := next((n for n, one in enumerate(extra) if call.accepts(one)), None)) is None:
            missing.append(call)
        else:
            del extra[at]
    faults = {"missing call": missing, "unexpected call": extra}
    if missing or extra:
        said = (f"{kind}: {some(list(map(str, calls)))}" for kind, calls in faults.items() if calls)
        return Outcome(0.0, "; ".join(said))
    names = some([call.name for call in made], 8)
    if ordered and not all(map(ToolCall.accepts, wanted, made)):
        return Outcome(0.0, f"called in the wrong order: {names}")
    return Outcome(1.0, f"called as expected: {names or 'no tool'}")


def _call(given: Any) -> ToolCall:
    if not isinstance(given, dict):
        return ToolCall(given if isinstance(given, str) else "", None)
    if isinstance(given.get("function"), dict):
        given = given["function"]
    arguments = next((given[key] for key in ARGUMENT_KEYS if key in given), None)
    return ToolCall(str(given.get("name") or given.get("function") or ""), _parsed(arguments))


def _parsed(value: Any) -> Any:
    """OpenAI's arguments, and a spreadsheet's cell, are JSON inside a string."""
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def _same(one: Any, other: Any) -> bool:
    """As JSON values: 1 is 1.0, but it is not true."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_same(one[key], other[key]) for key in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_same, one, other))
    return bool(one == other) and isinstance(one, bool) == isinstance(other, bool)
