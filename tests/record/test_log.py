"""From an Inspect log to a record, with our pieces and Inspect's own in any mix."""

import json
from pathlib import Path

import pytest
from inspect_ai import Epochs
from inspect_ai.log import read_eval_log, write_eval_log

from evaltasks.common.errors import UserError
from evaltasks.record.log import read_run, run_of
from tests.calls.in_process import attempts, evaluate, judge, scores
from tests.support.model_server import GRADER, judge_by_keyword
from tests.support.project import TASK

FORMAT_1 = Path(__file__).parents[1] / "formats" / "log.v1.json"
SHOP = "openai-api/loop/shop"
JUDGED = 'rubric_judge("rubric.md")'
IMPORTS = """
from inspect_ai.dataset import Sample
from inspect_ai.scorer import includes, model_graded_qa
from inspect_ai.solver import generate, prompt_template, system_message
"""
SAMPLES = (
    '[Sample("q0", target="right", metadata={"expected": {"facts": "right"}}),'
    ' Sample("q1", target="right")]'
)


def mixed(project, scorers, solver='python_system("shop:answer")', dataset=None):
    text = TASK.format(name="qa", solver=solver, scorers=scorers)
    text = text.replace('golden("rows.jsonl", tier=tier)', dataset) if dataset else text
    project.write("tasks/qa.py", IMPORTS + text)
    return project


def test_the_header_and_the_samples_give_the_same_record(project, model_server):
    project.quiz(4, f"key_facts(), ndcg(3), {JUDGED}")
    project.answer(["right " * 2000, {"answer": "wrong", "context": ["c"], "cost": 1}, None, "?"])
    model_server.script = lambda asked: "" if "?" in str(asked) else judge_by_keyword(asked)
    quick = judge(project)
    header = read_eval_log(quick.logs[0], header_only=True)
    assert run_of(header, "a log that is gone").rows == quick.rows
    header.reductions = None
    assert run_of(header, quick.logs[0]) == quick
    assert scores(quick, "judged") == [1, 0, 0, None]
    assert scores(quick, "ndcg@3") == ["n/a"] * 4


def test_epochs_are_kept_apart_whatever_the_reducer(project):
    project.quiz(1).write("shop.py", "said = ['right', 'no']\nanswer = lambda q: said.pop()")
    run = evaluate(project, epochs=Epochs(2, "max"))
    assert (sorted(run.rows["r000"].values("key_facts")), run.mean("key_facts")) == ([0, 1], 0.5)


def test_our_system_and_scorers_on_inspects_dataset(project, model_server):
    run = judge(mixed(project.quiz(2), f"key_facts(), {JUDGED}", dataset=SAMPLES))
    assert (scores(run, "key_facts"), scores(run, "judged")) == ([1, "n/a"], [1, 1])
    assert "<reference-" in model_server.requests[0]["messages"][-1]["content"]


@pytest.mark.parametrize("scorers", ["includes(), key_facts()", "key_facts(), includes()"])
def test_inspects_scorer_on_our_dataset_and_system(project, scorers):
    mixed(project.quiz(3), scorers).answer(["It is so.", "right", None])
    run = evaluate(project)
    assert (scores(run, "includes"), scores(run, "key_facts")) == ([1, 0, 0], [0, 1, 0])
    assert "the shop is closed" in attempts(run)[2].failure


def test_inspects_solvers_may_go_before_a_system(project):
    solver = '[prompt_template("Q: {prompt}"), python_system("shop:answer")]'
    mixed(project.quiz(1), "key_facts()", solver).write("shop.py", "answer = lambda text: text")
    assert attempts(evaluate(project))[0].answer == "Q: q0"


@pytest.mark.parametrize("epochs", [1, 2])
def test_our_scorers_on_inspects_solver_count_each_call_once(project, model_server, epochs):
    mixed(project.quiz(2), f"key_facts(), {JUDGED}", "generate()")
    model_server.script = lambda asked: (
        judge_by_keyword(asked) if asked["model"] == "judge" else "right?</think>No."
    )
    run = judge(project, model=SHOP, epochs=epochs)
    assert (run.mean("key_facts"), run.mean("judged"), run.system.model) == (0, 0, SHOP)
    assert (run.system_usage.calls, run.judge_usage["judged"].calls) == (2 * epochs, 2)
    assert run.usage.tokens == 120 * len(model_server.requests)
    assert all(one.seconds for one in attempts(run))


def test_inspects_judge_is_known_as_one_and_its_silence_is_unscored(project, model_server):
    mixed(project.quiz(2), "model_graded_qa()")
    model_server.script = lambda asked: "GRADE: C" if "q0" in str(asked) else "Hm."
    run = judge(project)
    assert run.metrics["model_graded_qa"].judge == "openai-api/loop/judge"
    assert scores(run, "model_graded_qa") == [1, None]
    assert run.usage.tokens == 240


def test_two_scorers_of_one_name_stay_two_metrics(project):
    run = evaluate(project.quiz(1, "max_length(3), max_length(30)"))
    assert sorted(attempts(run)[0].scores.values()) == [0, 1]


def test_a_limit_leaves_rows_missing(project):
    assert evaluate(project.quiz(4), limit=3).faults == ["1 of 4 rows are missing from the log"]


def test_no_log_a_mistyped_task_and_a_log_with_status_error_exit_2(project, model_server):
    project.evaltasks("gate").expect(2, "no log")
    evaluate(mixed(project.quiz(2), "key_facts()", "generate()"))
    project.evaltasks("gate", "--task", "qq").expect(2, "qq", "no log of")
    project.evaltasks("gate").expect(2, "status error")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("rows.jsonl", '{"input": "q0"}\n{"id": 2}', "rows.jsonl, line 2: input: missing"),
        ("evaltasks.yaml", "budget: {dollars: 1}", "evaltasks.yaml, line 1: budget.dollars"),
        ("rubric.md", "---\nname: a\n---\nx", "rubric.md, line 1: version: missing"),
    ],
)
def test_a_bad_file_under_plain_inspect_eval_gets_one_message(project, name, text, message):
    project.quiz(1, JUDGED).write(name, text)
    assert len(project.inspect_eval().expect(2, message).out.strip().splitlines()) == 1


@pytest.mark.parametrize("action", ["append", "overwrite"])
def test_inspect_score_turns_a_judge_on_without_the_system(project, model_server, action):
    project.quiz(3, JUDGED).answer(["right", "wrong", None])
    (log,) = evaluate(project).logs
    (project.root / "shop.py").unlink()
    scorer = ("--scorer", "evaltasks/rubric_judge", "-S", "path=rubric.md")
    project.call(
        "inspect", "score", log, *scorer, *GRADER, "--action", action, "--overwrite"
    ).expect(0)
    run = read_run(log)
    assert (run.measured, scores(run, "judged"), run.faults) == (["judged"], [1, 0, 0], [])
    assert run.usage.calls == len(model_server.requests) == 2


def test_format_1_opens_whole():
    run = read_run(str(FORMAT_1))
    assert (scores(run, "key_facts"), scores(run, "judged")) == ([1, 0], [1, 0])
    assert attempts(run)[0].verdicts["judged"].value == "correct"
    assert attempts(run)[1].failure == "RuntimeError: the shop is closed"
    assert (run.system.name, run.dataset.path, run.usage.calls) == ("shop:answer", "rows.jsonl", 1)


@pytest.mark.parametrize(
    ("change", "message"), [({"format": 2}, "upgrade evaltasks"), ({"info": 7}, "is damaged")]
)
def test_newer_or_damaged_metadata_is_refused(tmp_path, change, message):
    log = read_eval_log(FORMAT_1)
    log.reductions = None
    metadata = log.samples[0].scores["key_facts"].metadata
    metadata["evaltasks"] = json.dumps(json.loads(metadata["evaltasks"]) | change)
    write_eval_log(log, tmp_path / "log.eval")
    with pytest.raises(UserError, match=f"log.eval: .*{message}"):
        read_run(str(tmp_path / "log.eval"))


@pytest.mark.parametrize(("name", "text"), [("a.eval", "PK"), ("a.json", json.dumps({"a": 1}))])
def test_a_file_that_is_no_log_is_refused(project, name, text):
    with pytest.raises(UserError, match="not a readable Inspect log"):
        read_run(str(project.write(name, text)))
