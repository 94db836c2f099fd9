"""A calibration as a report, and as JSON."""

from dataclasses import asdict, replace
from typing import Any

from evaltasks.common.errors import short_path
from evaltasks.common.wording import amount, count, one_line, some, with_interval
from evaltasks.report.model import (
    Block,
    Group,
    Headline,
    Notes,
    Report,
    Rows,
    Section,
    ShownRow,
    Table,
)
from evaltasks.report.phrases import spending
from evaltasks.stats.agreement import Figure
from evaltasks.stats.corrected import Corrected
from evaltasks.tools.labels.calibrate.result import (
    Agreement,
    CalibratedRun,
    Pair,
    Result,
    ScorerResult,
    Side,
)

SHOWN = 3
TAGS_SHOWN = 5
PAIRS_SHOWN = 6
# A wrong answer can pass these, so they get one line and no more.
GUARDS = ("pii_leak", "max_length", "json_schema")
COUNTS = ("agreement (95% interval)", "false pass", "false fail", "no verdict")


def as_json(result: Result) -> dict[str, Any]:
    runs = [asdict(replace(run, scorers=[])) for run in result.runs]
    return {
        "scorers": [asdict(scorer) for run in result.runs for scorer in run.scorers],
        "runs": [{key: value for key, value in run.items() if key != "scorers"} for run in runs],
        "pairs": [asdict(pair) for pair in result.pairs],
        "shortfalls": result.shortfalls,
        "notes": result.notes,
    }


def report_of(result: Result) -> Report:
    blocks: list[Block] = []
    if result.shortfalls:
        blocks.append(Group([Headline("BELOW THE MINIMUM", tone="bad"), Notes(result.shortfalls)]))
    for run in result.runs:
        blocks += [_subject(run, len(result.runs) > 1), _agreements(run), _scores(run)]
        graders = (one for one in run.scorers if one.labelled and one.name not in GUARDS)
        blocks += map(_details, sorted(graders, key=lambda one: not one.judge))
        blocks.append(Notes(run.notes))
    judges_first = sorted(result.pairs, key=lambda pair: not pair.first.judge)
    blocks += [
        _pair(pair) for pair in judges_first if pair.second.judge and pair.first.name not in GUARDS
    ][:PAIRS_SHOWN]
    stored = [f"Stored in {short_path(path)}. Commit it, for the gate." for path in result.stored]
    return [*blocks, Notes([*result.notes, *stored])]


def _subject(run: CalibratedRun, one_of_several: bool) -> Block:
    task = one_line(run.task + (f" on {run.model}" if run.model else ""), 120)
    size = f"{run.labelled:,} of {count(run.answers, 'answer')} labelled"
    sources = [f"{by or 'nobody named'} ({number:,})" for by, number in run.labelled_by.items()]
    lines = [run.log.rpartition("/")[2]] * one_of_several
    lines += [f"Labelled by {some(sources, 6)}."] * any(run.labelled_by)
    return Group([Headline("CALIBRATED", f"{task}, {size}", "good"), Notes(lines)])


def _figure(figure: Figure | None, form: str = ".1%") -> str:
    return with_interval(figure.value, figure.low, figure.high, form) if figure else "-"


def _counts(found: Agreement) -> list[str]:
    wrong = (found.false_pass, found.false_fail, found.no_verdict)
    agree = f"{found.agree:,}/{found.labelled:,}"
    return [agree, _figure(found.intervals["agree"]), *(f"{number:,}" for number in wrong)]


def _agreements(run: CalibratedRun) -> Block:
    rows = [
        [one_line(one.name, 40), *_counts(one), _figure(one.intervals["kappa"], ".2f")]
        for one in run.scorers
    ]
    return Table(("scorer", "agree", *COUNTS, "kappa"), rows, "<><>>><")


def _scores(run: CalibratedRun) -> Block:
    def cell(one: Corrected | None) -> str:
        if one is None or one.low == one.high:
            return amount(one.mean) if one else "-"
        return with_interval(one.mean, one.low, one.high, ".3f")

    rows = [
        (
            one_line(one.name, 40),
            "-" if one.score is None else amount(one.score),
            cell(one.corrected),
        )
        for one in run.scorers
        if one.corrected and one.name not in GUARDS
    ]
    alone = (f"{count(run.sampled, 'label')} alone", "", cell(run.labels_alone))
    headings = ("whole run", "score", "corrected: what labelling all would give")
    return Table(headings, [*rows, alone] if rows else [], "<><")


def _details(one: ScorerResult) -> Block:
    facts = {
        "passes what is labelled incorrect": _figure(one.intervals["false_pass"]),
        "fails what is labelled correct": _figure(one.intervals["false_fail"]),
        "favours long answers by": _bias(one.length_bias),
        "favours its own model by": _bias(one.own_model_bias),
        "use": spending(one.usage) if one.usage else "-",
    }
    if one.sample and one.sample.labelled < one.labelled:
        facts["agrees on the random sample"] = _figure(one.sample.intervals["agree"])
    known = Table((), [row for row in facts.items() if row[1] != "-"], "<<")
    title = one.name + (f", judged by {one.judge}" if one.judge else "")
    return Section(title, [known, _thresholds(one), _tags(one), _disagreements(one)])


def _bias(figure: Figure | None) -> str:
    unclear = figure is not None and figure.low <= 0 <= figure.high
    return _figure(figure, "+.1%") + ", which may be noise" * unclear


def _thresholds(one: ScorerResult) -> Block:
    if not (found := one.thresholds):
        return Group([])
    rows = []
    for cut in found.each:
        marks = {"best": found.best, "in use": found.current}
        mark = ", ".join(word for word, at in marks.items() if at == cut.threshold)
        wrong = (f"{cut.false_pass:,}", f"{cut.false_fail:,}")
        rows.append((f"{cut.threshold:.3g}", f"{cut.agreement:.1%}", *wrong, mark))
    table = Table(("threshold", "agreement", "false pass", "false fail", ""), rows, "<>>><")
    held_out = f"On labels that did not choose it, the best agrees on {_figure(found.held_out)}."
    return Group([table, Notes([held_out] * bool(found.held_out))])


def _tags(one: ScorerResult) -> Block:
    rows = [
        [one_line(tag, 40), *_counts(found)]
        for tag, found in one.tags.items()
        if found.agree < found.labelled
    ]
    return Table(("tag", "agree", *COUNTS), rows[:TAGS_SHOWN], "<><>>>")


def _disagreements(one: ScorerResult) -> Block:
    rows = [
        ShownRow(
            f"{one_line(row.id, 40)} ({row.kind.replace('_', ' ')})",
            row.question or "",
            [(name, text) for name, text in (("answer", row.answer), ("why", row.why)) if text],
        )
        for row in one.disagreements[:SHOWN]
    ]
    more = len(one.disagreements) - SHOWN
    return Rows(rows, f"and {more:,} more, which --json FILE lists" * (more > 0), width=96)


def _pair(pair: Pair) -> Block:
    related = "" if pair.correlation is None else f", with {pair.correlation:.2f} correlation"
    difference = ("difference", _figure(pair.difference, "+.1%"), "", "")
    headings = ("", "agreement with the labels", "1,000 calls", "a call")
    return Section(
        f"On the same {count(pair.answers, 'answer')}, these two give the same verdict on "
        f"{pair.same_verdict:.1%}{related}:",
        [Table(headings, [_side(pair.first), _side(pair.second), difference], "<<>>")],
    )


def _side(side: Side) -> tuple[str, str, str, str]:
    name = one_line(side.name + (f" ({side.judge})" if side.judge else ""), 60)
    unknown = "unknown" if side.judge else "-"
    usd, seconds = side.usd_per_call, side.seconds_per_call
    cost = unknown if usd is None else amount(usd * 1000, "usd")
    time = unknown if seconds is None else amount(seconds, "seconds")
    return name, _figure(side.agreement), cost, time
