"""Replay under `evaltasks run`, with a model that never words an answer the same way twice."""

import itertools
import json

import pytest
from inspect_ai.log import read_eval_log

from evaltasks.record.log import read_run
from evaltasks.record.log_file import samples_in
from tests.support.model_server import GRADER, Refuse, judge_by_keyword

SHOP = ("--model", "openai-api/loop/shop")
ROWS = 20
RETRIEVER = "def find(q): return ['worse' if q in {broken} else 'new' if q in {new} else 'old']"


class Hosted:
    """Right, unless the request says `worse` or the model has got worse."""

    def __init__(self, server):
        self.server, self.got_worse, self._serial = server, False, itertools.count()
        server.script = self

    def __call__(self, asked):
        if asked["model"] == "judge":
            return judge_by_keyword(asked)
        worse = self.got_worse or "worse" in json.dumps(asked) or asked.get("temperature") == 2
        return f"{'wrong' if worse else 'right'}, wording {next(self._serial)}"

    def calls(self):
        """To the model and to the judge, since the last look."""
        models = [asked["model"] for asked in self.server.take_requests()]
        return len(models) - models.count("judge"), models.count("judge")


@pytest.fixture
def hosted(project, model_server):
    project.quiz(ROWS).write("prompt.md", "{context}\n{input}")
    retrieve(project)
    project.task(
        'key_facts(), rubric_judge("rubric.md")', 'prompt_system("prompt.md", "shop:find")'
    )
    project.write("evaltasks.yaml", "repeats: 1\nprices: {shop: {input: 1, output: 1}}")
    model = Hosted(model_server)
    project.take_baseline(*SHOP, *GRADER)
    assert model.calls() == (ROWS, ROWS)
    return model


def retrieve(project, broken=(), new=()):
    project.write("shop.py", RETRIEVER.format(broken=list(broken), new=list(new)))


def run(project, *more):
    return project.evaltasks("run", *SHOP, *GRADER, "--json", "out.json", *more)


@pytest.mark.slow
def test_with_no_request_changed_there_is_no_call_no_key_and_no_difference(project, hosted):
    before = project.read_jsonl("baselines/qa.jsonl")
    project.env["LOOP_API_KEY"] = ""
    project.write("shop.py", project.read("shop.py") + "  # a comment")
    run(project).expect(0)
    assert hosted.calls() == (0, 0)
    metrics = project.read_json("out.json")["tasks"][0]["metrics"]
    assert {(one["worse"], one["better"]) for one in metrics} == {(0, 0)}

    log = str(project.logs()[-1])
    assert len(read_eval_log(log).samples) == 1
    assert [sample.id for sample in samples_in(log)] == [row["id"] for row in before[1:]]
    replayed = read_run(log)
    assert (replayed.usage.calls, replayed.usage.usd, replayed.usage.replayed) == (0, 0, ROWS)
    for was in before[1:]:
        (now,) = replayed.rows[was["id"]].attempts
        assert (now.answer, now.tokens, now.usd) == (was["answer"], 120, pytest.approx(120e-6))
        assert now.seconds >= was["calls"][0]["seconds"] > 0

    retrieve(project, new=["q3"])
    run(project).expect(2, "LOOP_API_KEY")


@pytest.mark.slow
def test_only_changed_requests_are_paid_for_and_only_their_lines_change(project, hosted):
    before = project.read("baselines/qa.jsonl").split("\n")
    retrieve(project, new=["q3", "q4"])
    run(project).expect(0)
    assert hosted.calls() == (2, 2)
    samples = read_eval_log(str(project.logs()[-1])).samples
    assert [one.id for one in samples if any(e.event == "model" for e in one.events)] == [
        "r003",
        "r004",
    ]
    project.evaltasks("baseline").expect(0)
    after = project.read("baselines/qa.jsonl").split("\n")
    assert [json.loads(line)["id"] for line in after[1:] if line not in before] == ["r003", "r004"]


@pytest.mark.slow
def test_replay_hides_no_worse_prompt_model_temperature_text_or_check(project, hosted):
    for front, body in [("", "Be worse. "), ("---\ntemperature: 2\n---\n", "")]:
        project.write("prompt.md", front + body + "{context}\n{input}")
        run(project).expect(1, "REGRESSED")
    project.write("prompt.md", "{context}\n{input}")
    run(project, "--model", "openai-api/loop/worse").expect(1, "REGRESSED")
    retrieve(project, broken=[f"q{i}" for i in range(10)])
    run(project).expect(1, "REGRESSED")


@pytest.mark.slow
def test_fresh_asks_everything_and_says_when_the_model_changed(project, hosted):
    hosted.got_worse = True
    run(project).expect(0)
    run(project, "--fresh").expect(1, "the model changed, and not the code")


@pytest.mark.slow
def test_a_refresh_asks_anew_for_the_changed_rows_and_the_oldest_tenth(project, hosted):
    run(project, "--for-baseline").expect(0)
    assert hosted.calls() == (2, 2)


@pytest.mark.slow
def test_a_log_that_inspect_scored_anew_lacks_its_carried_rows(project, hosted):
    run(project).expect(0)
    log = project.logs()[-1]
    project.call("inspect", "score", log, "--action", "overwrite", "--overwrite").expect(0)
    project.evaltasks("gate").expect(2, f"{ROWS - 1} of {ROWS} rows are missing")


def test_personal_data_secrets_and_errors_are_not_kept(project, model_server):
    said = {"q0": "right, 4111 1111 1111 1111", "q1": f"right {model_server.key}", "q2": "right"}
    model_server.script = lambda asked: said.get(asked["messages"][0]["content"], Refuse(400))
    project.quiz(4).write("prompt.md", "{input}")
    project.task(solver='prompt_system("prompt.md")')
    project.write("evaltasks.yaml", "max_unscored: 0.5")
    project.take_baseline(*SHOP)
    rows = project.read_jsonl("baselines/qa.jsonl")[1:]
    kept = [[call.get("reply") for call in row.get("calls", [])] for row in rows]
    assert kept == [[None], [None], ["right"], []]
    assert "q2" not in project.read("baselines/qa.jsonl")


@pytest.mark.slow
def test_a_repeat_pays_only_for_the_changed_rows_too(project, hosted):
    project.write("evaltasks.yaml", "repeats: 3")
    retrieve(project, broken=["q1", "q2"])
    run(project)
    asked = [one for one in hosted.server.requests if one["model"] != "judge"]
    assert len(asked) > 2
    assert all("worse" in json.dumps(one) for one in asked)


@pytest.mark.slow
def test_a_refresh_asks_every_row_once_those_that_it_asked_anew_collapse(project, model_server):
    project.quiz(30).write("prompt.md", "Answer: {input}")
    project.task(solver='prompt_system("prompt.md")')
    project.write("evaltasks.yaml", "{repeats: 1, tasks: {qa: {model: openai-api/loop/shop}}}")
    model_server.script = lambda _: "right"
    project.evaltasks("run").expect(2)
    project.evaltasks("baseline").expect(0)
    model_server.script = lambda _: "wrong"
    done = project.evaltasks("run", "--for-baseline")
    done.expect(1, "-1.000", "every row was asked anew", "the model changed, and not the code")
    project.evaltasks("baseline").expect(1)
