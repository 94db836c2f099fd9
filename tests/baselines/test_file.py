import json
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaltasks.baselines.file import read_baseline, write_baseline
from evaltasks.common.errors import UserError
from evaltasks.record.run import Attempt, JudgeVerdict, RowRecord
from tests.support.runs import make_run

FIXTURE = Path(__file__).parents[1] / "formats" / "baseline.v1.jsonl"
scores = st.dictionaries(st.just("m"), st.none() | st.floats(0, 1))
verdicts = st.dictionaries(
    st.just("m"), st.builds(JudgeVerdict, st.text(), st.integers(1, 5) | st.text())
)
attempts = st.builds(Attempt, answer=st.none() | st.text(), scores=scores, verdicts=verdicts)
rows = st.builds(
    RowRecord,
    st.text(),
    attempts=st.lists(attempts, min_size=1, max_size=3),
    critical=st.booleans(),
)


@given(rows=st.lists(rows, max_size=4))
def test_a_baseline_reads_back_as_it_was_written(tmp_path_factory, rows):
    path = tmp_path_factory.mktemp("baselines") / "qa.jsonl"
    run = replace(make_run(m=[1]), rows={row.id: row for row in rows}, logs=[])
    write_baseline(path, run)
    assert read_baseline(path) == run
    assert list(read_baseline(path).rows) == sorted(run.rows)


def test_format_1_opens_whole(tmp_path):
    baseline = read_baseline(FIXTURE)
    row = baseline.rows["returns-1"]
    assert (row.critical, row.group, row.anchor, row.score("judged")) == (
        True,
        "window",
        {"judged": 1},
        0.5,
    )
    assert row.attempts[1].verdicts["judged"] == JudgeVerdict("9b1f", "incorrect", "It is 14 days.")
    assert baseline.rows["returns-2"].attempts[0].failure == "no reply within 120 s"
    write_baseline(tmp_path / "again.jsonl", baseline)
    lines = (path.read_text().splitlines() for path in (FIXTURE, tmp_path / "again.jsonl"))
    assert all(
        json.loads(old).items() <= json.loads(new).items() for old, new in zip(*lines, strict=True)
    )


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text.replace('"format": 1', '"format": 3'), "format 3.*upgrade evaltasks"),
        (lambda text: "", "not an evaltasks baseline"),
        (lambda text: text[: text.index('{"id": "returns-2"')], "1 rows and its header says 2"),
        (lambda text: text[:-30], "line 3: not valid JSON"),
        (lambda text: text + "<<<<<<< HEAD\n", "line 4.*merge conflict"),
        (lambda text: text.replace("returns-2", "returns-1"), "line 3.*twice"),
        (
            lambda text: text.replace('"key_facts": 1.0', '"key_facts": "good"'),
            "line 2: scores.key_facts",
        ),
        (lambda text: text.replace('"key_facts": 1.0', '"key_facts": NaN'), "line 2.*finite"),
    ],
)
def test_a_damaged_baseline_is_named_with_its_place(tmp_path, damage, message):
    (tmp_path / "qa.jsonl").write_text(damage(FIXTURE.read_text()))
    with pytest.raises(UserError, match=f"qa.jsonl.*{message}"):
        read_baseline(tmp_path / "qa.jsonl")
