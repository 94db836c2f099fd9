"""Whether the system knows the rows' wording: originals that beat their own paraphrases."""

import re
from collections.abc import Iterator
from statistics import fmean

from evaltasks.common.wording import amount, count
from evaltasks.gate.metric import Metric
from evaltasks.record.run import RowRecord, Run
from evaltasks.stats.holm import holm
from evaltasks.stats.sign_flip import p_of_change, p_of_drop
from evaltasks.tools.health.result import Check, Records, finding

ORIGINAL_TAG = "original"
DERIVED_ID = re.compile("[0-9a-f]{12}")
PARAPHRASE = "Add paraphrases: rows with the `group` of their original, and a later id"

Group = tuple[list[RowRecord], list[RowRecord]]
"""The original, then its paraphrases."""


def check_contamination(records: Records) -> Iterator[Check]:
    groups = list(_groups(records.baseline))
    changes = {name: found for name, m in records.means.items() if (found := _changes(groups, m))}
    if not changes:
        yield Check("contamination", "not_checked", "no original has a paraphrase", PARAPHRASE)
    adjusted = holm([_p(records.means[name], found) for name, found in changes.items()])
    for (metric, found), p in zip(changes.items(), adjusted, strict=True):
        lead, size = -fmean(found), count(len(found), "group")
        # Not even a lead in every group would be significant.
        if 0.5 ** len(found) * len(changes) > records.policy.alpha and p > records.policy.alpha:
            yield Check("contamination", "not_checked", f"only {size}", PARAPHRASE, metric)
            continue
        yield finding(
            "contamination",
            p <= records.policy.alpha,
            f"originals {amount(lead, signed=True)} against paraphrases in {size} (p {p:.2g})",
            "The system knows the originals, or leans on their wording. Look for them in its "
            "prompts (evaltasks dataset check), and add rows in users' own words",
            metric,
            lead=lead,
            p=p,
            groups=len(found),
        )


def _p(metric: Metric, changes: list[float]) -> float:
    """That the paraphrases do worse or, where the direction is not known, otherwise."""
    if not metric.scale.better:
        return p_of_change(changes)
    return p_of_drop([metric.scale.sign * change for change in changes])


def _groups(run: Run) -> Iterator[Group]:
    groups: dict[str, list[RowRecord]] = {}
    for row in run.rows.values():
        if row.group is not None:
            groups.setdefault(row.group, []).append(row)
    for rows in groups.values():
        originals = [row for row in rows if ORIGINAL_TAG in row.tags]
        # An id that was derived from the input says nothing about which row came first.
        if not originals and not any(DERIVED_ID.fullmatch(row.id) for row in rows):
            originals = [min(rows, key=_natural_order)]
        ids = {row.id for row in originals}
        yield originals, [row for row in rows if row.id not in ids]


def _natural_order(row: RowRecord) -> list[str]:
    """`q9` comes before `q10`."""
    return [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", row.id)]


def _changes(groups: list[Group], metric: Metric) -> list[float]:
    """In each group, the paraphrases' score less the original's."""
    scored = (
        [[score for row in side if (score := metric.value(row)) is not None] for side in group]
        for group in groups
    )
    return [fmean(others) - fmean(first) for first, others in scored if first and others]
