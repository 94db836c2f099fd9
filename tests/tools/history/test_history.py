"""`evaltasks history`."""

from dataclasses import replace

import pytest

from evaltasks.baselines.history import HistoryEntry, Override
from evaltasks.tools.history.trend import merges_of

# As the first release wrote them.
RELEASED = [
    {"format": 1, "created": f"2027-01-0{day}T10:00:00+00:00", "dataset_hash": "d1", "rows": 100}
    | {"metrics": {"facts": score}, "commit": f"abcdef{day}"}
    for day, score in enumerate([0.90, 0.89, 0.88, 0.87, 0.86, 0.85], 1)
]


def entries(*changes):
    first = HistoryEntry(1, "0", "d1", 100, {"m": 0.9})
    later = (
        replace(first, created=str(at), metrics={"m": m}, **more)
        for at, (m, more) in enumerate(changes, 1)
    )
    return [first, *later]


def slides(merges):
    return [one.entry.metrics["m"] - one.anchor["m"] for one in merges]


def test_small_losses_add_up_until_the_anchor_moves():
    moved = {"anchor_moved": True, "override": Override("me", "why")}
    merges = merges_of(entries((0.88, {}), (0.86, {}), (0.7, moved), (0.69, {})))
    assert slides(merges) == pytest.approx([0, -0.02, -0.04, 0, -0.01])
    assert [one.anchored for one in merges] == [True, False, False, True, False]


def test_the_slide_is_carried_over_an_edit_unless_the_entry_has_its_own():
    edited = {"dataset_hash": "d2"}
    merges = merges_of(
        entries((0.86, {}), (0.5, edited), (0.49, edited | {"since_anchor": {"m": -0.1}}))
    )
    assert slides(merges) == pytest.approx([0, -0.04, -0.04, -0.1])
    assert [one.edits for one in merges] == [[], [], ["rows edited"], []]


def test_a_release_moves_the_anchor_without_an_entry():
    assert slides(merges_of(entries((0.8, {}), (0.7, {})), "1")) == pytest.approx([0, 0, -0.1])


def test_a_released_history_shows_its_slide(project):
    project.write_jsonl("baselines/history/qa.jsonl", RELEASED)
    done = project.evaltasks("history", "--json", "h.json", "--html", "h.html").expect(0)
    lines = [" ".join(line.split()) for line in done.out.splitlines()]
    assert lines[0] == "HISTORY qa, 6 baselines, 2027-01-01 to 2027-01-06"
    assert {"2027-01-01 abcdef1 0.900 A", "facts 0.900 0.900 0.850 -0.050"} <= set(lines)
    last = project.read_json("h.json")["tasks"][0]["merges"][-1]
    assert (last["commit"], last["metrics"], last["anchor"]) == (
        "abcdef6",
        {"facts": 0.85},
        {"facts": 0.9},
    )
    assert "abcdef6" in project.read("h.html")


def test_what_is_missing_or_damaged_gets_one_message(project):
    project.evaltasks("history").expect(2, "no history yet", "evaltasks baseline")
    project.write_jsonl("baselines/history/policy_qa.jsonl", RELEASED)
    project.evaltasks("history", "policyqa").expect(2, "did you mean policy_qa")
    project.write_jsonl("baselines/history/policy_qa.jsonl", [RELEASED[0] | {"rows": "many"}])
    project.evaltasks("history").expect(2, "policy_qa.jsonl", "line 1", "rows")


def test_the_base_has_its_own_history_and_names_its_commits(project):
    def commit(subject):
        project.call("git", "add", "-A").expect(0)
        who = ("-c", "user.name=test", "-c", "user.email=test@example.com")
        project.call("git", *who, "commit", "-m", subject).expect(0)
        return project.call("git", "rev-parse", "HEAD").out.strip()

    project.call("git", "init", "-b", "main").expect(0)
    measured = RELEASED[0] | {"commit": commit("Shorten the prompt")}
    project.write_jsonl("baselines/history/qa.jsonl", [measured])
    commit("Take a baseline")
    project.write_jsonl("baselines/history/qa.jsonl", RELEASED)
    project.evaltasks("history", "--base", "main").expect(0, "1 baseline,", "Shorten the prompt")
