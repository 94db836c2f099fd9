"""One report, in each format."""

from xml.etree import ElementTree

from click import unstyle

from evaltasks.report.html.blocks import markup_of
from evaltasks.report.markdown import to_markdown
from evaltasks.report.model import (
    Cell,
    Fold,
    Group,
    Headline,
    LineChart,
    Notes,
    Point,
    Rows,
    Section,
    ShownRow,
    Table,
)
from evaltasks.report.terminal import to_terminal


def report(text):
    return [
        Group([Headline("ALARM", text, "bad"), Notes([text, f"  {text}"])]),
        Section(text, [Table([text, "n"], [[Cell(text, "bad"), "10"]], "<>")]),
        Fold(text, [Rows([ShownRow(text, text, [(text, text)])], more=text)]),
        LineChart(text, [Point(0, 0.5, note=text, label="A")], [(0, text)]),
    ]


def test_in_a_terminal():
    assert (
        unstyle(to_terminal(report("ab")))
        == """\
ALARM  ab
ab
  ab

ab
  ab   n
  ab  10

ab  ab
  ab    ab
ab
"""
    )


def test_in_markdown():
    assert (
        to_markdown(report("ab"))
        == """\
## ❌ ALARM: ab

- ab
- ab

#### ab

| ab | n |
| :-- | --: |
| ❌ ab | 10 |

<details><summary>ab</summary>

<b>ab</b> ab
- ab: ab

ab

</details>
"""
    )


def test_empty_blocks_leave_no_trace():
    empty = [Notes([]), Table(["a"], [], "<"), Rows([])]
    blocks = [*empty, Group(empty), Section("a", empty), Fold("a", empty)]
    assert (to_terminal(blocks), to_markdown(blocks), markup_of(blocks)) == ("\n", "\n", "")


def test_text_stays_text_in_every_place():
    blocks = report("<img src=x>\x07\n::error")
    assert not any(line.strip().startswith("::") for line in to_terminal(blocks).splitlines())
    assert "\x07" not in to_terminal(blocks) + to_markdown(blocks)
    assert "<img" not in to_markdown(blocks).replace("\\<", "")
    page = ElementTree.fromstring(f"<div>{markup_of(report('<img src=x>'))}</div>")
    assert page.find(".//img") is None
