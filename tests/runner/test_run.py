"""`evaltasks run`, as a user calls it."""

import json
import threading

import pytest

from tests.support.model_server import GRADER, judge_by_keyword

JUDGED = 'key_facts(), rubric_judge("rubric.md")'
PROMPTED = 'prompt_system("prompt.md")'
MODEL = ("--model", "openai-api/loop/system")


def first_task(project):
    return project.read_json("out.json")["tasks"][0]


def prompted(project, rows):
    project.quiz(rows).task(solver=PROMPTED)
    project.write("prompt.md", "{input}")


def test_the_first_run_asks_for_a_baseline_and_the_next_passes(project):
    project.quiz(5).evaltasks("run").expect(2, "no baseline")
    project.evaltasks("baseline").expect(0, "ACCEPTED qa")
    project.evaltasks("run", "tasks/qa.py", "--tier", "smoke").expect(0, "PASS", "5 smoke rows")


def test_mistakes_get_one_message(project):
    project.quiz(2)
    project.write("out.json", '{"verdict": "pass"}')
    project.evaltasks("run", "qaa", "--json", "out.json").expect(2, "did you mean qa")
    assert project.read_json("out.json")["verdict"] == "error"
    project.evaltasks("run", "-T", "teir=smoke").expect(2, "tasks/qa.py", "teir")
    project.evaltasks("run", "--shard", "3/2").expect(2, "I from 1 to N")
    project.evaltasks("run", "--model", "openai/gpt-4o").expect(2, "No OPENAI_API_KEY")
    project.task("key_fact()")
    project.evaltasks("run").expect(2, "tasks/qa.py, line 9", "key_fact")


@pytest.mark.slow
def test_an_entry_has_its_own_baseline_and_arguments(project, model_server):
    project.quiz(3, JUDGED)
    policy = {"qa": None, "dear": {"file": "tasks/qa.py", "grader": "openai-api/loop/dear"}}
    project.write("evaltasks.yaml", json.dumps({"tasks": policy}))
    project.evaltasks("run").expect(2)
    project.evaltasks("baseline").expect(0, "baselines/dear.jsonl", "baselines/qa.jsonl")
    assert [request["model"] for request in model_server.take_requests()] == ["dear"] * 3

    del project.env["LOOP_API_KEY"]
    project.evaltasks("run", "--rules-only").expect(0, "judged was not run")


@pytest.mark.slow
def test_noise_is_repeated_away_and_gate_pools_the_same_logs(project, model_server):
    prompted(project, 50)
    model_server.script = lambda _: "right"
    project.take_baseline(*MODEL)
    unlucky = {"q0", "q1"}

    def once_wrong(request):
        question = request["messages"][-1]["content"]
        wrong = question in unlucky
        unlucky.discard(question)
        return "wrong" if wrong else "right"

    model_server.script = once_wrong
    project.write("evaltasks.yaml", "tolerance: 0.015")
    project.evaltasks("run", *MODEL, "--fresh", "--json", "out.json").expect(0, "PASS", "3 epochs")
    ran = first_task(project)["metrics"]
    project.evaltasks("gate", "--json", "out.json").expect(0, "3 epochs")
    assert first_task(project)["metrics"] == ran


@pytest.mark.parametrize(("wrong", "code", "logs"), [(2, 0, 3), (20, 1, 2)])
@pytest.mark.slow
def test_repeats_end_when_they_cannot_help(project, wrong, code, logs):
    project.quiz(50).take_baseline()
    project.answer(["wrong"] * wrong + ["right"] * (50 - wrong))
    project.evaltasks("run").expect(code)
    assert len(project.logs()) == logs


@pytest.mark.slow
def test_an_inconclusive_smoke_run_escalates(project):
    project.quiz(260).take_baseline()
    project.write("evaltasks.yaml", "{repeats: 1, tolerance: 0.001, alpha: 0.0001}")
    project.answer(["wrong"] * 6 + ["right"] * 254)
    project.evaltasks("run", "--tier", "smoke", "--escalate").expect(
        0, "260 rows", "the full tier ran"
    )


@pytest.mark.slow
def test_a_killed_run_goes_on_and_a_finished_one_leaves_nothing_to_reuse(project, model_server):
    prompted(project, 20)
    halfway, killed = threading.Event(), threading.Event()

    def hang_on_the_eleventh(_):
        if len(model_server.requests) > 10:
            halfway.set()
            killed.wait(60)
        return "right"

    model_server.script = hang_on_the_eleventh
    with project.start("evaltasks", "run", *MODEL, "--concurrency", "1") as process:
        assert halfway.wait(120)
        process.kill()
    killed.set()
    project.evaltasks("gate").expect(2)

    model_server.take_requests()
    project.evaltasks("run", *MODEL).expect(2, "10 calls made, 10 saved", "--fresh")
    project.evaltasks("baseline").expect(0)
    project.evaltasks("run", *MODEL, "--fresh").expect(0, "20 calls made, 0 saved")
    assert len(model_server.take_requests()) == 30


@pytest.mark.slow
def test_an_edited_rubric_shows_what_it_does_to_the_same_answers(project, model_server):
    project.quiz(12, JUDGED).take_baseline(*GRADER)
    project.write("rubric.md", "---\nname: judged\nversion: 2\n---\nBe harsh.")
    model_server.script = lambda _: '{"reason": "harsh", "verdict": "incorrect"}'
    model_server.take_requests()

    project.evaltasks("run", *GRADER, "--json", "out.json").expect(0, "from 1.000 to 0.000")
    judged = first_task(project)["edit"]["scores"][1]
    assert (judged["before"], judged["after"]) == (1, 0)
    assert len(model_server.take_requests()) == 12

    project.answer(["wrong"] * 12)
    project.evaltasks("run", *GRADER).expect(2, "could hide a worse system", "--base")


@pytest.mark.slow
def test_regrade_calls_the_judge_and_not_the_system(project, model_server):
    prompted(project, 4)
    project.task(JUDGED, PROMPTED)
    model_server.script = lambda r: "right" if r["model"] == "system" else judge_by_keyword(r)
    project.take_baseline(*MODEL)
    model_server.take_requests()
    project.evaltasks("run", "--regrade", *GRADER).expect(0, "judged", "new")
    assert [request["model"] for request in model_server.take_requests()] == ["judge"] * 4
    project.write("prompt.md", "Now: {input}")
    project.evaltasks("run", "--regrade", *GRADER).expect(2, "the system changed")


def test_an_estimate_spends_nothing(project, model_server):
    project.quiz(10, JUDGED).take_baseline(*GRADER)
    model_server.take_requests()
    project.write("evaltasks.yaml", "{prices: {judge: {input: 1000, output: 1000}}}")
    done = project.evaltasks("run", "--estimate", *GRADER, "--json", "out.json")
    done.expect(0, "0 to 10", "may reach the budget of 5 usd")
    most = first_task(project)["items"][1]["most"]
    assert most["usd"] == pytest.approx(most["tokens"] / 1000)
    assert (model_server.requests, len(project.logs())) == ([], 1)


@pytest.mark.slow
def test_latency_is_stored_and_gated_where_the_policy_asks(project):
    project.quiz(12).write("evaltasks.yaml", "tasks: {qa: {metrics: {latency_p50: {}}}}")
    project.take_baseline()
    project.write("shop.py", "import time\ndef answer(q):\n    time.sleep(1)\n    return 'right'")
    project.evaltasks("run").expect(1, "latency_p50: it got worse")


@pytest.mark.slow
def test_a_run_for_a_baseline_takes_every_epoch_while_answers_vary(project, model_server):
    prompted(project, 3)
    model_server.script = lambda _: f"right {len(model_server.requests)}"
    project.evaltasks("run", "--for-baseline", *MODEL).expect(2, "3 epochs", "no baseline")
    project.evaltasks("baseline").expect(0)
    model_server.script = lambda _: "right"
    project.evaltasks("run", "--for-baseline", "--fresh", *MODEL).expect(0, "2 epochs")


@pytest.mark.parametrize("file", ["shop.py", "tasks/qa.py"])
def test_project_code_that_exits_with_0_is_no_pass(project, file):
    project.quiz(1).write(file, project.read(file) + "\nraise SystemExit(0)\n")
    project.evaltasks("run").expect(2, "SystemExit")


def test_a_log_older_than_its_rubric_is_refused(project, model_server):
    project.quiz(3, JUDGED).take_baseline(*GRADER)
    project.write("rubric.md", "---\nname: judged\nversion: 2\n---\nBe harsh.")
    project.evaltasks("gate").expect(2, "older than the rubric of judged")


def test_the_systems_own_objects_are_finalized_at_exit(project):
    project.quiz(3)
    project.write(
        "shop.py",
        """
        import os

        class Client:
            def __init__(self):
                self.itself, self.asked = self, []
                self.file = os.open(__file__ + ".asked", os.O_WRONLY | os.O_CREAT)

            def __del__(self, write=os.write):
                write(self.file, " ".join(self.asked).encode())

        CLIENT = Client()

        def answer(question):
            CLIENT.asked.append(question)
            return "right"
        """,
    )
    project.evaltasks("run").expect(2, "no baseline")
    assert sorted(project.read("shop.py.asked").split()) == ["q0", "q1", "q2"]
