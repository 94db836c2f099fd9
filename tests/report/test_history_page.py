"""The page of `evaltasks history`, in Chromium."""

import random
from datetime import UTC, datetime, timedelta

import pytest

from evaltasks.baselines.history import HistoryEntry, Moved, Override
from evaltasks.tools.history.report import as_html
from evaltasks.tools.history.trend import Trend, merges_of

MARKUP = '<img src=x onerror="document.title=1">'
OVERRIDDEN, EDITED = 120, 60


def long_trend():
    """200 merges that drift, with one edit of the yardstick and one overridden drop."""
    chance, entries, score = random.Random(0), [], 0.9
    for at in range(200):
        rows = -20 if at == OVERRIDDEN else chance.choice([-1, 0, 0, 0, 1])
        score += rows / 250
        ids = [f"pq-{at:03}"]
        entry = HistoryEntry(
            1,
            (datetime(2026, 6, 1, tzinfo=UTC) + timedelta(days=at)).isoformat(),
            "d1",
            250,
            {"key_facts": score, "pii_leak": 1.0},
            f"{at:07x}",
            moved={"key_facts": Moved(-rows, 0, ids) if rows < 0 else Moved(0, rows, [], ids)},
            slices={"key_facts": {"returns": score - 0.1, "billing": 0.8 - (at >= OVERRIDDEN) / 2}},
            seconds=1 + at / 200 + chance.random() / 10,
            usd=0.002 if at < 150 else 0.0031,
        )
        entries.append(entry)
    entries[EDITED].edits = ["3 rows edited"]
    entries[OVERRIDDEN].override, entries[OVERRIDDEN].anchor_moved = Override("me", MARKUP), True
    return Trend("policy_qa", merges_of(entries), {"key_facts": "higher", "pii_leak": "higher"})


def test_two_hundred_merges_are_drawn_and_a_point_names_its_commit_and_rows(show):
    trend = long_trend()
    page = show(as_html([trend], []))
    chart = page.get_by_role("img", name="key_facts", exact=True)
    assert chart.locator(".label text").all_text_contents() == ["A", "E", "A", "O"]

    spots = chart.locator(".spot")
    assert spots.count() == 200
    spots.nth(OVERRIDDEN).hover()
    note = page.locator(".spot:hover title").text_content()
    assert f"{OVERRIDDEN:07x}" in note and "20 worse (pq-120, ...)" in note and MARKUP in note
    assert page.locator("img").count() == 0

    # Each point is as high as its score, on the scale that the first and the overridden one give.
    heights = spots.locator("circle").evaluate_all("dots => dots.map(dot => dot.cy.baseVal.value)")
    scores = [merge.entry.metrics["key_facts"] for merge in trend.merges]
    scale = (heights[OVERRIDDEN] - heights[0]) / (scores[OVERRIDDEN] - scores[0])
    assert scale < 0
    assert heights == pytest.approx([heights[0] + scale * (s - scores[0]) for s in scores], abs=0.5)


def test_slices_time_cost_and_every_merge_are_there_and_fit_a_phone(show):
    page = show(as_html([long_trend()], []))
    page.set_viewport_size({"width": 400, "height": 800})
    for summary in page.locator("summary").all():
        summary.click()
    for name in ("key_facts[billing]", "median time of an answer", "cost of an answer"):
        assert page.get_by_role("img", name=name).is_visible()
    assert page.get_by_role("region", name="Merges of policy_qa").locator("tbody tr").count() == 200
    assert page.evaluate("document.documentElement.scrollWidth") == 400
