import pytest

from tests.support.model_server import GRADER


@pytest.mark.slow
def test_shards_join_to_the_verdict_of_one_run(project):
    project.quiz(31).take_baseline()
    project.answer(["wrong"] * 2 + ["right"] * 29)
    project.inspect_eval()
    project.evaltasks("gate", "--json", "whole.json").expect(0, "INCONCLUSIVE")

    project.evaltasks("run", "--shard", "1/2").expect(0, "16 rows", "no verdict yet")
    project.evaltasks("gate").expect(2, "2/2 is missing")
    project.evaltasks("run", "--shard", "2/2").expect(0, "15 rows")
    project.evaltasks("gate", "--json", "joined.json").expect(0)
    whole, joined = (project.read_json(f)["tasks"][0] for f in ("whole.json", "joined.json"))
    assert (joined["metrics"], joined["worse_rows"]) == (whole["metrics"], whole["worse_rows"])

    first, second = project.logs()[-2:]
    project.evaltasks("run", "--join").expect(0, "2 epochs")
    project.evaltasks("run", "--shard", "2/2").expect(0)
    project.evaltasks("gate", first, second, project.logs()[-1]).expect(2, "2/2 is there twice")
    project.answer(["right"] * 31)
    project.evaltasks("run", "--shard", "2/2").expect(0)
    project.evaltasks("gate", first, project.logs()[-1]).expect(2, "its system differs")


def test_a_shard_gets_its_part_of_the_budget(project, model_server):
    project.quiz(40, 'rubric_judge("rubric.md")').write("evaltasks.yaml", "budget: {calls: 25}")
    project.evaltasks("run", "--shard", "1/2", *GRADER).expect(2, "budget of 12 calls")
    assert len(model_server.requests) == 12
