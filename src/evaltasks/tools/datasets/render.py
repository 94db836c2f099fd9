"""What the `dataset` commands print."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from evaltasks.common.wording import count, one_line, some
from evaltasks.report.model import Block, Group, Headline, Notes, Report, Section
from evaltasks.tools.datasets.left_out import LeftOut
lazy from evaltasks.tools.datasets.check import Checked
lazy from evaltasks.tools.datasets.diff import Change, Diff
lazy from evaltasks.tools.datasets.importing import Imported
lazy from evaltasks.tools.datasets.rotate import Rotated
lazy from evaltasks.tools.datasets.to_promptfoo.export import Exported

SHOWN = 10
HEADINGS = {
    "repeated_id": "Repeated ids. Give each row its own.",
    "holdout_leak": "Holdout rows that dev gives away. Move them to dev.",
    "duplicate": "Duplicates, which count twice. Keep one.",
    "unreadable": "Turns and expectations that cannot be read, so that the row gets no score.",
    "fact_not_in_reference": "Facts that the row's own reference fails. Mend either.",
    "forbidden_in_reference": "Forbidden texts that the row's own reference says. Mend either.",
    "pattern_not_in_reference": "Patterns that the row's own reference fails. Mend either.",
    "not_in_corpus": "Relevant ids that are not in the corpus, and so can never be retrieved.",
    "in_prompt": "Rows that appear in a prompt, and so test only copying.",
    "near_duplicate": "Near-duplicates. If they are paraphrases, give them one group.",
    "thin_tag": "Tags with too few rows to say anything about.",
    "mistyped_column": "Columns that are kept as metadata, but look mistyped.",
    "no_reference": "References that may stand in a column of another name.",
}


def checked(result: Checked) -> Report:
    faults = sum(finding.blocks for finding in result.findings)
    parts = [count(result.rows, "row")]
    if result.holdout:
        parts.append(f"{result.holdout:,} held out ({count(result.holdout_uses, 'use')})")
    tally = (("fault", faults), ("warning", len(result.findings) - faults))
    parts += [count(number, noun) for noun, number in tally if number]
    subject = f"{result.dataset}: {', '.join(parts)}"
    headline = Headline("FAULTY", subject, "bad") if faults else Headline("OK", subject, "good")
    kinds = defaultdict(list)
    for finding in result.findings:
        kinds[finding.blocks, finding.kind].append(finding.message)
    sections = [
        Section(
            f"{'Fault' if blocks else 'Warning'}: {HEADINGS[kind]}",
            [_lines(*(one_line(text, 200) for text in messages[:SHOWN]), *_more(messages))],
        )
        for (blocks, kind), messages in kinds.items()
    ]
    against = [*filter(None, [result.corpus]), *result.prompts]
    scope = _lines(
        (against and f"Held against {some(against)}.") or "",
        *(f"Not checked: {what}" for what in result.not_checked),
    )
    return [headline, *sections, scope] if sections else [Group([headline, scope])]


def diff(result: Diff) -> Report:
    sides = {"added": result.added, "removed": result.removed, "changed": result.changed}
    if not any(sides.values()):
        same = f"{result.old} and {result.new}: {count(result.unchanged, 'row')}"
        return [Headline("SAME", same, "good")]
    tally = ", ".join(f"{len(changes):,} {name}" for name, changes in sides.items())
    lists = [
        _lines(*(line for one in changes[:SHOWN] for line in _change(mark, one)), *_more(changes))
        for mark, changes in zip("+-~", sides.values(), strict=True)
    ]
    rescored = any(not one.comparable or "split" in one.fields for one in result.changed)
    advice = "A baseline of the old rows does not cover these. After a run: evaltasks baseline"
    return [
        Headline(
            "CHANGED", f"{result.old} -> {result.new}: {tally}, {result.unchanged:,} the same"
        ),
        *lists,
        _lines(advice if result.added or result.removed or rescored else ""),
    ]


def _change(mark: str, change: Change) -> Iterator[str]:
    given = [_value(part) for part in (change.input, change.vars) if part]
    yield f"{mark} {one_line(change.id, 60)}: {'(holdout)' if change.holdout else ' '.join(given)}"
    for name, values in change.fields.items():
        was, now = (_value(values[when]) for when in ("was", "now")) if values else ("", "")
        field = f"    {one_line(name, 40)}"
        if not values:
            yield f"{field} changed"
        elif len(was + now) < 60:
            yield f"{field}: {was} -> {now}"
        else:
            yield from (field, f"      was {was}", f"      now {now}")


def _value(value: Any) -> str:
    if value is None:
        return "(none)"
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return one_line(text, 160)


def _more(items: Sequence[object]) -> Iterator[str]:
    if len(items) > SHOWN:
        yield f"and {len(items) - SHOWN:,} more; --json FILE has them all"


def rotated(result: Rotated) -> Report:
    subject = (
        f"{result.new}: {count(len(result.to_dev), 'used row')} moved to dev, "
        f"{len(result.fresh):,} fresh, {result.holdout:,} now held out"
    )
    steps = (f"evaltasks run{tier}; evaltasks baseline" for tier in ("", " --tier release"))
    return [
        Headline("ROTATED", subject),
        Section(
            f"Point the task at {result.new}, then take both baselines anew:", [_lines(*steps)]
        ),
    ]


def imported(result: Imported) -> Report:
    have = ", ".join(f"{rows:,} with {key}" for key, rows in result.expected.items())
    subject = f"{result.target} from {result.source}"
    facts = [f"  {count(result.rows, 'row')}, {have or 'none with anything expected'}"]
    if tally := result.assertions:
        carried = tally.rules + tally.judged
        facts.append(
            f"  {carried:,} of {count(carried + tally.left_out, 'assertion')}: "
            f"{tally.rules:,} as rules, {tally.judged:,} as criteria for a judge"
        )
    facts += [f"  wrote {name}" for name in result.task_files]
    headline, unchecked = Headline("IMPORTED", subject, "good"), ""
    if places := result.unchecked:
        headline = Headline("INCOMPLETE", subject, "bad")
        unchecked = (
            f"Nothing is checked on {count(len(places), 'row')} ({some(places)}). "
            "Say what each expects, or remove it."
        )
    step = ["run", result.task] if result.task else ["dataset check", result.target]
    return [
        Group([headline, _lines(*facts)]),
        _left_out(result.not_carried),
        _lines(result.note or "", unchecked),
        _lines(" ".join(["Next: evaltasks", *step, *result.task_options])),
    ]


def exported(result: Exported) -> Report:
    headline = Headline(
        "EXPORTED", f"{result.task} to {result.folder}: {count(result.rows, 'row')}"
    )
    facts = _lines(
        f"  system: {some(result.providers, 8)}" + f", with {result.prompt}" * bool(result.prompt),
        f"  checks: {some(result.checks, 12) or 'none'}",
    )
    return [
        Group([headline, facts]),
        _left_out(result.not_carried),
        _lines(f"Next: promptfoo eval -c {result.folder}/promptfooconfig.yaml"),
    ]


def _left_out(left: LeftOut) -> Block:
    lines = (
        one_line(what, 200) + (f" ({some(places, 2)})" if places else "")
        for what, places in left.items()
    )
    return Section("Not carried over:", [_lines(*lines)])


def _lines(*lines: str) -> Notes:
    return Notes([line for line in lines if line], "plain")
