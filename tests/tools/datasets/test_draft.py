import json
import re

import pytest

from evaltasks.common.errors import UserError
from evaltasks.dataset.load import load_rows
from evaltasks.tools.datasets.draft.documents import LONGEST, Passage, read_passages
from evaltasks.tools.datasets.draft.plan import plan
from evaltasks.tools.datasets.draft.sieve import facts_of, flaw_of, repeated
from evaltasks.tools.datasets.draft.writer import Written
from tests.support.model_server import Refuse

RETURNS = Passage("returns", "Returns", "You may return a printed book within 14 days of delivery.")
SHIPPING = Passage("shipping", "Shipping", "Shipping is free for orders of 300 TL or more here.")
DRAFT = ("dataset", "draft", "docs", "drafts.jsonl", "--model", "openai-api/loop/writer")


def test_a_folder_is_split_at_headings_and_long_paragraphs(project):
    project.write(
        "docs/a/faq.MD", f"---\nx: 1\n---\n# One\n{RETURNS.text}\n## Two\n{'word ' * 700}"
    )
    project.write("docs/.hidden/no.md", RETURNS.text)
    project.write("docs/short.txt", "Too short.")
    first, *rest = read_passages(project.root / "docs")
    assert first == Passage("a/faq.MD", "One", RETURNS.text)
    assert [one.title for one in rest] == ["Two"] * 3
    assert all(len(one.text) <= LONGEST for one in rest)


def test_a_corpus_keeps_its_ids(project):
    path = project.write("c.csv", f"Doc ID;Title;Text\n007;Returns;{RETURNS.text}\n;;\n")
    assert read_passages(path) == [Passage("007", "Returns", RETURNS.text)]
    with pytest.raises(UserError, match=r"c\.jsonl, line 1: text: missing"):
        read_passages(project.write_jsonl("c.jsonl", [{"id": 1}]))


def test_every_document_has_a_turn_before_a_long_one_has_two():
    passages = [Passage("long", "", f"part {n}") for n in range(50)] + [RETURNS, SHIPPING]
    orders = [order for order in plan(passages, 4) if order.passages]
    assert {order.passages[0].document for order in orders} == {"long", "returns", "shipping"}
    assert len(set(orders[1].passages)) == 2


@pytest.mark.parametrize(
    ("question", "facts", "passages", "flaw"),
    [
        ("How long can I send it back?", ["14 days"], [RETURNS], None),
        ("How long can I send it back?", ["14 days", "30 days"], [RETURNS], "not in its passage"),
        ("How long can I send it back?", [], [RETURNS], "not in its passage"),
        ("How long can I send it back?", ["?"], [RETURNS], "not in its passage"),
        ("May return a printed book within 14 days?", ["14 days"], [RETURNS], "copies"),
        ("...", ["14 days"], [RETURNS], "no question"),
        ("How long, and at what price?", ["14 days", "300 TL"], [RETURNS, SHIPPING], None),
        ("How long, and at what price?", ["14 days"], [RETURNS, SHIPPING], "both"),
    ],
)
def test_what_is_dropped(question, facts, passages, flaw):
    found = flaw_of(Written(question=question, facts=facts), passages, needs_facts=True)
    assert flaw in found if flaw else found is None


def test_a_repeat_is_dropped_and_a_near_paraphrase_is_not():
    one = "How many days do I have to return a printed book"
    questions = [one, one.upper() + "?", one + "s", "Is shipping free?", "Is shipping free, ok?"]
    assert repeated(questions, ["a", "b", "c", "d", "d"]) == {1, 2}


def writer(request):
    asked = request["messages"][-1]["content"]
    facts = re.findall(r"14 days|300 TL", asked)
    if "other words" in asked:
        return json.dumps({"question": "Quickly: " + asked.splitlines()[1]})
    if "does not answer" in asked:
        return json.dumps({"question": "Do you wrap gifts?"})
    question = " and ".join(
        {"14 days": "how long", "300 TL": "what does it cost"}[f] for f in facts
    )
    return json.dumps({"question": f"{question}?", "answer": "So it is.", "facts": facts})


@pytest.fixture
def documents(project, model_server):
    for passage in (RETURNS, SHIPPING):
        project.write(f"docs/{passage.document}.md", passage.text)
    model_server.script = writer


def test_drafts_are_model_written_and_not_golden(project, documents):
    project.evaltasks(*DRAFT, "--rows", 10).expect(0, "DRAFTED", "it repeats another", "--drafts")
    drafts = {one["input"]: one for one in project.read_jsonl("drafts.jsonl")}
    kinds = {"plain", "paraphrase", "two-passages", "unanswerable"}
    assert {tag for one in drafts.values() for tag in one["tags"]} == {"model-written", *kinds}
    expected = {"reference": RETURNS.text, "facts": ["14 days"], "relevant": {"returns.md": 1}}
    assert drafts["how long?"]["expected"] == expected
    assert "relevant" not in drafts["Do you wrap gifts?"]["expected"]
    with pytest.raises(UserError, match="review --drafts"):
        load_rows(project.root / "drafts.jsonl")
    project.evaltasks(*DRAFT).expect(2, "exists already")


def test_the_budget_holds_and_what_it_paid_for_is_kept(project, model_server, documents):
    project.write("evaltasks.yaml", "budget: {calls: 3}")
    project.evaltasks(*DRAFT).expect(2, "budget of 3 calls")
    assert len(model_server.requests) == 3
    assert project.read_jsonl("drafts.jsonl")


def test_a_model_that_never_answers_is_an_error(project, model_server, documents):
    model_server.script = lambda _: Refuse(401, "bad key")
    project.evaltasks(*DRAFT, "--rows", 2).expect(2, "bad key", "Nothing was written")


@pytest.mark.parametrize(
    ("answer", "facts", "kept"),
    [
        ("Two weeks.", ["14 days."], ["14 days"]),
        ("14 days.", ["Returns are free"], ["14 days"]),
        ("14 days.", [], ["14 days"]),
        ("30 days.", ["Returns are free"], ["Returns are free"]),
    ],
)
def test_a_short_answer_that_is_in_the_passage_stands_in_for_wrong_facts(answer, facts, kept):
    assert facts_of(Written(question="When?", answer=answer, facts=facts), [RETURNS]) == kept


def test_a_writer_sees_a_heading_only_where_the_text_needs_it():
    assert RETURNS.for_a_writer == RETURNS.text
    assert Passage("plans", "Team plan", "It costs 20 euros.").for_a_writer.startswith("Team plan")
