"""The Markdown and JUnit reports."""

import re
from xml.etree import ElementTree

import cmarkgfm
import pytest
from cmarkgfm.cmark import Options
from hypothesis import example, given
from hypothesis import strategies as st

from evaltasks.common.policy import Policy
from evaltasks.common.wording import one_line
from evaltasks.gate.result import Comparison
from evaltasks.gate.verdict import gate
from evaltasks.report.gate import comment, junit
from evaltasks.report.markdown_text import table, text
from tests.support.runs import make_run

HOSTILE = (
    "@team | <img src=x> ![a](https://example.com/a.png) `\n\n# #12 </table> \x00\x1b \ud800 ]]>"
)
PIECES = [*"@|`\\*_~[]()<>!#&$:-+=.1a \n", "@team", "www.a.com", "http://a", "&amp;", "---", "GH-1"]
tricky = st.lists(st.sampled_from(PIECES), max_size=12).map("".join) | st.text(max_size=20)


def rendered(source):
    """By GitHub's own parser, with raw HTML let through so that any would show."""
    html = cmarkgfm.markdown_to_html_with_extensions(
        source, Options.CMARK_OPT_UNSAFE, ["table", "autolink", "strikethrough", "tasklist"]
    )
    return ElementTree.fromstring(f"<div>{html.replace('<br>', '<br/>')}</div>")


def assert_inert(element, raw):
    assert "".join(element.itertext()) == one_line(raw, 1000)
    assert {child.tag for child in element} <= {"code"}
    outside_code = [element.text or "", *(child.tail or "" for child in element)]
    assert not any(re.search(r"@|#\d|GH-\d", part) for part in outside_code)


@given(tricky.filter(str.strip))
@example(HOSTILE)
@example("1) a\\|b@c\\|`@d` -- ---")
def test_any_text_reads_the_same_and_does_nothing(raw):
    (paragraph,) = rendered(text(raw))
    assert paragraph.tag == "p"
    assert_inert(paragraph, raw)
    cell, last = rendered(table([["a", "b"], [raw, "end"]])).iter("td")
    assert_inert(cell, raw)
    assert last.text == "end"


def result_of(before, now, answer="no", tasks=1, **policy):
    comparisons = []
    for number in range(tasks):
        run = make_run(f"qa{number}", m=now)
        for row in run.rows.values():
            row.question = row.attempts[0].answer = row.attempts[0].why["m"] = answer
        comparisons.append(Comparison(run.task, run, make_run(run.task, m=before)))
    return gate(comparisons, Policy(**policy))


def test_answers_and_reasons_stay_text():
    result = result_of([1] * 20, [0] * 20, HOSTILE)
    result.override = HOSTILE
    page = rendered(comment.render(result))
    assert "REGRESSED, overridden" in page.find("h2").text
    assert not {"img", "a", "h1"} & {element.tag for element in page.iter()}
    assert_inert(page.find("details/ul")[2], f"now: {HOSTILE}")
    assert ElementTree.fromstring(junit.render(result).encode()).get("skipped") == "1"


@pytest.mark.parametrize(
    ("rows", "tasks", "says"),
    [(2000, 1, "and 1,990 more"), (12, 9, "more"), (4, 300, "more tasks")],
)
def test_a_large_result_fits_in_a_comment_with_its_verdict_and_next_step(rows, tasks, says):
    report = comment.render(result_of([1] * rows, [0] * rows, "😀|" * 500, tasks))
    assert len(report.encode()) < 65_000 and says in report
    assert (
        "REGRESSED" in report.splitlines()[0] and "If this is intended" in report.splitlines()[-1]
    )


@pytest.mark.parametrize(
    ("now", "policy", "outcome"),
    [
        ([1] * 40, {}, None),
        ([0] * 2 + [1] * 38, {}, "skipped"),
        ([0] * 2 + [1] * 38, {"on_inconclusive": "block"}, "failure"),
        ([0] * 20 + [1] * 20, {}, "failure"),
        ([None] * 20 + [1] * 20, {}, "error"),
    ],
)
def test_junit_fails_exactly_when_the_gate_blocks(now, policy, outcome):
    result = result_of([1] * 40, now, **policy)
    root = ElementTree.fromstring(junit.render(result).encode())
    (case,) = root.iter("testcase")
    assert [child.tag for child in case] == [outcome] * bool(outcome)
    assert int(root.get("failures")) + 2 * int(root.get("errors")) == result.exit_code


@pytest.mark.parametrize(
    ("raw", "written"),
    [
        ("qa against main@3f2a1c9, 200 rows", "qa against `main@3f2a1c9`, 200 rows"),
        ("ndcg@10: worse (in ndcg@10).", "`ndcg@10`: worse (in `ndcg@10`)."),
        ("+$0.01 (-$0.02, +$0.04)", "+$0.01 (-$0.02, +$0.04)"),
        ("$x$ is a formula", "`$x$` is a formula"),
    ],
)
def test_a_code_span_holds_only_the_word_that_github_would_act_on(raw, written):
    assert text(raw) == written


def test_the_verdict_and_the_distance_from_the_anchor_are_open_and_the_rows_are_folded():
    baseline, run = make_run(m=[1] * 36 + [0] * 4), make_run(m=[0] * 12 + [1] * 24 + [0] * 4)
    for row in list(baseline.rows.values())[36:]:
        row.anchor = {"m": 1}
    page = rendered(comment.render(gate([Comparison("qa", run, baseline)], Policy())))
    headings, cells = (
        ["".join(cell.itertext()) for cell in row] for row in page.find("table").iter("tr")
    )
    assert dict(zip(headings, cells, strict=True))["from anchor"] == "-0.400"
    fold = page.find("details")
    assert fold.find("summary").text == "12 rows got worse"
    assert "r000" in "".join(fold.itertext())
