"""No honest change is stuck. On real git repositories."""

import json
import sys

import pytest

from tests.runner.yardstick.team import row
from tests.runner.yardstick.test_worse_systems import JUDGE, RUBRIC, by_rubric
from tests.support.model_server import GRADER

pytestmark = pytest.mark.slow
COLUMN = """
@scorer(metrics=[mean()])
def names_it():
    return check_scorer("names_it", lambda case: Outcome(case.metadata["word"] in case.answer, ""))
"""


def test_edits_of_rows_and_system_merge(team):
    team.set_up(20).branch()
    rows = [row(n) for n in range(20)]

    team.write("shop.py", team.read("shop.py") + "# a comment\n")
    team.pull_request().expect(0)
    team.rows([*rows, row(20)])
    team.pull_request().expect(0, "1 row added")
    assert len(team.asked()) == 41 and not (team.root / "logs/base-yardstick").exists()

    team.says(["right, and better"] * 21)
    team.rows(row(n, expected={"facts": ["right"], "reference": "Right."}) for n in range(20))
    done = team.pull_request().expect(0, "20 rows edited", "baseline --base main")
    assert len(team.asked()) == 20
    team.follow(done).expect(0, "ACCEPTED")
    team.evaltasks("run").expect(0)
    assert "override" not in team.read("baselines/history/qa.jsonl")


def test_edits_of_a_plain_inspect_task_merge(team):
    team.set_up(12, "includes()", dataset='json_dataset("../rows.jsonl")')
    rows = [{"input": f"q{n}", "target": "right"} for n in range(12)]
    team.rows(rows)
    team.says(["Right"] * 3 + ["right"] * 9)
    team.branch()
    team.edit("tasks/qa.py", "includes()", "includes(ignore_case=False)")
    team.pull_request().expect(0, "includes redefined", "old yardstick")
    team.git("reset", "-q", "--hard", "main")
    team.rows(rows[1:])
    team.pull_request().expect(0, "1 row removed")
    assert team.result()["compared"] == 12


def test_a_rubric_edit_merges_though_no_reply_is_ever_the_same(team, model_server):
    team.write("rubric.md", RUBRIC)
    model_server.script = by_rubric
    team.set_up(12, JUDGE).says(["wrong", "right"] * 6)
    team.edit(
        "shop.py",
        "return ANSWERS[question]",
        "fresh = os.urandom(4).hex()\n"
        "    calls = [{'id': fresh, 'name': 'search', 'arguments': {}}]\n"
        "    return {'answer': f'{ANSWERS[question]}: {fresh}@shop.com', 'tool_calls': calls}",
    )
    team.branch(*GRADER)
    team.edit("rubric.md", "strict", "lenient")
    team.pull_request(*GRADER).expect(0, "old yardstick")
    (score,) = team.result()["edit"]["scores"]
    assert (score["before"], score["after"]) == (0.5, 1)
    team.follow(team.evaltasks("gate").expect(2, "could hide")).expect(0, "ACCEPTED")


def test_a_retired_judge_takes_an_override(team, model_server):
    team.write("rubric.md", RUBRIC)
    team.write("evaltasks.yaml", "tasks: {qa: {grader: openai-api/loop/old}}")
    team.set_up(6, JUDGE).branch()
    team.edit("evaltasks.yaml", "old", "new")
    team.says(["right again"] * 6)
    model_server.script = lambda asked: "gone" if asked["model"] == "old" else by_rubric(asked)
    team.pull_request().expect(2, "by the base's yardstick", "--override")
    team.pull_request("--override", "the old judge is retired").expect(0)


def test_a_release_after_a_rubric_edit_or_a_rotation(team, model_server):
    release = ("--tier", "release", *GRADER)
    team.write("rubric.md", RUBRIC)
    team.set_up(20, JUDGE).rows(row(n, split="holdout" if n < 8 else "dev") for n in range(20))
    team.branch(*release)
    team.edit("rubric.md", "strict", "fair")
    team.says(["right again"] * 30)
    team.pull_request(*release).expect(0, "PASS")
    team.rows(row(n, split="holdout" if n >= 12 else "dev") for n in range(20))
    team.pull_request(*release).expect(0, "shares no row")


def test_the_change_that_mends_the_policy_of_main(team):
    team.set_up(5).branch()
    team.git("checkout", "-q", "main")
    team.write("evaltasks.yaml", "tolerence: 0.03")
    team.commit()
    team.git("checkout", "-q", "-B", "change")
    team.write("evaltasks.yaml", "tolerance: 0.03")
    team.pull_request().expect(2, "tolerence", "--override")
    team.pull_request("--override", "it mends the policy").expect(0)


def test_new_rows_merge_though_the_program_runs_under_another_path(team, tmp_path):
    team.write("cli.py", "print('right')")
    solver = 'command_system([os.environ["PYTHON"], "-S", "cli.py"])'
    team.set_up(4, code="import os", solver=solver)
    team.env["PYTHON"] = sys.executable
    team.branch()
    (tmp_path / "python").symlink_to(sys.executable)
    team.env["PYTHON"] = str(tmp_path / "python")
    team.rows([row(0, "righ"), *map(row, range(1, 5))])
    team.pull_request().expect(0, "1 row added", "1 row edited")


def test_an_edited_column_that_a_scorer_reads_is_an_edit_of_the_row(team):
    team.set_up(20, "names_it()", code=COLUMN).rows(row(n, word="right") for n in range(20))
    team.branch()
    team.rows(row(n, word="other" if n < 8 else "right") for n in range(20))
    team.pull_request().expect(0, "8 rows edited", "old yardstick")
    team.evaltasks("gate").expect(0, "8 rows edited")


def test_a_use_of_the_holdout_reaches_the_branch_even_if_its_run_is_refused(team):
    team.set_up(12).rows(row(n, split="holdout" if n < 6 else "dev") for n in range(12))
    team.commit()
    for answer, code in (("right", 0), ("wrong", 1)):
        team.git("clean", "-fdq")
        team.says([answer] * 12)
        team.commit()
        team.evaltasks("run", "--base", "HEAD", "--for-baseline", "--tier", "release")
        team.evaltasks("baseline", "--push").expect(code)
    uses = team.git("show", "origin/eval-baselines:history/holdout/holdout-uses.jsonl")
    by_run = {use["run"]: len(use["rows"]) for use in map(json.loads, uses.split("\n"))}
    assert list(by_run.values()) == [6, 6]
