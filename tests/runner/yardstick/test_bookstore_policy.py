"""The Bookstore's return period goes from 14 to 21 days, with its golden answers."""

import shutil

import pytest

from tests.runner.yardstick.team import Team
from tests.support.project import REPOSITORY

pytestmark = pytest.mark.slow
ROWS = "datasets/policy_qa/v1.jsonl"


def test_the_comment_tells_a_reviewer_that_14_days_became_21(tmp_path):
    team = Team(tmp_path)  # so the base's process starts cold, as a user's does
    for folder in ("tasks", "datasets/policy_qa", "examples/bookstore", "scorers"):
        shutil.copytree(REPOSITORY / folder, team.root / folder)
    team.write("evaltasks.yaml", "tasks: {policy_qa: {file: tasks/policy_qa.py}}")
    team.branch()

    team.edit("datasets/policy_qa/corpus.jsonl", "14 days of delivery", "21 days of delivery")
    rows = team.read_jsonl(ROWS)
    edited = []
    for row in rows:
        expected = row.get("expected", {})
        relevant, facts = expected.get("relevant", ()), expected.get("facts", ())
        if "returns-1" in relevant and "ebook-2" not in relevant and "14 days" in facts:
            expected["facts"] = [fact.replace("14 days", "21 days") for fact in facts]
            expected["reference"] = expected["reference"].replace("14 days", "21 days")
            edited += [row["id"]] * (row.get("split") != "holdout")
    team.write_jsonl(ROWS, rows)

    file = tmp_path / "comment.md"
    team.pull_request("--markdown", file).expect(0, "PASS")
    comment = file.read_text(encoding="utf-8").replace("\\", "").replace("&quot;", '"')
    assert f"{len(edited)} rows edited" in comment
    for field in ("facts", "reference"):
        assert f'{field}: "14 days" became "21 days" ({len(edited)} rows' in comment
    result = team.result()
    # It compares printed books with e-books, and the change forgot it.
    assert [row["id"] for row in result["worse_rows"]] == ["pq-211"]
    team.evaltasks("gate", "--base", "main").expect(0, f"{len(edited)} rows edited")
