"""What a report says of an edit of the yardstick."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaltasks.gate.result import GateResult, TaskResult
from evaltasks.gate.yardstick_edit import FieldEdit, Flip, RowEdit, ScoreEdit, YardstickEdit
from evaltasks.report.gate import comment
from evaltasks.report.gate.edit import differing_words


@pytest.mark.parametrize(
    ("before", "after", "words"),
    [
        ("You have 14 days, from delivery.", "You have 21 days, from delivery.", "14 days|21 days"),
        ('["14 days", "no"]', '["21 days", "no"]', "14 days|21 days"),
        ("It is 49.90 TL now", "It is 49.95 TL now", "49.90 TL|49.95 TL"),
        (
            "It is refundable in full.",
            "It is not refundable in full.",
            "is refundable|is not refundable",
        ),
        ("At 4 C or less", "At -4 C or less", "At 4|At -4"),
        ('["a"]', '["a", "b"]', 'a"|a", "b"'),
        ("", "new", "|new"),
    ],
)
def test_an_edit_is_cut_down_to_the_words_that_differ(before, after, words):
    assert "|".join(differing_words(before, after)) == words


@given(st.text("ab1 .,-", max_size=12), st.text("ab1 .,-", max_size=12))
def test_putting_the_new_words_for_the_old_gives_the_new_text(before, after):
    old, new = differing_words(before, after)
    places = [at for at in range(len(before) + 1) if before.startswith(old, at)]
    assert after in [before[:at] + new + before[at + len(old) :] for at in places]


def test_the_comment_tells_a_reviewer_what_changed_without_a_click():
    rows = [
        RowEdit(
            f"pq-{n}", "edited", fields=[FieldEdit("reference", f"{s} 14 days.", f"{s} 21 days.")]
        )
        for n, s in enumerate(["You have", "No, only"])
    ]
    edit = YardstickEdit(
        [*rows, RowEdit("pq-9", "removed")],
        policy=[FieldEdit("tolerance", "0.02", "0.2")],
        scores=[ScoreEdit("key_facts", "unchanged", 0.5, 0.75)],
        flips=[Flip("pq-0", "key_facts", 0, 1, "", "How long?", "21 days.")],
    )
    text = comment.render(GateResult("pass", [TaskResult("qa", "pass", edit=edit)]))
    unfolded, folded = text.split("<details>")
    assert 'reference: "14 days" became "21 days" (2 rows: pq-0, pq-1)' in unfolded
    assert "Removed (1 row: pq-9)" in unfolded and 'tolerance: "0.02" became "0.2"' in unfolded
    assert "| key_facts | 0.500 | 0.750 |" in unfolded
    assert "key_facts from 0.000 to 1.000" in folded
