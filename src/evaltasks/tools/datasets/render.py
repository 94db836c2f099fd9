"""What the `dataset` commands print."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from evaltasks.common.wording import count, one_line, some
from evaltasks.tools.datasets.left_out import LeftOut

if TYPE_CHECKING:
    from evaltasks.tools.datasets.check import Checked
    from evaltasks.tools.datasets.diff import Change, Diff
    from evaltasks.tools.datasets.importing import Imported
    from evaltasks.tools.datasets.rotate import Rotated
    from evaltasks.tools.datasets.to_promptfoo import Exported

SHOWN = 10
HEADINGS = {
    "repeated_id": "Repeated ids. Give each row its own.",
    "holdout_leak": "Holdout rows that dev gives away. Move them to dev.",
    "duplicate": "Duplicates, which count twice. Keep one.",
    "fact_not_in_reference": "Facts that the row's own reference fails. Mend either.",
    "not_in_corpus": "Relevant ids that are not in the corpus, and so can never be retrieved.",
    "in_prompt": "Rows that appear in a prompt, and so test only copying.",
    "near_duplicate": "Near-duplicates. If they are paraphrases, give them one group.",
    "thin_tag": "Tags with too few rows to say anything about.",
    "mistyped_column": "Columns that are kept as metadata, but look mistyped.",
}


def checked(result: "Checked") -> Iterator[str]:
    faults = sum(finding.blocks for finding in result.findings)
    parts = [count(result.rows, "row")]
    if result.holdout:
        parts.append(f"{result.holdout:,} held out ({count(result.holdout_uses, 'use')})")
    tally = (("fault", faults), ("warning", len(result.findings) - faults))
    parts += [count(number, noun) for noun, number in tally if number]
    yield f"{'FAULTY' if faults else 'OK'}  {result.dataset}: {', '.join(parts)}"
    kinds = defaultdict(list)
    for finding in result.findings:
        kinds[finding.blocks, finding.kind].append(finding.message)
    for (blocks, kind), messages in kinds.items():
        yield f"\n{'Fault' if blocks else 'Warning'}: {HEADINGS[kind]}"
        yield from (f"  {one_line(message, 160)}" for message in messages[:SHOWN])
        yield from _more(messages)
    if against := [*filter(None, [result.corpus]), *result.prompts]:
        yield "\n" * bool(kinds) + f"Held against {some(against)}."
    yield from (f"Not checked: {what}" for what in result.not_checked)


def diff(result: "Diff") -> Iterator[str]:
    sides = {"added": result.added, "removed": result.removed, "changed": result.changed}
    if not any(sides.values()):
        yield f"SAME  {result.old} and {result.new}: {count(result.unchanged, 'row')}"
        return
    tally = ", ".join(f"{len(changes):,} {name}" for name, changes in sides.items())
    yield f"CHANGED  {result.old} -> {result.new}: {tally}, {result.unchanged:,} the same"
    for mark, changes in zip("+-~", sides.values(), strict=True):
        if changes:
            yield ""
            yield from (line for change in changes[:SHOWN] for line in _change(mark, change))
            yield from _more(changes)
    rescored = (not one.comparable or "split" in one.fields for one in result.changed)
    if result.added or result.removed or any(rescored):
        yield "\nA baseline of the old rows does not cover these. After a run: evaltasks baseline"


def _change(mark: str, change: "Change") -> Iterator[str]:
    text = "(holdout)" if change.holdout else _value(change.input)
    yield f"{mark} {one_line(change.id, 60)}  {text}"
    for name, values in change.fields.items():
        was, now = (_value(values[when]) for when in ("was", "now")) if values else ("", "")
        field = f"    {one_line(name, 40)}"
        if not values:
            yield f"{field} changed"
        elif len(was + now) < 60:
            yield f"{field}: {was} -> {now}"
        else:
            yield from (field, f"      was  {was}", f"      now  {now}")


def _value(value: Any) -> str:
    if value is None:
        return "(none)"
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return one_line(text, 160)


def _more(items: Sequence[object]) -> Iterator[str]:
    if len(items) > SHOWN:
        yield f"  and {len(items) - SHOWN:,} more; --json FILE has them all"


def rotated(result: "Rotated") -> Iterator[str]:
    yield (
        f"ROTATED  {result.new}: {count(len(result.to_dev), 'used row')} moved to dev, "
        f"{len(result.fresh):,} fresh, {result.holdout:,} now held out"
    )
    yield f"\nPoint the task at {result.new}, then take both baselines anew:"
    yield "  evaltasks run; evaltasks baseline"
    yield "  evaltasks run --tier release; evaltasks baseline"


def imported(result: "Imported") -> Iterator[str]:
    have = ", ".join(f"{rows:,} with {key}" for key, rows in result.expected.items())
    rows = f"{count(result.rows, 'row')}, {have or 'none with anything expected'}"
    yield f"IMPORTED  {result.target} from {result.source}: {rows}"
    yield from _left_out(result.not_carried)
    yield f"\nNext: evaltasks dataset check {result.target}"


def exported(result: "Exported") -> Iterator[str]:
    yield f"EXPORTED  {result.task} to {result.folder}: {count(result.rows, 'row')}"
    yield f"  system  {some(result.providers, 8)}" + (
        f", with {result.prompt}" if result.prompt else ""
    )
    yield f"  checks  {some(result.checks, 12) or 'none'}"
    yield from _left_out(result.not_carried)
    yield f"\nNext: promptfoo eval -c {result.folder}/promptfooconfig.yaml"


def _left_out(left: LeftOut) -> Iterator[str]:
    if left:
        yield "\nNot carried over:"
    for what, places in left.items():
        yield f"  {one_line(what, 200)}" + (f" ({some(places, 2)})" if places else "")
