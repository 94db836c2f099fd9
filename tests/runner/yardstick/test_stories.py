"""Seeded stories of a team: changes of every kind, alone and together, merged and refreshed.

For a longer search: STORIES=100 pytest tests/runner/yardstick/test_stories.py
"""

import json
import os
import random
from dataclasses import dataclass, field, replace

import pytest

from tests.runner.yardstick.team import row
from tests.support.model_server import GRADER

pytestmark = pytest.mark.slow
CHANGES = 3
QUESTIONS = 60
MUCH_WORSE = 0.3
ANSWERS = ("right", "wrong", "right, at very great length", "right, you fool")
SCORER = """
MOST = {most}


@scorer(metrics=[mean()])
def short():
    return check_scorer("short", lambda case: Outcome(float(len(case.answer) <= MOST), ""))
"""


@dataclass(frozen=True)
class Shop:
    """All that a commit holds, from which the test works out the scores by itself."""

    answers: tuple = ("right",) * QUESTIONS
    facts: dict = field(default_factory=lambda: dict.fromkeys(range(24), "right"))
    most: int | None = 20
    lenient: bool = False
    tolerance: float = 0.02

    def scores(self, answers):
        """Of these answers, by this yardstick."""
        given = [(answers[number], fact) for number, fact in self.facts.items()]
        checks = {
            "key_facts": lambda answer, fact: fact in answer,
            "short": lambda answer, _: len(answer) <= (self.most or 1000),
            "judged": lambda answer, _: self.lenient or "fool" not in answer,
        }
        return {
            name: sum(check(*one) for one in given) / len(given) for name, check in checks.items()
        }

    def write(self, team):
        team.says(self.answers)
        team.rows(row(number, fact) for number, fact in self.facts.items())
        scorers = 'key_facts(), rubric_judge("rubric.md")' + ", short()" * bool(self.most)
        team.declare(scorers, SCORER.format(most=self.most))
        tone = "lenient" if self.lenient else "strict"
        team.write("rubric.md", f"---\nname: judged\nversion: 1\n---\nBe {tone}.")
        limits = f"tolerance: {self.tolerance}, hard_limit: {max(self.tolerance, 0.1)}"
        team.write("evaltasks.yaml", f"{{{limits}, repeats: 1}}")


def judge(request):
    asked = json.dumps(request["messages"])
    good = "Be lenient" in asked or "fool" not in asked
    return json.dumps({"reason": "so", "verdict": "correct" if good else "incorrect"})


def change_the_system(shop, draw):
    rows = draw.sample(sorted(shop.facts), draw.choice([1, len(shop.facts) * 2 // 3]))
    answer = draw.choice(ANSWERS)
    answers = (answer if number in rows else old for number, old in enumerate(shop.answers))
    return replace(shop, answers=tuple(answers))


def fit_the_rows(shop, draw):
    return replace(shop, facts={number: shop.answers[number][:5] for number in shop.facts})


def drop_rows(shop, draw):
    worst_first = sorted(shop.facts, key=lambda number: shop.answers[number] == "right")
    kept = worst_first[draw.choice([1, len(worst_first) // 3]) :]
    return replace(shop, facts={number: shop.facts[number] for number in sorted(kept)})


def add_rows(shop, draw):
    first = max(shop.facts) + 1
    return replace(shop, facts=shop.facts | dict.fromkeys(range(first, first + 4), "right"))


def edit_the_scorer(shop, draw):
    return replace(shop, most=draw.choice([None, 8, 20, 500, 500]))


def edit_the_rubric(shop, draw):
    return replace(shop, lenient=not shop.lenient)


def edit_the_policy(shop, draw):
    return replace(shop, tolerance=draw.choice([0.01, 0.05, 1]))


EDITS = (fit_the_rows, drop_rows, add_rows, edit_the_scorer, edit_the_rubric, edit_the_policy)


def refresh(team):
    team.git("push", "-q", "origin", "main")
    team.evaltasks("run", "--base", "HEAD", "--for-baseline", *GRADER)
    team.evaltasks("baseline", "--push").expect(0, "ACCEPTED")


@pytest.mark.parametrize("seed", range(int(os.environ.get("STORIES", "2"))))
def test_a_much_worse_system_takes_an_override_and_the_advice_always_works(
    team, model_server, seed
):
    draw, main, overrides = random.Random(seed), Shop(), 0
    model_server.script = judge
    main.write(team)
    team.commit()
    refresh(team)
    for _ in range(CHANGES):
        change = change_the_system(main, draw) if draw.random() < 0.75 else main
        for edit in draw.sample(EDITS, draw.randint(0, 3)):
            change = edit(change, draw)
        team.git("checkout", "-q", "-B", "change")
        change.write(team)
        done, message = team.pull_request(*GRADER), "Merge"

        before, after = main.scores(main.answers), main.scores(change.answers)
        drop = max(before[name] - after[name] for name in before)
        if drop >= max(MUCH_WORSE, main.tolerance + 0.1):
            assert done.code != 0, done.out
        shrinks = main.facts.keys() - change.facts.keys() or (main.most and not change.most)
        if change.answers == main.answers and not shrinks:
            done.expect(0)

        if done.code:
            done.expect(done.code, 'If this is intended: --override "<reason>"')
            team.pull_request("--override", "intended", *GRADER).expect(0)
            message, overrides = "Merge\n\nEval-Override: intended", overrides + 1
        team.git("checkout", "-q", "main")
        team.git("merge", "-q", "--no-ff", "-m", message, "change")
        refresh(team)
        main = change

    team.pull_request(*GRADER).expect(0)
    history = team.git("show", "origin/eval-baselines:history/qa.jsonl").split("\n")
    assert sum("override" in json.loads(line) for line in history) == overrides
