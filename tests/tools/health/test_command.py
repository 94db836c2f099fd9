"""`evaltasks health`, on what the real commands leave behind."""

import pytest

from tests.support.model_server import GRADER


def health(project, *arguments):
    done = project.evaltasks("health", "--json", "health.json", *arguments).expect(0)
    (task,) = project.read_json("health.json")["tasks"]
    return done, {check["name"]: check for check in task["checks"]}


def test_with_no_project_or_no_baseline_it_cannot_do_the_job(project):
    project.evaltasks("health").expect(2, "no baseline", "evaltasks baseline")
    (project.root / "evaltasks.yaml").unlink()
    project.evaltasks("health").expect(2, "no evaltasks.yaml", "evaltasks init")


@pytest.mark.slow
def test_flips_an_override_and_a_stale_baseline(project):
    # No source names the answers, so to evaltasks it is one system that answers anew.
    project.quiz(20).task(solver='python_system("shop:answer")')
    project.take_baseline()
    project.evaltasks("run", "--regrade").expect(0)
    _, checks = health(project)
    assert checks["flips"]["status"] == "not_checked", "its own log and a regrade are no second run"
    assert (checks["baseline"]["status"], checks["time"]["status"]) == ("ok", "ok")

    project.answer(["wrong"] * 8 + ["right"] * 12)
    project.inspect_eval().expect(0)
    project.evaltasks("baseline", "--reason", "a cheaper model", "--by", "ci").expect(0)
    project.write("shop.py", project.read("shop.py") + "\n# edited\n")
    project.write("logs/2099-01-01T00-00-00_qa_damaged.eval", "not a log")
    done, checks = health(project)
    done.expect(0, "NEEDS ATTENTION", 'by ci: "a cheaper model"', "What to do", "Left out")
    assert checks["flips"]["figures"]["rate"] == 0.4
    assert "the system changed" in checks["baseline"]["summary"]
    project.evaltasks("health", "--strict").expect(1)
    project.evaltasks("health", "--task", "qaa").expect(2, "did you mean qa")


@pytest.mark.slow
def test_the_holdout_and_the_judge(project, model_server):
    project.quiz(40, 'rubric_judge("rubric.md")').answer(["right"] * 30 + ["wrong"] * 10)
    rows = project.read_jsonl("rows.jsonl")
    project.write_jsonl("rows.jsonl", rows[:30] + [{**r, "split": "holdout"} for r in rows[30:]])
    project.take_baseline(*GRADER)
    project.inspect_eval(*GRADER, "-T", "tier=release").expect(0)
    _, checks = health(project)
    assert checks["holdout_gap"]["status"] == "attention"
    assert checks["holdout_gap"]["figures"]["gap"] == 1
    assert checks["holdout_uses"]["figures"]["uses"] == 1
    assert checks["calibration"]["summary"] == "never held against labels"
    assert checks["cost"]["figures"]["calls"] == 30
    assert "r03" not in project.read("health.json")


def test_with_base_it_reads_the_history_of_that_commit(project):
    project.quiz(5).take_baseline()
    who = ("-c", "user.name=ci", "-c", "user.email=ci@localhost")
    for command in (("init", "-b", "main"), ("add", "."), (*who, "commit", "-m", "Start")):
        project.call("git", *command).expect(0)
    project.call("rm", "-r", "baselines", "logs")
    project.call("git", "update-ref", "refs/remotes/origin/eval-baselines", "main").expect(0)
    project.evaltasks("health").expect(2, "--base origin/main")
    _, checks = health(project, "--base", "main")
    assert (checks["cost"]["status"], checks["time"]["status"]) == ("ok", "not_checked")


def test_a_log_of_inspect_eval_counts_under_the_policys_name(project):
    project.quiz(5).write("evaltasks.yaml", "tasks: {shop: {file: tasks/qa.py}}")
    project.inspect_eval().expect(0)
    project.evaltasks("baseline").expect(0, "shop")
    _, checks = health(project)
    assert checks["time"]["figures"]["runs"] == 1
