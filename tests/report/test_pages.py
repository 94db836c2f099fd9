"""The pages, in Chromium."""

import re

import pytest

from evaltasks.record.metric import Scale
from evaltasks.record.withhold import withhold_private_text
from evaltasks.report.html.page import to_html
from evaltasks.report.model import Headline, SideBySide
from evaltasks.tools.compare.report import as_html
from tests.support.runs import make_run
from tests.tools.compare.support import spending, table_of

MARKUP = '</script><img src=x onerror="document.title=1"><!-- <b>&amp; \u2028'


def two_runs():
    old = make_run(facts=[1, 1, 0, 1], short=[1, 1, 1, 0.5])
    new = make_run(facts=[1, 0.5, 1, 1], short=[1, 1, 1, 0])
    for run in (old, new):
        run.rows["r001"].tags = run.rows["r002"].tags = ["returns"]
    old.rows["r001"].attempts[0].answer = "No. You have 14 days, from delivery."
    new.rows["r001"].attempts[0].answer = "No. You have 30 days, from the delivery."
    new.rows["r001"].attempts[0].answer_hash = "another"
    return {"old": spending(old, 1.0, 0.001), "new": spending(new, 2.0, 0.004)}


def ids(page):
    return [text.split()[0] for text in page.locator("article h3").all_inner_texts()]


def test_rows_are_filtered_by_direction_metric_tag_and_text(show):
    page = show(as_html(table_of(**two_runs())))
    assert ids(page) == ["r000", "r001", "r002", "r003"]
    page.get_by_label("Show").select_option("got worse")
    assert ids(page) == ["r001", "r003"]
    page.get_by_label("Metric").select_option("short")
    assert ids(page) == ["r003"]
    page.get_by_label("Slice").select_option("returns")
    assert "No row matches" in page.get_by_role("status").inner_text()
    page.get_by_label("Metric").select_option("any")
    page.get_by_label("Show").select_option("got better")
    assert ids(page) == ["r002"]
    page.get_by_label("Show").select_option("answer changed")
    assert ids(page) == ["r001"]
    page.get_by_label("Show").select_option("all rows")
    page.get_by_label("Search").fill("30 DAYS")
    assert ids(page) == ["r001"]


def test_the_words_that_differ_are_marked(show):
    page = show(as_html(table_of(**two_runs())))
    assert page.locator("del").all_text_contents() == ["14 "]
    assert page.locator("ins").all_text_contents() == ["30 ", "the "]
    assert page.evaluate("wordDifferences('退款需要五天。', '退款需要十天。')[1]") == [
        ["退款需要", False],
        ["十", True],
        ["天。", False],
    ]
    long = [" \n" + "a b, " * 3000 + "end", "b 🙂 a " * 3000 + "end"]
    for text, parts in zip(long, page.evaluate("t => wordDifferences(...t)", long), strict=True):
        assert "".join(words for words, _ in parts) == text


def test_intervals_and_charts_put_each_run_where_its_figures_say(show):
    runs = two_runs() | {"new": spending(make_run(facts=[0, 0, 0, 1]), 2.0, 0.004)}
    page = show(as_html(table_of(**runs)))
    for chart in ("facts against time", "facts against cost"):
        discs = page.get_by_role("img", name=chart).locator("circle").all()
        old, new = (disc.bounding_box() for disc in discs)
        assert old["x"] < new["x"] and old["y"] < new["y"]
    bar = page.get_by_role("region", name="Runs").locator(".bar").first
    start, end = (float(bar.locator(".interval").get_attribute(name)) for name in ("x1", "x2"))
    assert (end - start) / 128 == pytest.approx(0.954 - 0.301, abs=0.005)


def test_all_text_from_a_log_stays_text(show):
    runs = {name + MARKUP: make_run(MARKUP, **{MARKUP: [float(name == "a")]}) for name in "abc"}
    for run in runs.values():
        row = spending(run, 1.0, 0.1).rows["r000"]
        row.question, row.tags = MARKUP, [MARKUP]
        row.attempts[0].answer, row.attempts[0].why = MARKUP, {MARKUP: MARKUP}
    page = show(as_html(table_of(**runs)))
    page.get_by_label("Slice").select_option(index=1)
    assert page.locator("article .text").all_text_contents() == [MARKUP] * 3
    assert page.locator("img").count() == 0


def test_a_holdout_shows_no_text(show):
    runs = {name: make_run(system=name, tier="release", m=[1]) for name in ("old", "new")}
    for run in runs.values():
        withhold_private_text(run)
    assert show(as_html(table_of(**runs))).get_by_text("The text is withheld.").count() == 2


def test_five_thousand_rows_by_keyboard_draw_one_pageful(show):
    runs = {"old": make_run(m=[1] * 5000), "new": make_run(m=[1, 0] * 2500)}
    page = show(as_html(table_of(**runs)))

    def tab_to(name):
        for _ in range(10):
            page.keyboard.press("Tab")
            if page.evaluate("document.activeElement.name") == name:
                return
        pytest.fail(f"Tab does not reach {name}")

    tab_to("show")
    page.keyboard.press("ArrowDown")
    tab_to("next")
    page.keyboard.press("Enter")
    assert "Rows 26 to 50 of 2,500" in page.get_by_role("status").inner_text()
    assert page.evaluate("document.querySelectorAll('*').length") < 1000


def test_light_and_dark_follow_the_system(show):
    page, colours = show(as_html(table_of(**two_runs()))), []
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        colours.append(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert colours == ["rgb(255, 255, 255)", "rgb(18, 21, 26)"]


def test_the_gates_page_opens_on_the_rows_that_got_worse(project, show):
    project.quiz(10).evaltasks("gate", "--html", "o.html").expect(2)
    assert "ERROR" in show(project.read("o.html")).locator("h1").inner_text()

    project.take_baseline()
    project.answer([f"{'wrong' if i > 5 else 'right'} {i}" for i in range(9)] + ["wrong 9"])
    project.evaltasks("run", "--html", "o.html").expect(1)
    page = show(project.read("o.html"))
    assert page.locator("h1").inner_text().startswith("REGRESSED qa")
    assert ids(page) == ["r006", "r007", "r008", "r009"]
    assert set(page.locator("del").all_text_contents()) == {"right "}
    assert page.get_by_text("missing fact: right").count() == 4


AGENT = """
def answer(question, plan):
    said = question if isinstance(question, str) else question[-1]["content"]
    return {
        "answer": f"wrong: {said}",
        "context": ["Returns take 14 days.", "Ask ada.quill@example.com <b>first</b>."],
        "retrieved": ["returns-1"],
        "tool_calls": [{"name": "find_order", "arguments": {"id": 7}}],
        "metadata": {"trace": "https://traces.example/t/1"},
    }
"""


def test_the_gates_page_shows_what_lies_behind_an_answer_masked(project, show):
    expected = {"facts": ["14 days"], "reference": "You have 14 days."}
    row = {"input": "A refund?", "vars": {"plan": "free"}, "turns": ["Order 7."], "tags": ["money"]}
    hidden = {"id": "h", "input": "A secret?", "vars": {"plan": "gold"}, "split": "holdout"}
    project.write_jsonl("rows.jsonl", [one | {"expected": expected} for one in (row, hidden)])
    project.write("shop.py", AGENT)
    project.task(solver='conversation(python_system("shop:answer"))')
    project.evaltasks("run", "--html", "o.html").expect(2)
    page = show(project.read("o.html"))
    for summary in page.locator("article summary").all():
        summary.click()
    text = " ".join(page.locator("article").inner_text().split())
    for part in (
        "plan free",
        "reference You have 14 days.",
        'expected facts ["14 days"]',
        "user: Order 7.",
        "Returns take 14 days.",
        "Ask [email] <b>first</b>.",
        "find_order(",
        "trace: https://traces.example/t/1",
    ):
        assert part in text
    assert page.locator("a").count() == 0 and "ada.quill" not in project.read("o.html")

    project.evaltasks("run", "--tier", "release", "--html", "o.html")
    assert ids(show(project.read("o.html"))) == ["h"]
    assert not re.search("secret|gold|14 days|find_order|traces", project.read("o.html"))


def test_worse_follows_the_metrics_direction(show):
    runs = {"old": make_run(toxic=[0, 1]), "new": make_run(toxic=[1, 0])}
    for better, worse in (("lower", ["r000"]), ("higher", ["r001"]), (None, [])):
        page = show(to_html([Headline("", "rows"), SideBySide(runs, {"toxic": Scale(better)})]))
        page.get_by_label("Show").select_option("got worse")
        assert ids(page) == worse
