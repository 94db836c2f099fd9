"""Drafts and candidates, through a spreadsheet into a golden set."""

import pytest

from evaltasks.common.files.table import read_table, write_table
from evaltasks.dataset.load import load_rows
from evaltasks.dataset.row import Expected, Row
from evaltasks.tools.datasets.draft.file import Draft, drafts_text
from evaltasks.tools.labels.proposals.proposal import as_typed, typed_expectation
from tests.tools.monitor.feeds import trace

REVIEW = ("review", "--drafts", "drafts.jsonl", "--dataset", "v1.csv", "--by", "tester")


def fill_in(path, *edits):
    rows = [cells for _, cells in read_table(path, ("accept", "id"))]
    for cells, edit in zip(rows, edits, strict=False):
        cells.update(edit)
    write_table(path, list(rows[0]), [list(cells.values()) for cells in rows])


@pytest.fixture
def drafts(project):
    expected = {"reference": "In 14 days.", "facts": ["14 days"], "relevant": ["returns-1"]}
    questions = ["=How long?", "When?", "By what day?", "Do you ship?", "Until when?"]
    rows = (Row(id=f"draft-{n}", input=q, expected=expected) for n, q in enumerate(questions))
    project.write("drafts.jsonl", drafts_text(Draft(row=row, passages=["So."]) for row in rows))
    project.write("v1.csv", "id;Question;Answer\nold;Do you ship?;Yes.\n")
    return project


@pytest.mark.parametrize("sheet", ["sheet.xlsx", "sheet.csv"])
def test_drafts_join_a_set_in_the_format_that_it_has(drafts, sheet):
    drafts.evaltasks(*REVIEW, "--export", sheet).expect(0, "4 drafts")
    edited = {"accept": "x", "input": "How soon?", "relevant": "a; b"}
    fill_in(drafts.root / sheet, {"accept": " Yes"}, edited, {"accept": "NO"})
    drafts.evaltasks(*REVIEW, "--import", sheet).expect(0, "v2.csv with 2 new", "waiting: 1 draft")
    old, first, second = load_rows(drafts.root / "v2.csv")
    assert (old.id, first.expected.facts, second.input) == ("old", ["14 days"], "How soon?")
    assert first.input.endswith("=How long?") and list(second.expected.relevant) == ["a", "b"]
    drafts.evaltasks(*REVIEW, "--import", sheet).expect(0, "Passed over 3", "No row was added")


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"accept": "maybe"}, "accept: should be yes or no"),
        ({"accept": "yes", "reference": ""}, "reference: missing"),
        ({"accept": "yes", "facts": "30 days"}, "lacks 30 days"),
    ],
)
def test_one_bad_row_stops_the_whole_import(drafts, edit, message):
    drafts.evaltasks(*REVIEW, "--export", "sheet.csv").expect(0)
    before = drafts.read("drafts.jsonl")
    fill_in(drafts.root / "sheet.csv", {"accept": "yes"}, edit)
    drafts.evaltasks(*REVIEW, "--import", "sheet.csv").expect(2, "sheet.csv", "3", message)
    assert drafts.read("drafts.jsonl") == before


def test_a_candidate_keeps_its_variables_and_is_asked_for_relevant_ids(project):
    project.write_jsonl("v1.jsonl", [{"input": "Ship?", "expected": {"relevant": ["shipping"]}}])
    project.write_jsonl("a.jsonl", [trace(n, 0, vars={"plan": "free"}) for n in range(2)])
    project.evaltasks("monitor", "a.jsonl", "--state", "state", "--dataset", "v1.jsonl").expect(0)
    project.write("typed.txt", "a\nIn 14 days.\n14\nreturns-1\nq\n")
    project.call("sh", "-c", "evaltasks review --state state < typed.txt").expect(0, "free")
    project.evaltasks("review", "--state", "state", "--export", "c.xlsx").expect(0, "1 candidate")
    fill_in(project.root / "c.xlsx", {"accept": "yes", "reference": "No.", "relevant": "gifts"})
    project.evaltasks("review", "--state", "state", "--import", "c.xlsx").expect(0, "v3.jsonl")
    _, *rows = load_rows(project.root / "v3.jsonl")
    assert [row.variables for row in rows] == [{"plan": "free"}] * 2
    assert [list(row.expected.relevant) for row in rows] == [["returns-1"], ["gifts"]]


def test_what_is_shown_for_typing_reads_back_the_same():
    expected = Expected(
        reference="a; b, - c", facts=["a; b", "- c"], relevant={"x, y.md": 2, "z": 1}
    )
    assert typed_expectation(*as_typed(expected)) == expected
