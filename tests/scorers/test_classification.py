import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from inspect_ai.log import read_eval_log

from evaltasks import Case, Expected
from evaltasks.scorers.classification import check_class
from evaltasks.scorers.fields import check_fields
from tests.calls.in_process import attempts, evaluate


@pytest.mark.parametrize(
    ("label", "answer", "value"),
    [
        ("billing", "Billing.", 1),
        ("billing", ' "billing"\n', 1),
        ("billing", "**BILLING**", 1),
        ("billing", '{"label": "billing", "why": "a refund"}', 1),
        ("billing", '```json\n{"label": "billing"}\n```', 1),
        (True, "true", 1),
        (0, '{"label": 0.0}', 1),
        ("billing", "not billing", 0),
        ("billing", '{"team": "billing"}', 0),
        ("c", "c++", 0),
        ("1", "-1", 0),
        ("10", '{"label": 1.0}', 0),
        ("billing", "", 0),
    ],
)
def test_a_class_is_the_whole_answer(label, answer, value):
    assert check_class(Case("q", answer, Expected(label=label))).value == value


def test_a_reference_stands_in_for_a_label():
    outcome = check_class(Case("q", "spam", Expected(reference=["ham"])))
    assert (outcome.classes, outcome.explanation) == (("ham", "spam"), "expected ham, got spam")
    assert not check_class(Case("q", "spam")).applicable


def test_the_classes_reach_the_record_and_inspect_shows_macro_f1(project):
    project.quiz(4, "classification()").answer(["a", "a", "a", None])
    rows = ({"input": f"q{i}", "id": i, "expected": {"label": c}} for i, c in enumerate("aabb"))
    project.write_jsonl("rows.jsonl", rows)
    run = evaluate(project)
    classes = [one.classes["accuracy"] for one in attempts(run)]
    assert classes == [("a", "a"), ("a", "a"), ("b", "a"), ("b", "")]
    (score,) = read_eval_log(run.logs[0], header_only=True).results.scores
    assert score.metrics["accuracy"].value == 0.5
    assert score.metrics["macro_f1"].value == pytest.approx(0.8 / 2)


def fields(wanted, answer, **options):
    text = answer if isinstance(answer, str) else json.dumps(answer)
    return check_fields(Case("q", text, Expected(fields=wanted)), **options)


def test_a_wrong_field_shows_what_was_expected_and_what_came():
    wanted = {"total": 49.9, "buyer": {"city": "Oslo", "zip": "0150"}, "paid": True}
    outcome = fields(wanted, {"total": 49.9, "buyer": {"city": "Bergen"}, "paid": True, "x": 1})
    assert outcome.parts == {"total": 1, "buyer.city": 0, "buyer.zip": 0, "paid": 1}
    assert outcome.value == 0.5
    assert outcome.explanation == (
        'buyer.city: expected "Oslo", got "Bergen"; buyer.zip: expected "0150", got nothing'
    )


@pytest.mark.parametrize(
    ("wanted", "came", "value"),
    [
        ("49.90", 49.9, 1),
        (7, 7.0, 1),
        ("TRUE", True, 1),
        ("a  b ", "a b", 1),
        (None, None, 1),
        ([1, {"a": "2"}], [1, {"a": 2}], 1),
        ("007", "7", 0),
        (1, True, 0),
        (-4, 4, 0),
        (None, "", 0),
        (0, None, 0),
        ("Oslo", "oslo", 0),
        ([1, 2], [2, 1], 0),
        ([1], [1, 1], 0),
    ],
)
def test_values(wanted, came, value):
    assert fields({"f": wanted}, {"f": came}).value == value


def test_paths_case_and_answers_that_are_no_object():
    assert fields({"items.1.sku": "B", "a.b": 1}, {"items": [0, {"sku": "B"}], "a.b": 1}).value == 1
    assert fields({"city": "Oslo"}, {"city": "OSLO"}, ignore_case=True).value == 1
    assert fields({"a": 1, "b": None}, "It is 1.").parts == {"a": 0, "b": 0}
    assert not check_fields(Case("q", "{}")).applicable


KEYS = st.text("abc", min_size=1, max_size=2)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)


@given(st.dictionaries(KEYS, VALUES, min_size=1, max_size=4))
def test_an_object_has_its_own_fields_and_loses_those_that_change(wanted):
    assert fields(wanted, wanted).value == 1
    assert fields(wanted, wanted | {next(iter(wanted)): ["another value"]}).value < 1 or isinstance(
        next(iter(wanted.values())), dict
    )
