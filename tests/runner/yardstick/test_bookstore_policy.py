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
        if "returns-1" in expected.get("relevant", ()) and expected.get("facts") == ["14 days"]:
            expected["facts"] = ["21 days"]
            expected["reference"] = expected["reference"].replace("14 days", "21 days")
            edited += [row["id"]] * (row.get("split") != "holdout")
    team.write_jsonl(ROWS, rows)

    file = tmp_path / "comment.md"
    team.pull_request("--markdown", file).expect(1, "REGRESSED")
    comment = file.read_text(encoding="utf-8").replace("\\", "").replace("&quot;", '"')
    assert f"{len(edited)} rows edited" in comment
    for field in ("facts", "reference"):
        assert f'{field}: "14 days" became "21 days" ({len(edited)} rows' in comment
    result = team.result()
    assert {row["id"] for row in result["worse_rows"]} <= {row["id"] for row in rows[:11]}
    (facts,) = [one for one in result["edit"]["scores"] if one["metric"] == "key_facts"]
    assert facts["after"] > facts["before"]
    team.evaltasks("gate", "--base", "main", "--override", "the period is 21 days").expect(0)
