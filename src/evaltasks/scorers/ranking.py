"""Retrieval metrics, as trec_eval defines them, on the ids in the order given."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence

from inspect_ai.scorer import Scorer, scorer

from evaltasks.common.errors import UserError
from evaltasks.common.wording import some
from evaltasks.scorers.check import Case, Outcome, not_applicable
from evaltasks.scorers.wrapper import MEAN, NAMED_MEAN, check_scorer

Grades = Mapping[str, float]


@scorer(metrics=NAMED_MEAN)
def ndcg(k: int = 10) -> Scorer:
    """Normalised discounted cumulative gain in the top `k`, with linear gains."""
    return _ranking_scorer(f"ndcg@{k}", ndcg_of, k)


@scorer(metrics=NAMED_MEAN)
def recall(k: int = 10) -> Scorer:
    """The share of the relevant ids that are in the top `k`."""
    return _ranking_scorer(f"recall@{k}", recall_of, k)


@scorer(metrics=MEAN)
def mrr() -> Scorer:
    """One over the rank of the first relevant id."""
    return _ranking_scorer("mrr", reciprocal_rank_of, None)


def ndcg_of(retrieved: Sequence[str], grades: Grades, k: int | None) -> float:
    ideal = sorted((grade for grade in grades.values() if grade > 0), reverse=True)[:k]
    gained = _discounted((rank, grades[id_]) for id_, rank in _hits(retrieved[:k], grades).items())
    return min(1.0, gained / _discounted(enumerate(ideal, 1)))


def recall_of(retrieved: Sequence[str], grades: Grades, k: int | None) -> float:
    return len(_hits(retrieved[:k], grades)) / sum(grade > 0 for grade in grades.values())


def reciprocal_rank_of(retrieved: Sequence[str], grades: Grades, k: int | None) -> float:
    return 1 / min(_hits(retrieved[:k], grades).values(), default=math.inf)


def _hits(retrieved: Sequence[str], grades: Grades) -> dict[str, int]:
    """The first rank of each relevant id. A repeat keeps its slot and earns nothing."""
    ranks: dict[str, int] = {}
    for rank, document in enumerate(retrieved, 1):
        if grades.get(document, 0) > 0:
            ranks.setdefault(document, rank)
    return ranks


def _discounted(gains: Iterable[tuple[int, float]]) -> float:
    return sum(gain / math.log2(rank + 1) for rank, gain in gains)


def _ranking_scorer(
    name: str, measure: Callable[[Sequence[str], Grades, int | None], float], k: int | None
) -> Scorer:
    if k is not None and (not isinstance(k, int) or k < 1):
        raise UserError(f"{name}: k should be a whole number of 1 or more")

    def check(case: Case) -> Outcome:
        grades = {id_: grade for id_, grade in case.expected.relevant.items() if grade > 0}
        if not grades:
            return not_applicable("the row has no relevant ids")
        hits = _hits(case.retrieved[:k], grades)
        missed = [id_ for id_ in sorted(grades, key=lambda id_: -grades[id_]) if id_ not in hits]
        found = [f"{id_} at rank {rank}" for id_, rank in hits.items()]
        parts = [f"missed: {some(missed)}"] * bool(missed) + [f"found: {some(found)}"] * bool(found)
        why = "; ".join(parts) if case.retrieved else "the system retrieved nothing"
        return Outcome(measure(case.retrieved, grades, k), why)

    return check_scorer(name, check, named=k is not None)
