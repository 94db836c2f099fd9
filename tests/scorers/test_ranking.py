"""Retrieval metrics."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaltasks import ndcg
from evaltasks.common.errors import UserError
from evaltasks.scorers.ranking import ndcg_of, recall_of, reciprocal_rank_of
from tests.calls.in_process import attempts, evaluate, scores

MEASURES = [ndcg_of, recall_of, reciprocal_rank_of]
documents = st.sampled_from("abcdefgh")
rankings = st.lists(documents, max_size=10)
judgements = st.dictionaries(documents, st.integers(-1, 4)).filter(
    lambda grades: max(grades.values(), default=0) > 0
)
depths = st.integers(1, 12)


def test_known_values_through_inspect(project):
    cases = [
        (["a", "b"], ["a", "a", "b"]),
        (["a", "b", "c"], ["a"]),
        ({"a": 3, "b": 1}, ["b", "a"]),
        ([], ["b"]),
        (["c"], []),
        ([7], ["7"]),
        (["7"], ["x", "y", "z", 7]),
    ]
    project.quiz(0, "ndcg(3), recall(1), recall(10), mrr()")
    rows = ({"id": n, "query": f"q{n}", "relevant_ids": case[0]} for n, case in enumerate(cases))
    project.write_jsonl("rows.jsonl", rows)
    project.answer([{"retrieved_ids": retrieved} for _, retrieved in cases])
    run = evaluate(project)
    expected = {
        "ndcg@3": [0.9197, 0.4693, 0.7967, "n/a", 0, 1, 0],
        "recall@1": [0.5, 1 / 3, 0.5, "n/a", 0, 1, 0],
        "recall@10": [1, 1 / 3, 1, "n/a", 0, 1, 1],
        "mrr": [1, 1, 1, "n/a", 0, 1, 0.25],
    }
    assert list(run.metrics) == list(expected)
    for metric, values in expected.items():
        assert scores(run, metric) == pytest.approx(values, abs=5e-5)
    assert attempts(run)[1].why["ndcg@3"] == "missed: b, c; found: a at rank 1"


@pytest.mark.parametrize("k", [0, -1, 2.5])
def test_a_depth_that_makes_no_sense_is_refused(k):
    with pytest.raises(UserError, match="whole number"):
        ndcg(k)


@given(rankings, judgements, depths)
def test_every_metric_lies_between_0_and_1_and_is_0_only_with_no_hit(retrieved, grades, k):
    hit = any(grades.get(document, 0) > 0 for document in retrieved[:k])
    for measure in MEASURES:
        assert 0 <= measure(retrieved, grades, k) <= 1
        assert (measure(retrieved, grades, k) > 0) == hit


@given(judgements, depths)
def test_the_ideal_order_scores_1(grades, k):
    assert ndcg_of(sorted(grades, key=grades.get, reverse=True), grades, k) == pytest.approx(1)


@given(rankings, judgements, depths)
def test_a_repeat_is_worth_as_much_as_an_irrelevant_document(retrieved, grades, k):
    blanked = ["-" if one in retrieved[:rank] else one for rank, one in enumerate(retrieved)]
    for measure in MEASURES:
        assert measure(retrieved, grades, k) == measure(blanked, grades, k)


@given(st.permutations("abcdefgh"), judgements, depths, st.integers(0, 6))
def test_moving_the_better_document_up_never_lowers_ndcg(retrieved, grades, k, at):
    pair = sorted(retrieved[at : at + 2], key=lambda one: -grades.get(one, 0))
    better = [*retrieved[:at], *pair, *retrieved[at + 2 :]]
    assert ndcg_of(better, grades, k) >= ndcg_of(retrieved, grades, k) - 1e-12
