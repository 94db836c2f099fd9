"""A team's story, through the action, on real repositories."""

import json

import pytest

from tests.support.model_server import JUDGE
from tests.support.project import RUBRIC

pytestmark = pytest.mark.slow


def test_a_regression_stays_blocked_after_it_rewrites_the_baseline_and_the_policy(team, github):
    team.desk.quiz(40)
    team.start()
    with team.pull_request() as pull:
        team.answer(40, wording="quite right")
    team.gate(pull).expect(0, "PASS  qa against")

    with team.amending(pull):
        team.answer(40, wrong=range(15))
    team.gate(pull).expect(1, "REGRESSED", "add the label eval-override")

    with team.amending(pull):
        team.desk.take_baseline()
        team.desk.write("evaltasks.yaml", "{tolerance: 1, tasks: {qa: {on_request: true}}}")
    team.gate(pull).expect(1, "REGRESSED", "edits evaltasks.yaml", "edits baselines/")
    (comment,) = github.comments_on(pull)
    assert "REGRESSED" in comment and "edits evaltasks.yaml" in comment
    assert "REGRESSED" in team.last_job.read("../summary.md")


def test_edits_of_the_rows_and_the_rubric_pass_and_are_shown(team, github, model_server, project):
    judged = 'rubric_judge("rubric.md")'
    team.secrets = {name: project.env[name] for name in ("LOOP_BASE_URL", "LOOP_API_KEY")}
    team.desk.quiz(20, judged).write("evaltasks.yaml", f"tasks: {{qa: {{grader: {JUDGE}}}}}")
    team.answer(24)
    team.start()
    assert len(model_server.take_requests()) == 20

    with team.pull_request() as both:
        team.desk.quiz(24, judged)
        team.answer(24, wording="quite right")
    team.gate(both).expect(0, "PASS", "4 rows added")
    model_server.take_requests()

    with team.pull_request() as dataset:
        team.desk.quiz(24, judged)
    team.gate(dataset).expect(0, "4 rows added")
    assert len(model_server.take_requests()) == 4  # the other verdicts come from the branch

    with team.pull_request() as rubric:
        team.desk.write("rubric.md", RUBRIC + "Be strict.\n")
    model_server.script = lambda request: json.dumps(
        {"reason": "", "verdict": "incorrect" if "strict" in str(request) else "correct"}
    )
    team.gate(rubric).expect(0, "judged redefined")
    (comment,) = github.comments_on(rubric)
    assert "| judged | 1.000 | 0.000 |" in comment and "20 scores flipped by the edit" in comment

    team.secrets, github.refuses = {}, ("POST", "PATCH")  # new answers, from a fork
    team.gate(both).expect(2, "::warning", "403")
    assert "ERROR" in team.last_job.read("../summary.md")


def test_merging_one_of_two_open_pull_requests_neither_blames_nor_excuses_the_other(team):
    team.desk.quiz(60).write(
        "shop.py",
        """
        from pathlib import Path

        def answer(question):
            return "wrong" if (Path(__file__).parent / "bugs" / question).exists() else "right"
        """,
    )
    team.desk.task(solver='python_system("shop:answer", sources=["bugs/*"])')
    for i in range(16):
        team.desk.write(f"bugs/q{i}", "old")
    team.start()
    with team.pull_request() as better:
        team.desk.git("rm", "-q", *(f"bugs/q{i}" for i in range(15)))
    with team.pull_request() as worse:
        for i in range(20, 35):
            team.desk.write(f"bugs/q{i}", "new")
    with team.pull_request() as harmless:
        team.desk.write("README.md", "A shop.")
    team.merge(better)
    team.gate(harmless).expect(0, "older than a change to the system")
    team.refresh().expect(0)

    # Together the two change nothing, which must not excuse the worse.
    assert "older than" not in team.gate(worse).expect(1, "-0.250").out
    # A branch that lacks the other's gain is not blamed for that.
    behind = team.clone()
    behind.git("checkout", "-q", harmless["head"]["sha"])
    team.run_action(behind, {}, pull=harmless).expect(0, "+0.000")


def test_an_override_merges_is_recorded_though_its_refresh_never_ran_and_blocks_nobody(
    team, github
):
    team.desk.quiz(40)
    team.start()
    reason = 'legal says "no" $(touch hacked) `touch hacked`'
    with team.pull_request(f"Shorter.\r\n\r\nEval-Override: {reason}\r\n") as pull:
        team.answer(40, wrong=range(15))
    team.gate(pull).expect(1, "counts only with the label")
    github.label(pull)
    team.gate(pull).expect(0, "REGRESSED", f"does not block: {reason}")
    assert not (team.last_job.root / "hacked").exists()
    team.merge(pull)

    with team.pull_request() as later:
        team.desk.write("README.md", "A shop.")
    team.merge(later)
    team.refresh().expect(0, "Overridden: key_facts", "the new anchor")
    entry = team.history()[-1]
    assert (entry["override"]["by"], entry["override"]["reason"]) == ("maintainer", reason)
    assert (
        entry["override"]["sources"] == ["#1"] and "key_facts" in entry["override"]["accepted"][0]
    )
    assert (entry["commit"], entry["metrics"]) == (later["merge_commit_sha"], {"key_facts": 0.625})

    with team.pull_request("Eval-Override: just in case") as following:
        team.answer(40, wrong=range(15), wording="quite right")
    github.label(following)
    team.gate(following).expect(0, "PASS")
    team.merge(following)
    team.refresh().expect(0)
    assert team.history()[-1]["override"]["reason"] == "just in case"  # though its refresh passed
    job = team.clone()
    job.evaltasks("health", "--base", "origin/main", "--json", "health.json")
    assert json.dumps(reason)[1:-1] in job.read("health.json")
    trend = job.evaltasks("history", "--base", "origin/main")
    trend.expect(0, "3 baselines", "key_facts 15 worse (r000, r001, ...)", f"maintainer: {reason}")


def test_merges_that_each_lose_one_and_a_half_points_are_stopped_by_the_fourth(team):
    team.desk.quiz(1000).write("evaltasks.yaml", "repeats: 1")  # the system never varies
    team.start()
    for merge in range(1, 11):
        with team.pull_request() as pull:
            team.answer(1000, wrong=range(15 * merge))
        if (done := team.gate(pull)).code:
            break
        team.merge(pull)
        team.refresh().expect(0)
    assert merge == 3
    done.expect(1, "anchor")


def test_a_release_is_held_against_the_last_one_and_takes_no_pull_requests_override(team, github):
    team.desk.quiz(40)
    rows = team.desk.read_jsonl("rows.jsonl")
    team.desk.write_jsonl("rows.jsonl", rows[:20] + [r | {"split": "holdout"} for r in rows[20:]])
    team.desk.write("holdout-uses.jsonl", "")  # tracked, so each release changes it
    team.start()
    team.release().expect(0, "No earlier release", "ACCEPTED qa.release")
    with team.pull_request("Eval-Override: it is about the other rows") as pull:
        team.answer(40, wrong=range(25, 40))
    github.label(pull)
    team.merge(pull)
    team.release().expect(1, "REGRESSED", "20 holdout rows", "run the workflow by hand")
    assert len(team.history("qa.release")) == 1
    job = team.clone()
    job.evaltasks("health", "--base", "origin/main").expect(0, "2 uses of today's rows")
