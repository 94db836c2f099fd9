"""Whether a run's judges are known to agree with labelled answers."""

from collections.abc import Iterator, Sequence

from evaltasks.common.policy import Policy
from evaltasks.common.wording import count, with_interval
from evaltasks.gate.calibration import Calibration, Tally
from evaltasks.record.run import Run
from evaltasks.stats.intervals import share_interval

FEWEST_LABELS = 20
"""Three right of three must not meet a minimum."""
MEASURE = "Measure it: evaltasks review, then evaltasks calibrate"


def agreement_notes(run: Run, calibrations: Sequence[Calibration]) -> Iterator[str]:
    """Each measured judge's figure, then one note for all that lack one for the same reason."""
    lacking: dict[str, list[str]] = {}
    for name in run.measured:
        if run.metrics[name].judged:
            found = _current(run, name, calibrations)
            if isinstance(found, str):
                lacking.setdefault(found, []).append(name)
            else:
                kappa = "" if found.kappa is None else f", kappa {found.kappa:.2f}"
                yield f"{name} {_agrees(found.tally)}{kappa}."
    for why, names in lacking.items():
        yield f"{'Each of ' * (len(names) > 1)}{', '.join(names)} {why}"


def agreement_errors(
    run: Run, calibrations: Sequence[Calibration], policy: Policy
) -> Iterator[str]:
    for (name, tag), least in _minimums(run, policy).items():
        if not least or name not in run.measured:
            continue
        where = f" on rows tagged {tag}" if tag else ""
        asked = f"the policy asks for {least:.1%} agreement with the labels{where}, and {name}"
        if isinstance(found := _current(run, name, calibrations), str):
            yield f"{asked} {found}"
            continue
        tally = found.tags.get(tag) if tag else found.tally
        if tally is None or tally.labelled < FEWEST_LABELS:
            labels = count(tally.labelled if tally else 0, "label")
            yield f"{asked} was measured on {labels} of the {FEWEST_LABELS} it takes. {MEASURE}"
        elif tally.share < least:
            yield f"{asked} {_agrees(tally)}"


def same_model(one: str, other: str) -> bool:
    """Through whichever provider."""
    return one.rpartition("/")[2].lower() == other.rpartition("/")[2].lower()


def _minimums(run: Run, policy: Policy) -> dict[tuple[str, str | None], float | None]:
    """The policy's own minimum is for judges. A metric's is for any scorer."""
    for_judges: dict[tuple[str, str | None], float | None] = {
        (name, None): policy.min_agreement for name, info in run.metrics.items() if info.judged
    }
    return for_judges | {
        (name, tag): rule.min_agreement
        for name, tag, rule in policy.entry(run.task).rules()
        if rule.min_agreement is not None
    }


def _current(run: Run, name: str, calibrations: Sequence[Calibration]) -> Calibration | str:
    """The figure for the scorer as it is now, or why there is none."""
    named = [one for one in calibrations if one.name == name]
    for one in named:
        if one.definition == run.metrics[name].definition:
            return one
    if named:
        return "has changed since it was measured against labels. Measure it: evaltasks calibrate"
    return f"was never measured against labels. {MEASURE}"


def _agrees(tally: Tally) -> str:
    share = with_interval(tally.share, *share_interval(tally.share, tally.labelled), ".1%")
    return f"agrees with {share} of {count(tally.labelled, 'label')}"
