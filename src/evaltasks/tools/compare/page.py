"""The comparison as one page."""

from collections.abc import Iterator, Sequence
from string import ascii_uppercase

from evaltasks.report.html.axes import round_axis
from evaltasks.report.html.charts import Point, interval_bar, scatter
from evaltasks.report.html.markup import Content, Html, badge, joined, paragraphs, table, tag
from evaltasks.report.html.page import page, rows_script
from evaltasks.report.html.rows import side_by_side
from evaltasks.tools.compare import phrases
from evaltasks.tools.compare.result import Decision, Standing


def render(decision: Decision) -> str:
    title = phrases.title(decision)
    opening = [tag("h1", title), paragraphs(phrases.findings(decision))]
    if not decision.runs:
        return page(title, opening)
    runs = {line.name: run for line, run in zip(decision.runs, decision.records, strict=True)}
    return page(
        title,
        opening,
        _runs(decision),
        paragraphs([phrases.UNITS, *decision.notes], quiet=True),
        _charts(decision),
        _sections(decision),
        side_by_side(runs),
        script=rows_script(),
    )


def _runs(decision: Decision) -> Html:
    (heading, *texts), align = phrases.runs_table(decision)
    rows = _with_bars(heading, texts, decision.runs, decision)
    for row, letter, run in zip(rows, ascii_uppercase, decision.runs, strict=False):
        row[0] = [badge(letter, "plain"), " ", run.name]
        if run.beaten_by:
            row[0] = [row[0], " ", badge("beaten", "doubt")]
    return table("Runs", [heading, *rows], align)


def _with_bars(
    heading: list[str], texts: list[list[str]], runs: Sequence[Standing], decision: Decision
) -> list[list[Content]]:
    rows: list[list[Content]] = [list(row) for row in texts]
    for metric in set(decision.metrics).intersection(heading[1:]):
        figures = [run.metrics[metric] for run in decision.runs if metric in run.metrics]
        scale = min(0, *(one.low for one in figures)), max(1, *(one.high for one in figures))
        at = heading.index(metric, 1)
        for row, run in zip(rows, runs, strict=True):
            if one := run.metrics.get(metric):
                bar = interval_bar(one.mean, (one.low, one.high), scale)
                row[at] = tag("div", row[at], bar, class_="under")
    return rows


def _charts(decision: Decision) -> Iterator[Html]:
    """A metric that no run moves would draw a flat line, unless it is all there is."""
    moved = {one.metric for one in decision.differences if one.better or one.worse}
    expenses = (
        ("time", "median seconds", "{:.4g}", [run.median_seconds for run in decision.runs], 1),
        ("cost", "1,000 answers", "${:.4g}", [run.usd_per_answer for run in decision.runs], 1000),
        ("tokens", "tokens an answer", "{:.4g}", [r.tokens_per_answer for r in decision.runs], 1),
    )
    # Local models cost nothing, and then tokens say more.
    known = [expense for expense in expenses if any(expense[3])][:2]
    for metric in [name for name in decision.metrics if name in moved] or decision.metrics[:1]:
        for what, unit, form, values, factor in known:
            points = [
                Point(
                    value * factor,
                    one.mean,
                    (one.low, one.high),
                    f"{run.name}: {phrases.figure(one)}",
                    letter,
                    hollow=bool(run.beaten_by),
                )
                for letter, run, value in zip(ascii_uppercase, decision.runs, values, strict=False)
                if value is not None and (one := run.metrics.get(metric))
            ]
            across = round_axis(unit, [0, *(point.x for point in points)], form.format)
            yield scatter(f"{metric} against {what}", points, across)


def _sections(decision: Decision) -> Iterator[Html]:
    if phrases.shown_differences(decision):
        yield _section("Differences", _differences(decision), phrases.differences_note(decision))
    if pairwise := decision.pairwise:
        duels = table("Pairwise", *phrases.pairwise_table(pairwise))
        yield _section("Pairwise", duels, " ".join(phrases.pairwise_notes(pairwise)))
    if decision.cascades:
        (heading, *texts), align = phrases.cascade_table(decision)
        rows = _with_bars(heading, texts, [one.standing for one in decision.cascades], decision)
        blends = table("Cascade", [heading, *rows], align)
        yield _section("Cascade", blends, phrases.cascade_note(decision))


def _differences(decision: Decision) -> Html:
    (heading, *texts), align = phrases.differences_table(decision)
    shown = phrases.shown_differences(decision)
    scale = min(0, *(one.low for one in shown)), max(one.high for one in shown)
    rows: list[list[Content]] = [
        [
            *cells[:3],
            [interval_bar(one.delta, (one.low, one.high), scale, [0]), " ", cells[3]],
            *cells[4:-1],
            badge(cells[-1], "good" if one.real else "plain"),
        ]
        for cells, one in zip(texts, shown, strict=True)
    ]
    return table("Differences", [heading, *rows], align)


def _section(heading: str, content: Html, note: str) -> Html:
    return joined(tag("h2", heading), content, paragraphs([note], quiet=True))
