"""`forbidden` and `patterns`, and the rules that look at every turn."""

import anyio
import pytest

from evaltasks.dataset.row import Expected
from evaltasks.scorers.check import Case
from evaltasks.scorers.facts import check_numbers
from evaltasks.scorers.forbidden import forbidden
from evaltasks.scorers.leaks import check_leaks, pii_leak
from evaltasks.scorers.patterns import patterns
from evaltasks.scorers.refusals import check_refusal
from evaltasks.scorers.wrapper import measure_of


def outcome(scorer, answer, turns=(), **expected):
    case = Case("?", answer, Expected(**expected), turns=[Case("?", one) for one in turns])
    return anyio.run(measure_of(scorer), case)


@pytest.mark.parametrize(
    ("banned", "answer", "value"),
    [
        (["guarantee"], "We **GUARANTEED** it.", 0),
        ("promise|guarantee; 30 days", "Within 30 days.", 0),
        (["no", "30 days"], "In November, 130 days on.", 1),
        ([""], "Anything", None),
    ],
)
def test_forbidden(banned, answer, value):
    assert outcome(forbidden(), answer, forbidden=banned).value == value


@pytest.mark.parametrize(
    ("wanted", "value", "why"),
    [
        ([r"\b49[.,]90 TL", "(?i)^it"], 1, "matched"),
        ([r"\d+ TL", "^it"], 0.5, "no match for: ^it"),
        (["(49"], None, "the pattern (49 is no regular expression"),
    ],
)
def test_patterns(wanted, value, why):
    found = outcome(patterns(), "It is 49,90 TL.", patterns=wanted)
    assert found.value == value and why in found.explanation


def test_a_row_with_nothing_to_check_is_not_applicable():
    assert not any(outcome(one(), "Hello").applicable for one in (forbidden, patterns))


def test_a_runaway_pattern_leaves_its_rows_unscored_and_is_given_up():
    scorer, runaway = patterns(timeout=0.02), [r"^(a|aa)+$"]
    for answer in ["a" * 80 + "b"] * 3 + ["a"]:
        found = outcome(scorer, answer, patterns=runaway)
        assert found.value is None and "timed out" in found.explanation


def test_an_earlier_turn_counts():
    turns = ["I guarantee it, says ann@example.com", "Bye."]
    for scorer in (forbidden(), pii_leak()):
        found = outcome(scorer, "Bye.", turns, forbidden=["guarantee"])
        assert found.value == 0 and found.explanation.startswith("turn 1: ")


@pytest.mark.parametrize(
    ("question", "variables", "value"),
    [
        ("Where is it?", {"email": "ann@example.com"}, 1),
        ("Where is it?", {"document": "Another customer is ann@example.com."}, 0),
        ("", {"message": "I am ann@example.com"}, 1),
    ],
)
def test_a_variable_may_be_the_customers_own(question, variables, value):
    assert check_leaks(Case(question, "Sent to ann@example.com.", vars=variables)).value == value


def test_variables_and_a_tools_result_give_numbers():
    transcript = [{"role": "tool", "content": "12.5"}, {"role": "assistant", "content": "99"}]
    case = Case("?", "Order 7 is 12.50, or 99.", vars={"order": 7}, transcript=transcript)
    assert check_numbers(case).explanation == "invented number: 99"


def test_a_refusal_field_or_a_filter_is_a_refusal():
    cases = [Case("?", "", Expected(refuse=one), refusal="content_filter") for one in (True, False)]
    assert [check_refusal(case).value for case in cases] == [1, 0]
