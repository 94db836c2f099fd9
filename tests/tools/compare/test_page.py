"""The pages, in Chromium."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from evaltasks.record.withhold import withhold_private_text
from evaltasks.tools.compare.report import as_html
from tests.support.runs import make_run
from tests.tools.compare.support import spending, table_of

MARKUP = '</script><img src=x onerror="document.title=1"><!-- <b>&amp; \u2028'


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a page, and fails the test if it fetches anything or logs an error."""
    context, trouble, file = browser.new_context(), [], tmp_path / "page.html"

    def opened(html):
        file.write_text(html, encoding="utf-8")
        page = context.new_page()
        page.on("request", lambda request: request.url == file.as_uri() or trouble.append(request))
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(error))
        page.goto(file.as_uri())
        return page

    yield opened
    context.close()
    assert not trouble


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
    page.get_by_label("Tag").select_option("returns")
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
    page.get_by_label("Tag").select_option(index=1)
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
