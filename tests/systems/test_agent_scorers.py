"""`tool_calls` with its options and `final_state`, each called on one `Case`."""

import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaltasks import Case, Expected, UserError, final_state, key_facts, tool_calls
from evaltasks.systems.reply import without_reasoning

LOOK = {"name": "get_order", "arguments": {"order": 7}}
REFUND = {"name": "refund", "arguments": {"order": 7}}
NOTED = {"name": "refund", "arguments": {"order": 7, "note": "late"}}


@pytest.mark.parametrize(
    ("options", "expected", "made", "value"),
    [
        ({}, [REFUND], [LOOK, REFUND], 0),
        ({"only": ["refund"]}, [REFUND, LOOK], [LOOK, LOOK, REFUND], 1),
        ({"only": "refund"}, [LOOK], [REFUND], 0),
        ({"only": ["refund"]}, [REFUND], [REFUND, REFUND], 0),
        ({"ignore": ["get_*"]}, [REFUND], [LOOK, REFUND], 1),
        ({"extra_calls": True}, [REFUND], [LOOK, REFUND], 1),
        ({"extra_calls": True}, [REFUND], [LOOK], 0),
        ({"extra_calls": True, "ordered": True}, [LOOK, REFUND], [LOOK, "log", REFUND], 1),
        ({"extra_calls": True, "ordered": True}, [LOOK, REFUND], [REFUND, LOOK], 0),
        ({}, [REFUND], [NOTED], 0),
        ({"extra_arguments": True}, [REFUND], [NOTED], 1),
        ({"extra_arguments": True}, [NOTED], [REFUND], 0),
        ({"extra_arguments": True}, [REFUND, NOTED], [NOTED, REFUND], 1),
        ({"never": ["delete_*"]}, None, ["delete_account"], 0),
        ({"never": ["delete_*"]}, None, [LOOK], 1),
        ({"never": ["delete_*"], "only": ["refund"]}, [REFUND], [REFUND, "delete_account"], 0),
        ({"never": ["refund"]}, None, [{"action": "refund"}], None),
    ],
)
def test_tool_calls(options, expected, made, value):
    case = Case("?", "", Expected(tool_calls=expected), tool_calls=made)
    assert asyncio.run(tool_calls(**options)(case)).value == value


@given(st.permutations([LOOK, REFUND, NOTED, "refund", "log"]))
def test_calls_match_in_any_order(expected):
    made = [NOTED, "log", REFUND, LOOK, REFUND]
    case = Case("?", "", Expected(tool_calls=expected), tool_calls=made)
    assert asyncio.run(tool_calls(extra_arguments=True)(case)).value == 1


def test_only_cannot_be_empty():
    with pytest.raises(UserError, match="every row would pass"):
        tool_calls(only=[])


@pytest.mark.parametrize(
    ("wanted", "state", "why"),
    [
        ({"order": {"paid": 49.9}}, {"order": {"paid": 49.9, "id": 7}, "user": 1}, None),
        ('{"paid": 1}', '{"paid": 1.0}', None),
        ({"paid": "49.90"}, {"paid": 49.9}, None),
        ({"order": None}, {"other": 1}, None),
        ({"order": {"open": False}}, {"order": {"open": 0}}, "state.order.open is 0, not false"),
        ({"order": {"id": 7}}, {}, 'state.order is absent, not {"id": 7}'),
        ({"refunds": []}, {"refunds": [7]}, "state.refunds is [7], not []"),
        ({"cart": {}}, {"cart": {"a": 1}}, 'state.cart is {"a": 1}, not {}'),
        ({"a": [{"n": 1}]}, {"a": [{"n": 2}]}, "state.a[0].n is 2, not 1"),
        ({"paid": 1}, None, "the reply has no state"),
    ],
)
def test_final_state(wanted, state, why):
    outcome = asyncio.run(final_state()(Case("?", "", Expected(state=wanted), state=state)))
    assert (outcome.value, outcome.explanation) == (
        (0, why) if why else (1, "the state is as expected")
    )


def test_a_scorer_checks_one_case_in_sync_code_and_inside_an_event_loop():
    case = Case("When?", "In 14 days.", Expected(facts=["14 days", "free"]))

    async def in_a_loop():
        return key_facts().check(case)

    assert key_facts().check(case).value == asyncio.run(in_a_loop()).value == 0.5
    assert not final_state().check(case).applicable


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("<thinking>Oslo?</thinking>It is Bergen.", "It is Bergen."),
        ("[THINK]Oslo?[/THINK]\nIt is Bergen.", "It is Bergen."),
        ("Oslo?</think> <think>No.</think>It is Bergen.", "It is Bergen."),
        ("<thinking>Oslo, or", ""),
        ("It is Bergen. <thinking>Or Oslo?</thinking>", "It is Bergen."),
        ("It is <thinking>Oslo?</thinking>Bergen.", "It is Bergen."),
        ("Write `<thinking>` first.", "Write `<thinking>` first."),
        ("Use `<think>` and `</think>` tags.", "Use `<think>` and `</think>` tags."),
    ],
)
def test_reasoning_is_not_the_answer(text, answer):
    assert without_reasoning(text) == answer
