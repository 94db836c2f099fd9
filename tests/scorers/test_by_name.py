"""`inspect score` on a saved log, with the scorers that the log names."""

import shutil

import pytest

from evaltasks.record.log import read_run
from tests.calls.in_process import evaluate, judge, scores
from tests.support.project import REPOSITORY


def rescore(project, log, *arguments):
    project.call(
        "inspect", "score", log, "--action", "overwrite", "--overwrite", *arguments
    ).expect(0)
    return read_run(str(log))


@pytest.mark.slow
def test_a_new_grader_regrades_and_the_gate_reads_the_result(project, model_server):
    project.quiz(10, 'key_facts(), ndcg(3), rubric_judge("rubric.md")')
    judge(project, "openai-api/loop/second")
    project.evaltasks("baseline").expect(0)
    project.answer(["right"] * 5 + ["wrong"] * 5)
    (log,) = judge(project).logs

    run = rescore(project, log, "--model-role", "grader=openai-api/loop/second")
    assert run.metrics["judged"].judge == "openai-api/loop/second"
    assert scores(run, "judged") == scores(run, "key_facts") == [1] * 5 + [0] * 5
    project.evaltasks("gate", log).expect(1, "REGRESSED")


def test_the_projects_own_scorer_is_found(project):
    for folder in ("tasks", "scorers", "examples", "datasets"):
        shutil.copytree(REPOSITORY / folder, project.root / folder)
    project.inspect_eval(task="tasks/policy_qa_tr.py").expect(0)
    (log,) = project.logs()
    assert read_run(str(log)).mean("max_sentences") > 0
    project.write(
        "scorers/sentences.py", project.read("scorers/sentences.py").replace("<= n", "<= 0")
    )
    assert rescore(project, log).mean("max_sentences") == 0


def test_a_task_files_scorer_is_not_hidden_by_ours_of_the_same_name(project):
    own = """
from inspect_ai.scorer import Score, scorer

@scorer(metrics=MEAN)
def relevance():
    async def score(state, target):
        return Score(value=0.25)
    return score
"""
    project.quiz(1, "relevance()").write("tasks/qa.py", project.read("tasks/qa.py") + own)
    assert rescore(project, evaluate(project).logs[0]).mean("relevance") == 0.25
