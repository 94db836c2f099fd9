import itertools
import random
from statistics import fmean

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import f1_score

from evaltasks.stats.macro_f1 import macro_f1, swapped

classes = st.sampled_from("abcde")


@settings(max_examples=50)
@given(st.lists(st.tuples(classes, classes, st.sampled_from([1, 1 / 2, 1 / 3])), min_size=1))
def test_it_is_scikit_learns(rows):
    expected, said, parts = zip(*rows, strict=True)
    theirs = f1_score(expected, said, average="macro", sample_weight=parts)
    assert macro_f1(rows) == pytest.approx(theirs)


def units(expected, said):
    return [[(one, other, 1.0)] for one, other in zip(expected, said, strict=True)]


@settings(max_examples=50)
@given(st.lists(st.tuples(classes, classes, classes), min_size=1, max_size=6))
def test_the_p_value_is_that_of_trying_every_swap(rows):
    expected, before, after = zip(*rows, strict=True)

    def change(pairs):
        old, new = (units(expected, side) for side in zip(*pairs, strict=True))
        return macro_f1(row for (row,) in new) - macro_f1(row for (row,) in old)

    ways = [(pair, pair[::-1]) for pair in zip(before, after, strict=True)]
    changes = list(map(change, itertools.product(*ways)))
    exact = fmean(one <= changes[0] + 1e-9 for one in changes)
    assert swapped(units(expected, before), units(expected, after)).p(1) == pytest.approx(exact)


def test_many_rows_get_the_same_p_each_time_and_never_zero():
    expected = random.Random(0).choices("abc", k=200)
    sides = units(expected, expected), units(expected, ["a"] * 200)
    assert swapped(*sides).p(1) == swapped(*sides).p(1) == 1 / 4096
