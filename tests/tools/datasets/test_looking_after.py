import random
from itertools import combinations

from evaltasks.common.files.table import write_table
from evaltasks.dataset.holdout import HoldoutUse, Ledger
from evaltasks.project.git import git
from evaltasks.tools.datasets.similar import NEAR, likeness, near_pairs
from tests.support.project import REPOSITORY

LONG = "May I send the zebra atlas back after the cover got wet in the rain"
SET = "datasets/qa/v1.jsonl"


def row(row_id, text, **rest):
    return {"id": row_id, "input": text, **rest}


def held(row_id, text, **rest):
    return row(row_id, text, split="holdout", **rest)


def test_check_finds_each_kind_of_fault_and_shows_no_holdout_text(project, dataset):
    wrong = {"reference": "200 books", "facts": ["20"], "relevant": ["7", "gone"]}
    secret = {"reference": "No.", "facts": ["zebra"], "relevant": ["zebra-1"]}
    rows = [
        *(row("a", "İade kaç gün?"), row("a", "Other"), row("b", "iade  KAÇ gün")),
        *(row("c", LONG), held("h1", LONG + " today", expected=secret)),
        *(row("d", "Gift cards?", group="zebra"), held("h2", "Zebra vouchers?", group="zebra")),
        row("e", "Do you ship to Cyprus by sea?", expected=wrong, tags=["sea"], critcal=True),
        *(row("f", "Where is my parcel number 4821"), row("g", "Where is my parcel number 4822")),
    ]
    project.write_jsonl(SET, rows)
    project.write_jsonl("datasets/qa/corpus.jsonl", [{"_id": 7}])
    project.write("prompts/main.md", "Example: do you ship to\nCyprus by sea? Yes.")
    done = dataset("check", "--json", "found.json").expect(1, "FAULTY", "e lacks 1 fact: 20")
    (result,) = project.read_json("found.json")["datasets"]
    assert {(one["kind"], *one["rows"]) for one in result["findings"]} == {
        ("repeated_id", "a"),
        ("duplicate", "a", "b"),
        ("holdout_leak", "c", "h1"),
        ("holdout_leak", "d", "h2"),
        *(
            (kind, one)
            for kind in ("fact_not_in_reference", "not_in_corpus")
            for one in ("e", "h1")
        ),
        ("in_prompt", "e"),
        ("near_duplicate", "f", "g"),
        ("thin_tag", "e"),
        ("mistyped_column",),
    }
    assert "zebra" not in (done.out + project.read("found.json")).lower()


def found(project, dataset, *arguments):
    dataset("check", *arguments, "--json", "found.json")
    (result,) = project.read_json("found.json")["datasets"]
    return {(one["kind"], *one["rows"]) for one in result["findings"]}


def test_one_question_in_another_setting_is_no_duplicate(project, dataset):
    free, pro = {"plan": "free"}, {"plan": "pro"}
    rows = [
        *(row("a", LONG, vars=free), held("b", LONG, vars=pro), row("c", LONG, vars=free)),
        *(row("d", LONG, turns=["Yes."]), row("e", LONG, turns=["No."]), row("f", LONG, goal="x")),
        row("g", {"text": "Tea?", "rules": LONG * 9, **free}),
        *(row("h", {"text": "Tea?", "rules": LONG * 9, **pro}), row("i", {"text": "Ink?"})),
        *(held("j", {"text": "Maps?", "rules": LONG * 9, **pro}), held("k", {"text": "ink"})),
    ]
    project.write_jsonl(SET, rows)
    assert found(project, dataset) == {("duplicate", "a", "c"), ("holdout_leak", "i", "k")}


def test_check_reads_turns_and_every_expected_key_from_a_spreadsheet(project, dataset):
    header = ["id", "input", "reference", "Must not mention", "Patterns", "Turns", "State"]
    turn = '[{"input": "And?", "expected": {"reference": "No.", "facts": ["yes"]}}]'
    rows = [
        ["fine", "Tea?", "It is 5 TL.", "free; gift", r"\d TL", "Hot?\nThanks.", '{"a": 1}'],
        ["says", "Ink?", "It is free.", "free", "", "", ""],
        ["lacks", "Maps?", "No.", "", r"\d", "", ""],
        ["pattern", "Pens?", "", "", "(", "", ""],
        ["state", "Bags?", "", "", "", "", "paid"],
        ["turns", "Cups?", "", "", "", '[{"input": "a"},', ""],
        ["turn", "Hats?", "", "", "", turn, ""],
    ]
    write_table(project.root / "set.xlsx", header, rows)
    assert found(project, dataset, "set.xlsx") == {
        ("forbidden_in_reference", "says"),
        ("pattern_not_in_reference", "lacks"),
        ("fact_not_in_reference", "turn"),
        *(("unreadable", one) for one in ("pattern", "state", "turns")),
    }


def test_diff_tells_the_plans_of_one_question_apart(project, dataset):
    project.write("a.csv", "question,plan,forbidden\nTea?,free,gift\n")
    project.write("b.csv", "question,plan,forbidden\nTea?,pro,\nTea?,free,sale\n")
    done = dataset("diff", "a.csv", "b.csv", "--field", "vars.plan=plan")
    done.expect(0, "1 added, 0 removed, 1 changed", 'Tea? {"plan": "pro"}', "gift -> sale")
    project.write("b.csv", "question,plan,forbidden\nTea?,free,sale\n")
    dataset("diff", "a.csv", "b.csv").expect(0, "A baseline of the old rows does not cover these")


def test_check_says_what_it_could_not_check(project, dataset):
    project.write_jsonl("rows.jsonl", [row("a", "Tea?", relevant=["x"])])
    dataset("check", "rows.jsonl").expect(0, "Not checked: relevant ids", "Not checked: rows in")
    dataset("check").expect(2, "name the file to check")


def test_the_sets_of_this_repository_are_sound(project):
    project.root = REPOSITORY
    project.evaltasks("dataset", "check").expect(0, "OK  datasets/policy_qa/")


def test_near_duplicates_are_those_that_comparing_every_pair_finds():
    draw = random.Random(0)
    words = ["".join(draw.choices("abcdeçğ五天", k=5)) for _ in range(300)]
    texts = [" ".join(draw.choices(words, k=draw.randint(5, 14))) for _ in range(100)]
    texts += [text[:-5] + draw.choice(words) for text in texts]
    every = {(a, b) for a, b in combinations(range(200), 2) if likeness(texts[a], texts[b]) >= NEAR}
    found = near_pairs(texts, range(200), [n % 3 == 0 for n in range(200)])
    assert {(a, b) for a, b, _ in found} == every
    assert 30 < len(every) < 100


def test_diff_shows_changes_but_no_holdout_text(project, dataset):
    old = [row("a", "Tea?"), row("b", "Pens?"), row("c", "Ink?"), held("h", "zebra", note="zebra")]
    new = [
        row("a", "Tea?", facts=["yes"]),
        row("c", "Ink?"),
        row("h", "zebra 2"),
        row("n", "zebra"),
    ]
    project.write_jsonl("v1.jsonl", old)
    project.write_jsonl("v2.jsonl", reversed(new))
    done = dataset("diff", "v1.jsonl", "v2.jsonl", "--json", "diff.json")
    done.expect(0, "1 added, 1 removed, 2 changed, 1 the same", "- b: Pens?", "holdout -> dev")
    done.expect(0, 'expected.facts: (none) -> ["yes"]')
    assert "zebra" not in done.out + project.read("diff.json")


def test_diff_reads_a_workbook_at_a_git_ref(project, dataset):
    write_table(project.root / "sets/a.xlsx", ["id", "input"], [["a", "Tea?"]])
    who = ("-c", "user.name=test", "-c", "user.email=test@example.com")
    for command in (("init",), ("add", "sets"), (*who, "commit", "-m", "Add")):
        git(project.root, *command)
    dataset("diff", "sets/a.xlsx").expect(0, "SAME")
    write_table(project.root / "sets/a.xlsx", ["id", "input"], [["a", "Coffee?"]])
    dataset("diff", "HEAD:sets/a.xlsx").expect(0, "input: Tea? -> Coffee?")
    dataset("diff", "nowhere:sets/a.xlsx").expect(2, "git cannot show it")


def test_rotate_moves_used_rows_with_their_paraphrases(project, dataset):
    rows = [held("h1", LONG, group="g"), held("h2", "Wet atlas?", group="g"), held("h3", "Pens?")]
    path = project.write_jsonl(SET, [row("a", "Tea?"), *rows])
    before, rotate = project.read(SET), ("rotate", SET, "--fresh", "new.csv")
    project.write("new.csv", f"id,question\nn,{LONG} today\n")
    dataset(*rotate).expect(2, "nothing to rotate")
    Ledger.of(path, project.root).add(HoldoutUse("now", "v1.jsonl", "qa", "1", "ci", None, ["h1"]))
    dataset("check").expect(0, "3 held out (1 use)")
    dataset(*rotate).expect(2, "not fresh: holdout n and dev h1")
    project.write("new.csv", "id,question\nn,Maps?\n")
    dataset(*rotate).expect(0, "2 used rows moved to dev, 1 fresh")
    written = project.read_jsonl("datasets/qa/v2.jsonl")
    assert [one["id"] for one in written if one.get("split") == "holdout"] == ["h3", "n"]
    assert (len(written), project.read(SET)) == (5, before)
    dataset("check").expect(0, "v2.jsonl: 5 rows, 2 held out (0 uses)")
    dataset(*rotate).expect(2, "later version already")
