"""How the gate fared on the last merges, by the history of the baseline."""

from collections.abc import Iterator
from dataclasses import asdict

from evaltasks.baselines.history import HistoryEntry
from evaltasks.common.wording import one_line
from evaltasks.tools.health.result import Check, Records, finding

WINDOW = 20
MOST_OVERRIDDEN = 0.10
MOST_INCONCLUSIVE = 0.20


def check_merges(records: Records) -> Iterator[Check]:
    entries = [one for one in records.history if one.verdict or one.override][-WINDOW:]
    if entries:
        yield _overrides(entries)
        yield _inconclusive(entries)
        return
    for name in ("overrides", "inconclusive"):
        action = "Take a baseline after each merge: evaltasks baseline"
        yield Check(name, "not_checked", "the baseline has not been refreshed yet", action)


def _overrides(entries: list[HistoryEntry]) -> Check:
    found = [(entry, entry.override) for entry in entries if entry.override]
    summary = _share(len(found), entries)
    if found:
        entry, last = found[-1]
        summary += (
            f"; the last on {entry.created[:10]} by {one_line(last.by, 40)}: "
            f'"{one_line(last.reason, 120)}"'
        )
    return finding(
        "overrides",
        _is_a_habit(len(found), entries, MOST_OVERRIDDEN),
        summary,
        "Read the reasons in the history. Mend the rows or the tolerance that people disagree with",
        rate=len(found) / len(entries),
        refreshes=len(entries),
        overrides=[{"created": e.created, "commit": e.commit, **asdict(o)} for e, o in found],
    )


def _inconclusive(entries: list[HistoryEntry]) -> Check:
    times = sum(entry.verdict == "inconclusive" for entry in entries)
    return finding(
        "inconclusive",
        _is_a_habit(times, entries, MOST_INCONCLUSIVE),
        _share(times, entries),
        "Add rows, or raise `repeats` in evaltasks.yaml",
        rate=times / len(entries),
        refreshes=len(entries),
    )


def _is_a_habit(times: int, entries: list[HistoryEntry], most: float) -> bool:
    return times > 1 and times / len(entries) > most


def _share(times: int, entries: list[HistoryEntry]) -> str:
    refreshes = "refresh" if len(entries) == 1 else "refreshes"
    return f"{times} of {len(entries)} {refreshes} ({times / len(entries):.0%})"
