"""Reading a judge's reply."""

import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaltasks.scorers.judges.form import CORRECT_OR_NOT, NoVerdict, scale_form

ONE_TO_FIVE = scale_form(1, 5)
WRONG = '{"reason": "no", "verdict": "incorrect"}'
PIECES = ["<think>", "</think>", '{"verdict": "correct"}', '{"', '"', "\\", "}", "```", "correct"]
tricky = st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=8).map("".join)
verdicts = st.sampled_from(["correct", "incorrect"])


@pytest.mark.parametrize(
    "reply",
    [
        WRONG,
        f"```json\n{WRONG}\n```",
        f"Here is my judgement, which is correct. {WRONG}",
        '<think>{"verdict": "correct"}?</think>' + WRONG,
        '{"verdict": "correct"}?</think>' + WRONG,
        '<think>maybe {"verdict": </think>' + WRONG,
        '{"reason": "it is correct only in part", "verdict": "incorrect"}',
        '{"reason": "it says </think> and <think>", "verdict": "incorrect"}',
        '{"reason": "two\nlines", "Verdict": " Incorrect "}',
    ],
)
def test_the_verdict_field_decides(reply):
    assert CORRECT_OR_NOT.read(reply)[0] == "incorrect"


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ("", "is empty"),
        ("correct", "no verdict field"),
        ('{"reason": "correct"}', "no verdict field"),
        ('{"result": {"verdict": "correct"}}', "no verdict field"),
        ('{"verdict": "mostly correct"}', "not a verdict"),
        ('{"verdict": true}', "not a verdict"),
        ('{"verdict": ["correct", "correct"]}', "not a verdict"),
        ('{"verdicts": ["correct"]}', "no verdict field"),
        ('{"verdict": "correct", "verdict": "incorrect"}', "more than one"),
        ('{"verdict": "correct"} ' + WRONG, "more than one"),
        ('{"verdict": "correct", "reason": "it is', "broken"),
        ('<think>{"verdict": "correct"}', "inside its reasoning"),
        pytest.param('{"verdict": ' + "[" * 100_000, "broken", id="nested"),
    ],
)
def test_anything_else_is_no_verdict(reply, cause):
    with pytest.raises(NoVerdict, match=cause):
        CORRECT_OR_NOT.read(reply)


@pytest.mark.parametrize("score", ["4", "4.0", '"4"'])
def test_a_score_may_be_spelled_in_several_ways(score):
    assert ONE_TO_FIVE.read(f'{{"reason": "r", "score": {score}}}') == (4, "r")


@pytest.mark.parametrize("score", ["9", "0", "4.5", "3.9999999", "true", "null", "NaN", '"4/5"'])
def test_a_score_off_the_scale_is_no_verdict(score):
    with pytest.raises(NoVerdict, match="not a score"):
        ONE_TO_FIVE.read(f'{{"score": {score}}}')


@given(tricky, verdicts, st.sampled_from(["{}", "```json\n{}\n```", "So: {} Done."]))
def test_no_reason_changes_the_verdict(reason, verdict, around):
    reply = around.format(json.dumps({"reason": reason, "verdict": verdict}))
    assert CORRECT_OR_NOT.read(reply)[0] == verdict


@given(tricky, verdicts)
def test_a_reply_that_is_cut_short_is_never_repaired(reason, verdict):
    reply = json.dumps({"verdict": verdict, "reason": reason})
    for end in range(len(reply)):
        with pytest.raises(NoVerdict):
            CORRECT_OR_NOT.read(reply[:end])


@given(tricky)
def test_reasoning_never_supplies_the_verdict(thought):
    with suppress(NoVerdict):
        assert CORRECT_OR_NOT.read(f"<think>{thought}</think>{WRONG}")[0] == "incorrect"
