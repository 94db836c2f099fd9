import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaltasks.stats import shared_alpha
from evaltasks.stats.holm import holm

SHARES = {"means": 0.7, "slices": 0.3}


def levels(*tests):
    return shared_alpha.levels([shared_alpha.Test(*test) for test in tests], SHARES, 0.05)


@given(st.lists(st.floats(1e-6, 0.2), min_size=1, max_size=8))
def test_within_one_family_it_is_holms(ps):
    found = levels(*(("means", p, 0) for p in ps))
    significant = [p <= level for p, level in zip(ps, found, strict=True)]
    assert significant == [p <= 0.05 * (1 + 1e-9) for p in holm(ps)]


def test_each_family_splits_its_share():
    found = levels(("means", 1, 0), ("slices", 1, 0), ("slices", 1, 0))
    assert found == pytest.approx([0.035, 0.0075, 0.0075])


def test_a_test_that_cannot_reach_its_level_passes_its_share_on():
    assert levels(("means", 1, 0), ("slices", 1, 0.25)) == pytest.approx([0.05, 0])


@given(st.lists(st.tuples(st.sampled_from(list(SHARES)), st.integers(0, 12)), max_size=12))
def test_the_levels_add_up_to_alpha_at_most(tests):
    assert sum(levels(*((family, 1, 0.5**rows) for family, rows in tests))) <= 0.05 + 1e-6
