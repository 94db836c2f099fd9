"""A calibration for a terminal, and for programs."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Any

from click import style

from evaltasks.common.errors import short_path
from evaltasks.common.wording import amount, count, one_line, with_interval
from evaltasks.report.phrases import spending
from evaltasks.report.screen import headline, safe_lines, screen
from evaltasks.report.table import columns
from evaltasks.stats.agreement import Figure
from evaltasks.stats.corrected import Corrected
from evaltasks.tools.labels.calibrate.result import (
    Agreement,
    Pair,
    Result,
    RunResult,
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


def render(result: Result) -> str:
    blocks = []
    if result.shortfalls:
        blocks.append([headline("BELOW THE MINIMUM", "red"), *safe_lines(result.shortfalls)])
    for run in result.runs:
        blocks += [_subject(run, len(result.runs) > 1), _agreements(run), _scores(run)]
        graders = (one for one in run.scorers if one.labelled and one.name not in GUARDS)
        blocks += [list(_details(one)) for one in sorted(graders, key=lambda one: not one.judge)]
        blocks.append(safe_lines(run.notes))
    judges_first = sorted(result.pairs, key=lambda pair: not pair.first.judge)
    blocks += [
        _pair(pair) for pair in judges_first if pair.second.judge and pair.first.name not in GUARDS
    ][:PAIRS_SHOWN]
    stored = [f"Stored in {short_path(path)}. Commit it, for the gate." for path in result.stored]
    blocks.append(safe_lines([*result.notes, *stored]))
    return screen(blocks)


def _subject(run: RunResult, one_of_several: bool) -> list[str]:
    task = one_line(run.task + (f" on {run.model}" if run.model else ""), 120)
    size = f"{run.labelled:,} of {count(run.answers, 'answer')} labelled"
    log = [one_line(run.log.rpartition("/")[2], 200)] * one_of_several
    return [headline("CALIBRATED", "green", f"{task}, {size}"), *log]


def _figure(figure: Figure | None, form: str = ".1%") -> str:
    return with_interval(figure.value, figure.low, figure.high, form) if figure else "-"


def _counts(found: Agreement) -> list[str]:
    wrong = (found.false_pass, found.false_fail, found.no_verdict)
    agree = f"{found.agree:,}/{found.labelled:,}"
    return [agree, _figure(found.intervals["agree"]), *(f"{number:,}" for number in wrong)]


def _agreements(run: RunResult) -> list[str]:
    rows = [
        [one_line(one.name, 40), *_counts(one), _figure(one.intervals["kappa"], ".2f")]
        for one in run.scorers
    ]
    return columns([("scorer", "agree", *COUNTS, "kappa"), *rows], "<><>>><")


def _scores(run: RunResult) -> list[str]:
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
    headings = ("whole run", "score", "corrected: what people would give")
    return columns([headings, *rows, alone], "<><") if rows else []


def _details(one: ScorerResult) -> Iterator[str]:
    yield style(
        one_line(one.name + (f", judged by {one.judge}" if one.judge else ""), 200), bold=True
    )
    facts = {
        "passes what people fail": _figure(one.intervals["false_pass"]),
        "fails what people pass": _figure(one.intervals["false_fail"]),
        "favours long answers by": _bias(one.length_bias),
        "favours its own model by": _bias(one.own_model_bias),
        "use": spending(one.usage) if one.usage else "-",
    }
    if one.sample and one.sample.labelled < one.labelled:
        facts["agrees on the random sample"] = _figure(one.sample.intervals["agree"])
    tables = [columns([row for row in facts.items() if row[1] != "-"] or [("", "")], "<<")]
    tables += [_thresholds(one), _tags(one), list(_disagreements(one))]
    yield "\n\n".join("\n".join(f"  {line}" for line in table) for table in tables if any(table))


def _bias(figure: Figure | None) -> str:
    unclear = figure is not None and figure.low <= 0 <= figure.high
    return _figure(figure, "+.1%") + ", which may be noise" * unclear


def _thresholds(one: ScorerResult) -> list[str]:
    if not (found := one.thresholds):
        return []
    rows = []
    for cut in found.each:
        marks = {"best": found.best, "in use": found.current}
        mark = ", ".join(word for word, at in marks.items() if at == cut.threshold)
        wrong = (f"{cut.false_pass:,}", f"{cut.false_fail:,}")
        rows.append((f"{cut.threshold:.3g}", f"{cut.agreement:.1%}", *wrong, mark))
    lines = columns([("threshold", "agreement", "false pass", "false fail", ""), *rows], "<>>><")
    if found.held_out:
        lines.append(
            f"On labels that did not choose it, the best agrees on {_figure(found.held_out)}."
        )
    return lines


def _tags(one: ScorerResult) -> list[str]:
    rows = [
        [one_line(tag, 40), *_counts(found)]
        for tag, found in one.tags.items()
        if found.agree < found.labelled
    ]
    return columns([("tag", "agree", *COUNTS), *rows[:TAGS_SHOWN]], "<><>>>") if rows else []


def _disagreements(one: ScorerResult) -> Iterator[str]:
    for row in one.disagreements[:SHOWN]:
        kind = row.kind.replace("_", " ")
        yield one_line(f"{one_line(row.id, 40)} ({kind}) {row.question or ''}", 96)
        texts = {"answer": row.answer, "why": row.why}
        yield from (f"  {name:6}  {one_line(text, 86)}" for name, text in texts.items() if text)
    if (more := len(one.disagreements) - SHOWN) > 0:
        yield f"and {more:,} more, which --json FILE lists"


def _pair(pair: Pair) -> list[str]:
    related = "" if pair.correlation is None else f", with {pair.correlation:.2f} correlation"
    table = [("", "agreement with people", "1,000 calls", "a call")]
    table += [_side(pair.first), _side(pair.second)]
    table.append(("difference", _figure(pair.difference, "+.1%"), "", ""))
    return [
        f"On the same {count(pair.answers, 'answer')}, these two give the same verdict on "
        f"{pair.same_verdict:.1%}{related}:",
        *(f"  {line}" for line in columns(table, "<<>>")),
    ]


def _side(side: Side) -> tuple[str, str, str, str]:
    name = one_line(side.name + (f" ({side.judge})" if side.judge else ""), 60)
    unknown = "unknown" if side.judge else "-"
    usd, seconds = side.usd_per_call, side.seconds_per_call
    cost = unknown if usd is None else amount(usd * 1000, "usd")
    time = unknown if seconds is None else amount(seconds, "seconds")
    return name, _figure(side.agreement), cost, time
