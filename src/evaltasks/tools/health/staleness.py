"""Whether the baseline and the judges' calibration still describe what runs today."""

from collections.abc import Iterator
from datetime import datetime

from evaltasks.common.wording import count, some
from evaltasks.gate.agreement import FEWEST_LABELS
from evaltasks.gate.yardstick_diff import redefined
from evaltasks.tools.health.result import Check, Records, finding

BASELINE_DAYS = 30
CALIBRATION_DAYS = 90
REFRESH = "Take a new one: evaltasks run, then evaltasks baseline"
CALIBRATE = "Label answers with `evaltasks review`, then run `evaltasks calibrate`"


def check_baseline(records: Records) -> Iterator[Check]:
    baseline, days = records.baseline, _days_since(records.baseline.origin.created, records.now)
    causes = [f"the {what} changed since" for what in records.changed]
    newer = [one.run for one in records.logged if one.run.origin.created > baseline.origin.created]
    if newer and (metrics := redefined(newer[0], baseline)):
        causes.append(f"the newest run scores {some(metrics)} another way")
    if baseline.dataset.tier == "smoke":
        causes.append("it holds only the smoke tier")
    if days is not None and days > BASELINE_DAYS:
        causes.append(f"a model can drift in over {BASELINE_DAYS} days")
    parts = (("system", baseline.system.sources), ("dataset", baseline.dataset.sources))
    unknown = " or ".join(what for what, sources in parts if sources is None)
    if causes or (days is not None and not unknown):
        state = "; ".join(causes) or "its system and dataset are those on disk"
        yield finding("baseline", bool(causes), f"{_age(days)}; {state}", REFRESH, days=days)
    elif unknown:
        summary = f"{_age(days)}; nothing names the files of its {unknown}"
        action = "Load rows with `golden`, and name the system's files with sources=[globs]"
        yield Check("baseline", "not_checked", summary, action, figures={"days": days})
    else:
        yield Check("baseline", "not_checked", _age(days), REFRESH)


def check_calibration(records: Records) -> Iterator[Check]:
    judged = {name for run in records.runs[:1] for name, one in run.metrics.items() if one.judged}
    judged |= {name for name, info in records.baseline.metrics.items() if info.judged}
    if not judged:
        yield Check("calibration", "not_applicable", "the baseline has no judged metric")
    for metric in sorted(judged):
        if metric in records.baseline.measured:
            yield _calibration(records, metric)
        else:
            action = "Run with --model-role grader=MODEL, and take a new baseline"
            yield Check("calibration", "not_checked", "not in the baseline", action, metric)


def _calibration(records: Records, metric: str) -> Check:
    stored = {one.definition: one for one in records.calibrations if one.name == metric}
    if not (found := stored.get(records.baseline.metrics[metric].definition)):
        cause = "calibrated for another rubric or model" if stored else "never held against labels"
        return Check("calibration", "attention", cause, CALIBRATE, metric)
    days, tally = _days_since(found.created, records.now), found.tally
    rule = records.policy.entry(records.baseline.task).metrics.get(metric)
    least = rule.min_agreement if rule else None
    least = records.policy.min_agreement if least is None else least
    too_low = least is not None and tally.share < least
    summary = f"{_age(days)}; agrees with {tally.agree:,} of {count(tally.labelled, 'label')}"
    too_few = bool(least) and tally.labelled < FEWEST_LABELS
    summary += f" (the gate needs {FEWEST_LABELS})" * too_few
    return finding(
        "calibration",
        too_low or too_few or days is None or days > CALIBRATION_DAYS,
        summary + (f", under the {least:.0%} of the policy" if too_low else ""),
        "Mend the rubric or take a stronger judge, then calibrate it" if too_low else CALIBRATE,
        metric,
        days=days,
        agreement=tally.share,
        labelled=tally.labelled,
    )


def _days_since(created: str, now: datetime) -> int | None:
    try:
        return max(0, (now - datetime.fromisoformat(created).astimezone()).days)
    except ValueError:
        return None


def _age(days: int | None) -> str:
    return "of unknown age" if days is None else f"{count(days, 'day')} old"
