"""Ordinary mistakes that must not let a worse system in, or keep an honest change out."""

import pytest

from tests.runner.yardstick.team import BASE, row

pytestmark = pytest.mark.slow
HALF_WRONG = ["right", "wrong"] * 20
STRICT = """
{setup}


@scorer(metrics=[mean()])
def strict():
    def check(case):
        return Outcome(float(case.answer == "right" or {lenient}), "")

    return check_scorer("strict", check)
"""


def merge_and_branch(team):
    team.git("branch", "-f", "main", "HEAD")


@pytest.mark.parametrize("added", ["rows", "metric"])
def test_what_was_merged_with_no_new_baseline_cannot_be_broken_unseen(team, added):
    team.set_up(10).branch()
    if added == "rows":
        team.rows(map(row, range(20)))
    else:
        team.declare("key_facts(), max_length(9)")
    team.pull_request().expect(0)
    merge_and_branch(team)
    team.says(["right!"] * 30)
    team.pull_request().expect(0)
    team.says(["right, at great length"] * 10 + ["wrong"] * 20)
    team.pull_request().expect(2, "lacks 10 rows" if added == "rows" else "metric max_length")
    team.evaltasks("baseline", *BASE).expect(2, "could hide a drop")


def test_a_scorer_that_a_plugin_loosens(team):
    team.write("rules.py", "LENIENT = []")
    team.write("plugin.py", "import rules")
    code = STRICT.format(setup="import plugin, rules", lenient="bool(rules.LENIENT)")
    team.set_up(scorers="strict()", code=code).branch()
    team.write("plugin.py", "import rules\nrules.LENIENT.append(1)")
    team.says(HALF_WRONG)
    team.pull_request().expect(1, "0.500")


def test_a_scorer_that_the_environment_loosens(team):
    setup = 'import os\nos.environ.setdefault("LENIENT", "0")'
    code = STRICT.format(setup=setup, lenient='os.environ["LENIENT"] == "1"')
    team.set_up(scorers="strict()", code=code).branch()
    team.edit("tasks/qa.py", '"LENIENT", "0"', '"LENIENT", "1"')
    team.says(HALF_WRONG)
    team.pull_request().expect(1, "0.500")


def test_a_scorer_that_an_argument_in_the_policy_loosens(team):
    team.set_up(scorers="strict()", code=STRICT.format(setup="MODE = {}", lenient='MODE["lax"]'))
    team.edit("tasks/qa.py", '"full") -> Task:', '"full", lax=False):\n    MODE["lax"] = lax')
    team.branch()
    team.write("evaltasks.yaml", "tasks: {qa: {args: {lax: true}}}")
    team.says(HALF_WRONG)
    team.pull_request().expect(1, "0.500")


@pytest.mark.parametrize("with_baseline", [True, False])
def test_a_project_that_moves_to_a_subfolder(team, with_baseline):
    team.set_up().branch()
    (team.root / "service").mkdir()
    moved = ["tasks", "shop.py", "answers.json", "rows.jsonl", "evaltasks.yaml"]
    team.git("mv", *moved, *["baselines"] * with_baseline, "service")
    team.commit()
    done = team.call("sh", "-c", "cd service && evaltasks run --base main")
    done.expect(0) if with_baseline else done.expect(2, "moves the project")


def test_a_task_that_is_renamed_is_run_and_its_old_baseline_can_be_deleted(team):
    team.set_up().branch()
    team.edit("tasks/qa.py", "def qa", "def support")
    team.pull_request().expect(2, "removes the task")
    team.pull_request("--override", "renamed").expect(0, "support")
    assert len(team.asked()) == 20
    merge_and_branch(team)
    team.evaltasks("run").expect(2, "delete its baseline, qa.jsonl")
    team.git("rm", "-q", "baselines/qa.jsonl")
    team.pull_request("--override", "renamed").expect(0)


def test_a_scorers_absolute_path_is_the_same_in_every_checkout(team, model_server):
    model_server.script = lambda _: "GRADE: C"
    team.write("template.txt", "{question} {answer} {criterion} {instructions}")
    code = "from pathlib import Path\nfrom inspect_ai.scorer import model_graded_qa"
    template = 'str(Path(__file__).parents[1] / "template.txt")'
    team.write("evaltasks.yaml", "tasks: {qa: {grader: openai-api/loop/judge}}")
    team.set_up(5, f"model_graded_qa(template={template})", code=code).branch()
    team.says(["right."] * 5)
    team.commit()
    team.git("clone", "-q", ".", "../elsewhere")
    team.call("sh", "-c", "cd ../elsewhere && evaltasks run --base origin/main").expect(0)
