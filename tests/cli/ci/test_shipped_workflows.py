"""The shipped workflows, job by job, on real repositories."""

import shutil

import pytest

from evaltasks.tools.init.workflow import WORKFLOW
from tests.cli.ci.workflow import Actions
from tests.support.model_server import JUDGE
from tests.support.project import REPOSITORY

EXAMPLES = REPOSITORY / "examples/workflows"
CARD = "4111 1111 1111 1111"


def merge_the_gate(team, actions):
    team.desk.commit("Add the gate")
    team.desk.git("push", "-q", "origin", "main")
    actions.push("gate").done.expect(0)  # before the refresh, which starts beside it, has ended
    actions.push("refresh").done.expect(0, "ACCEPTED")


@pytest.mark.slow
def test_the_starter_is_green_from_the_first_merge_with_a_src_layout(team):
    desk = team.desk
    (desk.root / "evaltasks.yaml").unlink()
    desk.evaltasks("init").expect(0)
    desk.write("pyproject.toml", '[project]\nname = "shop"\nversion = "1"\n')
    desk.write("src/shop/bot.py", desk.read("starter_bot.py"))
    desk.write("tasks/starter.py", desk.read("tasks/starter.py").replace("starter_bot", "shop.bot"))
    actions = Actions(team, desk.root / WORKFLOW)
    merge_the_gate(team, actions)
    with team.pull_request() as pull:
        desk.write("README.md", "A shop.")
    smoke = actions.push("gate", "change-1")
    assert smoke.name == "smoke" and smoke.done.expect(0, "PASS")
    assert actions.push("refresh", "change-1").name is None
    gate = actions.pull_request(pull)
    assert gate.name == "gate" and gate.done.expect(0, "PASS")


def test_a_blocked_leak_is_uploaded_only_masked(team):
    team.desk.quiz(5, "pii_leak()")
    actions = Actions(team, EXAMPLES / "evals.yml")
    merge_the_gate(team, actions)
    with team.pull_request() as pull:
        team.desk.answer([f"Your card is {CARD}."] * 5)
    job = actions.pull_request(pull)
    job.done.expect(1, "REGRESSED")
    (page,) = actions.artifacts.iterdir()
    assert "Your card is" in page.read_text()
    published = [page.read_text(), job.done.out, job.checkout.read("../summary.md")]
    assert not any(CARD[:14] in text for text in published + team.github.comments_on(pull))


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
def test_the_logs_of_shards_travel_encrypted(team):
    team.desk.quiz(6, "pii_leak()")
    team.start()
    actions = Actions(team, EXAMPLES / "shards.yml")
    with team.pull_request() as pull:
        team.desk.answer([f"Your card is {CARD}."] * 6)

    def shard(number):
        matrix = {"matrix": {"shard": number}, "strategy": {"job-total": 2}}
        return actions.pull_request(pull, "shard", **matrix).done

    shard(1).expect(1, "EVAL_LOG_KEY: set this secret")
    assert not list(actions.artifacts.iterdir())
    actions.secrets["EVAL_LOG_KEY"] = "a long random text"
    shard(1).expect(0), shard(2).expect(0)
    assert [file.read_bytes()[:8] for file in actions.artifacts.iterdir()] == [b"Salted__"] * 2
    actions.pull_request(pull).done.expect(1, "REGRESSED")


@pytest.mark.slow
def test_a_merge_queue_is_gated_with_the_overrides_of_what_it_holds(team, github):
    team.desk.quiz(20)
    team.start()
    actions = Actions(team, EXAMPLES / "evals.yml")
    with team.pull_request("Eval-Override: on purpose") as worse:
        team.answer(20, wrong=range(10))
    with team.pull_request() as harmless:
        team.desk.write("README.md", "A shop.")
    job = actions.merge_queue(worse)
    assert job.name == "gate" and job.done.expect(1, "REGRESSED", "add the label eval-override")
    github.label(worse)
    actions.merge_queue(worse, harmless).done.expect(0, "on purpose")
    assert "on purpose" not in actions.merge_queue(harmless).done.expect(0, "PASS").out


@pytest.mark.slow
def test_dependabot_passes_without_secrets_when_every_verdict_is_known(
    team, github, model_server, project
):
    team.desk.quiz(5, 'rubric_judge("rubric.md")')
    team.desk.write("evaltasks.yaml", f"tasks: {{qa: {{grader: {JUDGE}}}}}")
    actions = Actions(team, EXAMPLES / "evals.yml")
    actions.workflow["env"]["LOOP_API_KEY"] = "${{ secrets.LOOP_API_KEY }}"
    actions.env["LOOP_BASE_URL"] = project.env["LOOP_BASE_URL"]
    actions.secrets["LOOP_API_KEY"] = project.env["LOOP_API_KEY"]
    merge_the_gate(team, actions)
    model_server.take_requests()
    with team.pull_request() as pull:
        team.desk.write("requirements.txt", "idna==3.10\n")
    actions.secrets, github.refuses = {}, ("POST", "PATCH")
    actions.pull_request(pull).done.expect(0, "PASS", "judged")
    assert model_server.take_requests() == []


@pytest.mark.slow
def test_the_nightly_run_finds_a_model_that_got_worse_behind_replay(team, model_server, project):
    team.desk.quiz(20).task(solver='prompt_system("prompt.md")')
    team.desk.write("prompt.md", "---\nmodel: openai-api/loop/shop\n---\nAnswer: {input}\n")
    team.secrets = {name: project.env[name] for name in ("LOOP_BASE_URL", "LOOP_API_KEY")}
    model_server.script = lambda request: "right"
    team.start()
    model_server.script = lambda request: "wrong"
    with team.pull_request() as pull:
        team.desk.write("README.md", "A shop.")
    team.gate(pull).expect(0, "PASS", "20 replayed")
    actions = Actions(team, EXAMPLES / "nightly.yml")
    actions.env = team.secrets
    night = actions.job("nightly", team.clone(), {"event_name": "schedule", "ref_name": "main"})
    night.done.expect(1, "the model changed, and not the code", "REFUSED")
