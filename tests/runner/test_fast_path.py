"""Rows that replay unchanged are no Inspect samples, and count everywhere all the same."""

import pytest
from inspect_ai.log import read_eval_log

from evaltasks.record.log import read_run
from tests.support.model_server import GRADER, judge_by_keyword

SHOP = ("--model", "openai-api/loop/shop")
ROWS = 12
TASK = """
import os
from inspect_ai import Task, task
from inspect_ai.model import get_model
from inspect_ai.scorer import scorer
from evaltasks import *

async def check(case):
    if os.environ.get("ASKS"):
        await get_model("openai-api/loop/shop").generate("q0")
    if case.question == os.environ.get("RAISES"):
        raise ValueError("no")
    return Outcome(float(case.question != os.environ.get("FAILS")), "checked")

@scorer(metrics=NAMED_MEAN)
def own():
    return check_scorer("mine", check, named=True)

@task
def qa():
    scorers = [key_facts(), own(), rubric_judge("rubric.md")]
    limit = 600 if os.environ.get("SAMPLES") else None  # which only a sample can honour
    system = prompt_system("p.md")
    return Task(golden("rows.jsonl"), solver=system, scorer=scorers, time_limit=limit)
"""


def reply(asked):
    if asked["model"] == "judge":
        return judge_by_keyword(asked)
    return "wrong" if asked["messages"][-1]["content"] in ("q1", "q2", "q3") else "right"


@pytest.fixture
def replayed(project, model_server):
    model_server.script = reply
    project.quiz(ROWS).write("p.md", "{input}")
    project.write("tasks/qa.py", TASK)
    project.write("evaltasks.yaml", "repeats: 1\nmax_unscored: 0.5")
    project.take_baseline(*SHOP, *GRADER)
    model_server.take_requests()

    def run(**environment):
        before = set(project.logs())
        project.env.update(environment)
        done = project.evaltasks("run", *SHOP, *GRADER)
        return done, str(next(log for log in project.logs() if log not in before))

    return run


def figures(log):
    return {
        (score.name, name): (pytest.approx(metric.value), score.scored_samples)
        for score in log.results.scores
        for name, metric in score.metrics.items()
    }


def rows(location):
    return {
        row.id: (row.hash, one.answer, one.scores, one.why, one.verdicts, one.calls, one.tokens)
        for row in read_run(location).rows.values()
        for one in row.attempts
    }


@pytest.mark.slow
def test_carried_rows_give_the_record_and_the_figures_that_samples_give(replayed):
    done, carried = replayed(FAILS="q5", RAISES="q6")
    _, sampled = replayed(SAMPLES="1")
    quick, slow = read_eval_log(carried), read_eval_log(sampled)
    assert (len(quick.samples), len(slow.samples)) == (1, ROWS)
    assert rows(carried) == rows(sampled)
    assert [rows(carried)[row][2]["mine"] for row in ("r004", "r005", "r006")] == [1, 0, None]
    assert figures(quick) == figures(slow)
    assert figures(quick)["key_facts", "mean"] == (0.75, ROWS)
    assert "key_facts, since here" not in done.out


@pytest.mark.slow
def test_a_check_that_calls_a_model_is_held_to_the_budget(project, replayed, model_server):
    project.write("evaltasks.yaml", "repeats: 1\nconcurrency: 1\nbudget: {tokens: 400}")
    done, _ = replayed(ASKS="1")
    done.expect(2, "budget")
    assert len(model_server.take_requests()) < ROWS / 2
