from dataclasses import replace

import pytest

from evaltasks.baselines.calibration import read_calibrations, store_calibrations
from evaltasks.common.errors import UserError
from evaltasks.common.policy import Policy
from evaltasks.gate.agreement import agreement_errors, agreement_notes
from evaltasks.gate.calibration import Calibration, Tally
from evaltasks.gate.rules_only import without_judges
from evaltasks.record.metric import MetricInfo
from tests.support.model_server import GRADER
from tests.support.project import REPOSITORY, RUBRIC
from tests.support.runs import make_run

FIXTURE = REPOSITORY / "tests/formats/calibration.v1.json"
STORED = Calibration(
    "qa",
    "judged",
    "defined",
    "2027-01-04T10:00:00+00:00",
    Tally(100, 85),
    0.7,
    "ollama/qwen3:4b",
    {"returns": Tally(30, 15)},
)
RUN = make_run(judged=[1], key_facts=[1])
RUN.metrics["judged"] = MetricInfo("defined", judged=True)


def for_metric(name, least, **policy):
    return {**policy, "tasks": {"qa": {"metrics": {name: {"min_agreement": least}}}}}


def test_format_1_opens_whole():
    assert read_calibrations(FIXTURE) == [STORED]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [('"format": 1', '"format": 2', "upgrade"), ("85", "101", "agree"), ("]", "", "not valid")],
)
def test_a_newer_or_damaged_file_is_refused_and_kept(tmp_path, old, new, cause):
    (path := tmp_path / "c.json").write_text(text := FIXTURE.read_text().replace(old, new))
    with pytest.raises(UserError, match=cause):
        store_calibrations(tmp_path, path, [STORED])
    assert path.read_text() == text


def test_storing_replaces_only_the_same_definition(tmp_path):
    other, again = replace(STORED, definition="edited"), replace(STORED, tally=Tally(5, 5))
    for one in (STORED, other, again):
        store_calibrations(tmp_path, tmp_path / "c.json", [one])
    assert read_calibrations(tmp_path / "c.json") == [again, other]


@pytest.mark.parametrize(
    ("stored", "words"),
    [
        ([STORED], "judged agrees with 85.0% (76.7%, 90.7%) of 100 labels, kappa 0.70."),
        ([replace(STORED, definition="old")], "judged has changed since"),
        ([], "judged was never measured"),
    ],
)
def test_each_judge_gets_one_note(stored, words):
    (note,) = agreement_notes(RUN, stored)
    assert note.startswith(words)


@pytest.mark.parametrize(
    ("policy", "stored", "words"),
    [
        ({}, [], None),
        ({"min_agreement": 0.85}, [STORED], None),
        ({"min_agreement": 0.86}, [STORED], "agrees with 85.0%"),
        ({"min_agreement": 0.5}, [], "never measured"),
        ({"min_agreement": 0.5}, [replace(STORED, definition="old")], "has changed"),
        ({"min_agreement": 0.5}, [replace(STORED, tally=Tally(3, 3))], "3 labels of the 20"),
        (for_metric("judged", 0, min_agreement=0.9), [], None),
        (for_metric("key_facts", 0.5), [STORED], "key_facts was never measured"),
        (
            {"tasks": {"qa": {"tags": {"returns": {"judged": {"min_agreement": 0.6}}}}}},
            [STORED],
            "tagged returns, and judged agrees with 50.0%",
        ),
    ],
)
def test_the_minimum(policy, stored, words):
    errors = list(agreement_errors(RUN, stored, Policy(**policy)))
    assert [words in error for error in errors] == [True] * bool(words)


def test_a_judge_that_is_left_out_needs_no_agreement():
    assert not list(agreement_errors(without_judges(RUN, None), [], Policy(min_agreement=0.9)))


@pytest.mark.slow
def test_from_labels_to_the_gate(project, model_server):
    project.quiz(24, 'key_facts(), rubric_judge("rubric.md")').take_baseline(*GRADER)
    project.evaltasks("calibrate").expect(2, "labels.jsonl: there are no labels for qa")
    labels = [{"id": f"r{i:03}", "answer": f"right {i}", "label": i >= 6} for i in range(24)]
    project.write_jsonl("labels.jsonl", labels)
    project.write("evaltasks.yaml", "min_agreement: 80%")
    model_server.take_requests()

    project.evaltasks("calibrate", "--json", "out.json").expect(1, "BELOW THE MINIMUM", "18/24")
    judged = project.read_json("out.json")["scorers"][1]
    assert (judged["name"], judged["agree"], judged["false_pass"]) == ("judged", 18, 6)
    assert judged["corrected"] == {"mean": 0.75, "low": 0.75, "high": 0.75}
    assert model_server.take_requests() == []

    project.write("evaltasks.yaml", "min_agreement: 70%")
    project.evaltasks("gate").expect(0, "judged agrees with 75.0%")
    project.write("rubric.md", RUBRIC + "Be strict.\n")
    project.evaltasks("run", *GRADER).expect(2, "judged has changed since it was measured")
