"""Whether an agent called the tools that it should have, and left the state that it should."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from fnmatch import fnmatchcase
from typing import Any

from inspect_ai.scorer import Scorer, scorer

from evaltasks.common.errors import UserError
from evaltasks.common.wording import one_line, some
from evaltasks.dataset.expected import object_of
from evaltasks.privacy.masking import mask
from evaltasks.record.tool_call import ToolCall, parsed, tool_call_of
from evaltasks.scorers.check import Case, Outcome, not_applicable
from evaltasks.scorers.wrapper import MEAN, check_scorer


@dataclass(frozen=True)
class CallRules:
    """The arguments of `tool_calls`."""

    ordered: bool = False
    only: Sequence[str] = ()
    ignore: Sequence[str] = ()
    never: Sequence[str] = ()
    extra_calls: bool = False
    extra_arguments: bool = False

    def counts(self, call: ToolCall) -> bool:
        return (not self.only or _named(call, self.only)) and not _named(call, self.ignore)

    def accepts(self, wanted: ToolCall, made: ToolCall) -> bool:
        """An expected call that names no arguments accepts any."""
        return wanted.name == made.name and (
            wanted.arguments is None
            or _same(wanted.arguments, made.arguments or {}, self.extra_arguments)
        )


@scorer(metrics=MEAN)
def tool_calls(
    ordered: bool = False,
    *,
    only: Sequence[str] | None = None,
    ignore: Sequence[str] = (),
    never: Sequence[str] = (),
    extra_calls: bool = False,
    extra_arguments: bool = False,
) -> Scorer:
    """Passes when the calls are just those in the row's `expected.tool_calls`.

    A tool's name in the arguments may be a pattern, such as `get_*`.

    Args:
        ordered: The calls must come in the order given.
        only: Compare the calls of these tools alone, such as those that change something.
        ignore: Leave out the calls of these tools.
        never: A call of one of these fails any row, whatever it expects.
        extra_calls: Calls besides the expected ones are fine.
        extra_arguments: Arguments besides the expected ones are fine.
    """
    if only is not None and not only:
        raise UserError("tool_calls: only= names no tool, so every row would pass")
    names = (
        sorted([given] if isinstance(given, str) else given)
        for given in (only or (), ignore, never)
    )
    rules = CallRules(ordered, next(names), next(names), next(names), extra_calls, extra_arguments)
    chosen = {name: value for name, value in asdict(rules).items() if value}
    settings = ordered if chosen.keys() <= {"ordered"} else chosen
    return check_scorer("tool_calls", lambda case: check_tool_calls(case, **chosen), settings)


def check_tool_calls(case: Case, **options: Any) -> Outcome:
    rules = CallRules(**options)
    made = list(map(tool_call_of, case.tool_calls))
    if banned := [call for call in made if _named(call, rules.never)]:
        return Outcome(0.0, f"must never be called: {_listed(banned)}")
    if not all(call.name for call in made) and (rules.only or rules.never):
        return Outcome(None, "one of the reply's tool_calls has no name")
    listed = parsed(getattr(case.expected, "tool_calls", None))
    if listed is None or listed == "":
        if rules.never:
            return Outcome(1.0, f"did not call {some(rules.never)}")
        return not_applicable("the row has no expected.tool_calls")
    wanted = list(map(tool_call_of, listed if isinstance(listed, list) else [listed]))
    if not all(call.name for call in wanted):
        return Outcome(None, "each of expected.tool_calls needs a name")
    return _compared(list(filter(rules.counts, wanted)), list(filter(rules.counts, made)), rules)


def _compared(wanted: list[ToolCall], made: list[ToolCall], rules: CallRules) -> Outcome:
    pairs = _pairs(wanted, made, rules)
    faults = {
        "missing call": [call for at, call in enumerate(wanted) if at not in pairs.values()],
        "unexpected call": [
            call for at, call in enumerate(made) if at not in pairs and not rules.extra_calls
        ],
    }
    if said := [f"{kind}: {_listed(calls)}" for kind, calls in faults.items() if calls]:
        return Outcome(0.0, "; ".join(said))
    names, rest = some([call.name for call in made], 8), iter(made)
    if rules.ordered and not all(any(rules.accepts(call, one) for one in rest) for call in wanted):
        return Outcome(0.0, f"called in the wrong order: {names}")
    return Outcome(1.0, f"called as expected: {names or 'no tool'}")


def _pairs(wanted: list[ToolCall], made: list[ToolCall], rules: CallRules) -> dict[int, int]:
    """The expected call of each one made. A loose one gives way to one that nothing else fits."""
    fits = [[at for at, one in enumerate(made) if rules.accepts(call, one)] for call in wanted]
    pairs: dict[int, int] = {}

    def place(call: int, tried: set[int]) -> bool:
        for at in sorted(fits[call], key=lambda at: at in pairs):
            if at not in tried:
                tried.add(at)
                if at not in pairs or place(pairs[at], tried):
                    pairs[at] = call
                    return True
        return False

    for call in sorted(range(len(wanted)), key=lambda call: wanted[call].arguments is None):
        place(call, set())
    return pairs


def _named(call: ToolCall, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(call.name, pattern) for pattern in patterns)


def _listed(calls: list[ToolCall]) -> str:
    return some([mask(str(call)) for call in calls])


def _same(wanted: Any, given: Any, more_keys: bool = False) -> bool:
    """As JSON values: 1 is 1.0, but it is not true."""
    if isinstance(wanted, dict) and isinstance(given, dict):
        keys_fit = wanted.keys() <= given.keys() if more_keys else wanted.keys() == given.keys()
        return keys_fit and all(_same(wanted[key], given[key], more_keys) for key in wanted)
    if isinstance(wanted, list) and isinstance(given, list):
        items = zip(wanted, given, strict=False)
        return len(wanted) == len(given) and all(_same(*pair, more_keys) for pair in items)
    return bool(wanted == given) and isinstance(wanted, bool) == isinstance(given, bool)


@scorer(metrics=MEAN)
def final_state() -> Scorer:
    """Passes when the reply's `state` contains the row's `expected.state`.

    An object may have more keys than expected. A list must have just the items expected, in order.
    """
    return check_scorer("final_state", check_state)


def check_state(case: Case) -> Outcome:
    try:
        wanted = object_of(case.expected, "state")
    except ValueError as fault:
        return Outcome(None, str(fault))
    if not wanted:
        return not_applicable("the row has no expected.state")
    if case.state is None:
        return Outcome(0.0, "the reply has no state")
    wrong = list(_differences(wanted, parsed(case.state), "state"))
    return Outcome(0.0, some(wrong)) if wrong else Outcome(1.0, "the state is as expected")


def _differences(wanted: Any, given: Any, path: str) -> Iterator[str]:
    if isinstance(wanted, dict) and isinstance(given, dict) and (wanted or not given):
        for key, value in wanted.items():
            yield from _differences(value, given.get(key), f"{path}.{key}")
    elif isinstance(wanted, list) and isinstance(given, list) and len(wanted) == len(given):
        for at, pair in enumerate(zip(wanted, given, strict=True)):
            yield from _differences(*pair, f"{path}[{at}]")
    elif not (_same(wanted, given) or _is_its_text(wanted, given)):
        yield f"{path} is {_shown(given)}, not {_shown(wanted)}"


def _is_its_text(wanted: Any, given: Any) -> bool:
    """A spreadsheet holds 49.90 and TRUE as text."""
    is_cell = isinstance(wanted, str) and isinstance(given, int | float)
    return is_cell and _same(parsed(wanted.lower()), given)


def _shown(value: Any) -> str:
    return "absent" if value is None else one_line(mask(json.dumps(value, ensure_ascii=False)), 80)
