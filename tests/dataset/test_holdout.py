from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

from evaltasks.common.errors import UserError
from evaltasks.dataset.holdout import HoldoutUse, Ledger
from evaltasks.project.root import HOLDOUT_USES_FILE

STORED = (Path(__file__).parents[1] / "formats/holdout-uses.v1.jsonl").read_text()
USE = HoldoutUse(
    "2027-01-04T10:00:00+00:00", "v1.jsonl", "qa", "5d1c", "ci", "3f2a1c9", ["h1", "h2"]
)


@pytest.mark.slow
def test_only_a_release_runs_the_holdout_and_each_run_is_recorded(project):
    rows = project.quiz(4).read_jsonl("rows.jsonl")
    project.write_jsonl("rows.jsonl", rows[:2] + [row | {"split": "holdout"} for row in rows[2:]])
    ledger = Ledger.of(project.root / "rows.jsonl", project.root)
    project.inspect_eval().expect(0)
    project.evaltasks("run", "--tier", "release", "--estimate").expect(0)
    assert ledger.uses() == []

    project.take_baseline("-T", "tier=release")
    assert [(use.task, use.rows) for use in ledger.uses()] == [("qa", ["r002", "r003"])]

    project.answer(["right", "right", "a secret miss", "a secret miss"])
    done = project.evaltasks("run", "--tier", "release", "--json", "verdict.json")
    assert len({use.run for use in ledger.uses()}) == 2
    shown = done.out + project.read("verdict.json") + project.read(HOLDOUT_USES_FILE)
    assert "r002" in shown
    assert not any(text in shown for text in ("secret miss", "q2", "missing fact"))
    assert project.read(".gitattributes") == f"{HOLDOUT_USES_FILE} merge=union\n"


def test_uses_added_at_once_are_all_kept_and_follow_the_set(tmp_path):
    (tmp_path / HOLDOUT_USES_FILE).write_text(STORED.rstrip())
    ledger = Ledger.of(tmp_path / "v2.jsonl", tmp_path)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(ledger.add, (replace(USE, run=str(n)) for n in range(8))))
    assert ledger.uses()[0] == USE
    assert len({use.run for use in ledger.uses()}) == 9
    assert Ledger.of(tmp_path / "other.v1.jsonl", tmp_path).uses() == []


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / HOLDOUT_USES_FILE).write_text(STORED.replace('"format": 1', '"format": 2'))
    with pytest.raises(UserError, match="upgrade evaltasks"):
        Ledger.of(tmp_path / "v1.jsonl", tmp_path).require_writable()
