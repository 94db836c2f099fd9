"""The simulations that the manual quotes, on a few seeds."""

import pytest

from benchmarks.merges import verdicts_of_a_team
from benchmarks.small_drops import trials

pytestmark = pytest.mark.slow


def test_forty_harmless_merges_are_rarely_blocked():
    verdicts = verdicts_of_a_team(0)
    assert verdicts.total() == 40
    assert verdicts["regressed"] <= 2


@pytest.mark.parametrize(
    ("change", "replay", "least"),
    [
        ("broken", False, 0.9),
        ("spread", False, 0.6),
        ("one_tag", False, 0.9),
        ("spread", True, 0.8),
    ],
)
def test_small_drops_are_blocked(change, replay, least):
    assert trials(change, 10, replay)[0]["regressed"] >= least - 1e-9
