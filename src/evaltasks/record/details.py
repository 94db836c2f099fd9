"""What lies behind a run's answers, for a person who checks a score."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from inspect_ai.log import EvalSample

from evaltasks.privacy.masking import Masker
from evaltasks.record.log_file import samples_in
from evaltasks.record.run import Run
from evaltasks.record.samples import targets_of
from evaltasks.record.tool_call import tool_call_of
from evaltasks.record.turns import added_up, played_turns


@dataclass(frozen=True)
class Details:
    """One attempt's reference and reply. All of it is masked."""

    reference: str
    expected: dict[str, Any]
    """The rest of what the row expects."""
    context: list[str]
    retrieved: list[str]
    tool_calls: list[str]
    """One line each: `name(arguments) -> result`."""
    turns: list[tuple[str, str]]
    """The role and the text, where the system was asked more than once."""
    metadata: dict[str, Any]
    state: Any
    held_out: bool = False
    """A dataset that is not ours may mix holdout rows with the others."""


def details_of(run: Run, ids: Collection[str] | None = None) -> dict[str, list[Details]]:
    """For each row, in the order of its attempts and then its tries. A holdout has none."""
    found: dict[str, list[Details]] = {}
    mask = Masker()
    for log in () if run.holdout else run.logs:
        for sample in samples_in(log, ids):
            found.setdefault(str(sample.id), []).append(_details(sample, mask))
    return found


def _details(sample: EvalSample, mask: Masker) -> Details:
    turns = played_turns(sample)
    whole = added_up(turns)
    expected = given if isinstance(given := sample.metadata.get("expected"), dict) else {}
    said: list[tuple[str, str]] = []
    for turn in turns if len(turns) > 1 else ():
        calls = [("tool", mask(_line(call))) for call in turn.tool_calls]
        said += [("user", mask(turn.input)), *calls, ("assistant", mask(turn.answer))]
    return Details(
        mask("\nor: ".join(filter(None, targets_of(sample)))),
        mask({name: value for name, value in expected.items() if name != "reference"}),
        mask(whole.context),
        mask(whole.retrieved),
        [mask(_line(call)) for call in whole.tool_calls],
        said,
        mask(whole.metadata),
        mask(whole.state),
        held_out=str(sample.metadata.get("split")).lower() == "holdout",
    )


def _line(call: Any) -> str:
    result = call.get("result", call.get("output")) if isinstance(call, dict) else None
    shown = "" if result is None else f" -> {json.dumps(result, ensure_ascii=False)}"
    return f"{tool_call_of(call)}{shown}"
