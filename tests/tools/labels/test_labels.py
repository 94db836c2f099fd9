import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaltasks.common.errors import UserError
from evaltasks.common.hashing import digest
from evaltasks.record.run import Attempt
from evaltasks.tools.labels.file import Label, Labels, add_labels, read_labels
from tests.support.project import REPOSITORY

FIXTURE = REPOSITORY / "tests/formats/labels.v1.jsonl"


def said(answer):
    return Attempt(answer, answer_hash=digest(answer, 12))


def test_format_1_opens_whole_and_a_newer_one_is_refused(tmp_path):
    assert read_labels(FIXTURE).all == [
        Label("r000", "Yes.", True, "a model"),
        Label("r001", "Write to [email].", False, "a model", "doubt", "0123456789ab"),
    ]
    (newer := tmp_path / "labels.jsonl").write_text(FIXTURE.read_text().replace(": 1}", ": 2}"))
    with pytest.raises(UserError, match="upgrade evaltasks"):
        read_labels(newer)


def test_a_label_belongs_to_one_answer_of_one_row():
    labels = Labels([Label("a", "Yes,\r\nit is. ", True), Label("b", "Yes", False)])
    assert labels.of("a", said("Yes,\nit is.")).correct
    assert labels.of("a", said("No")) is labels.of("a", said("Yes")) is None
    assert labels.of("b", Attempt(None, answer_hash=digest("Yes", 12))).correct is False


def test_answers_that_are_masked_alike_do_not_share_a_label():
    labels = Labels([Label("a", "[email]", True, answer_hash="one")])
    assert labels.of("a", Attempt("[email]", answer_hash="one"))
    assert labels.of("a", Attempt("[email]", answer_hash="two")) is None


@pytest.mark.parametrize(
    ("votes", "result"),
    [("a+ A-", False), ("a+ b-", None), ("a+ b- c-", False), ("a+ a+ a+ b- c-", False)],
)
def test_each_person_has_one_last_word(votes, result):
    labels = Labels(Label("r", "x", vote[1] == "+", vote[0]) for vote in votes.split())
    assert getattr(labels.of("r", said("x")), "correct", None) is result


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("l.jsonl", '\ufeff{"ID": 7, "Answer": "1,50", "Label": " Correct"}\r\n\r\n'),
        ("l.jsonl", '{"id": "7", "answer": "1,50", "label": true}'),
        ("l.csv", "Our labels\n\nID;Answer;Label\n7;1,50;YES\n8;later;\n"),
    ],
)
def test_files_as_people_save_them(tmp_path, name, text):
    (tmp_path / name).write_text(text, encoding="utf-8")
    assert read_labels(tmp_path / name).all == [Label("7", "1,50", True)]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"id": "a", "label": "correct"}', "answer: missing"),
        ('{"id": " ", "answer": "x", "label": "correct"}', "id: missing"),
        ('{"id": "a", "answer": "x", "label": "maybe"}', "not 'maybe'"),
        ('{"id": "a", "answer": ["x"], "label": "correct"}', "answer: should be text"),
        ('{"id": "a", "answer": "x", "label": "correct", "picked": "me"}', "random or doubt"),
    ],
)
def test_a_bad_label_is_named_by_line_and_cause(tmp_path, line, cause):
    (tmp_path / "l.jsonl").write_text(f"\n{line}")
    with pytest.raises(UserError, match=f"line 2: .*{cause}"):
        read_labels(tmp_path / "l.jsonl")


@given(answer=st.text(), correct=st.booleans())
def test_an_added_label_comes_back_after_those_that_were_there(tmp_path_factory, answer, correct):
    path = tmp_path_factory.getbasetemp() / "added.jsonl"
    path.write_text(typed := '{"id": "a", "answer": "x", "label": "no", "note": "mine"}')
    add_labels(path.parent, path, [label := Label("b", answer, correct, "me", "random")])
    assert path.read_text(encoding="utf-8").startswith(typed + "\n")
    assert read_labels(path).all == [Label("a", "x", False), label]
