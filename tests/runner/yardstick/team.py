"""A team's repository: the task `qa` on main, with its baseline committed."""

import json
import re
import shlex

from tests.cli.ci.repository import Repository

BASE = ("--base", "main")
SHOP = """
import json
import os
from pathlib import Path

ANSWERS = json.loads((Path(__file__).parent / "answers.json").read_text())


def answer(question):
    with open(os.environ["ASKED"], "a") as asked:
        asked.write(question + "\\n")
    return ANSWERS[question]
"""
TASK = """
from inspect_ai import Task, task
from inspect_ai.dataset import json_dataset
from inspect_ai.model import ModelOutput
from inspect_ai.scorer import Score, accuracy, includes, mean, scorer
from inspect_ai.solver import solver, system_message

from evaltasks import *
{code}

@task
def qa(tier: str = "full") -> Task:
    return Task(dataset={dataset}, solver={solver}, scorer=[{scorers}])
"""
GOLDEN = 'golden("rows.jsonl", tier=tier)'
SYSTEM = 'python_system("shop:answer")'


def row(number, fact="right", **fields):
    return {"id": f"r{number:03}", "input": f"q{number}", "expected": {"facts": [fact]}} | fields


class Team(Repository):
    """The system reads `answers.json`, which nothing names as one of its files."""

    def __init__(self, folder):
        super().__init__(folder / "project")
        self._asked = folder / "asked"
        self._asked.touch()
        self.env["ASKED"] = str(self._asked)
        self.create(folder / "origin.git")
        self.write("shop.py", SHOP)

    def set_up(self, size=20, scorers="key_facts()", **task):
        self.rows(map(row, range(size)))
        self.says(["right"] * (size + 10))
        return self.declare(scorers, **task)

    def rows(self, rows):
        self.write_jsonl("rows.jsonl", rows)

    def says(self, replies):
        self.answer(replies)

    def declare(self, scorers="key_facts()", code="", dataset=GOLDEN, solver=SYSTEM):
        text = TASK.format(code=code, dataset=dataset, solver=solver, scorers=scorers)
        self.write("tasks/qa.py", text)
        return self

    def edit(self, name, old, new):
        assert old in self.read(name)
        self.write(name, self.read(name).replace(old, new))

    def branch(self, *options):
        """Take main's baseline, and begin a change."""
        self.evaltasks("run", *options).expect(2, "no baseline")
        self.evaltasks("baseline").expect(0)
        self.commit()
        self.git("checkout", "-q", "-b", "change")
        self.asked()
        return self

    def asked(self):
        """The questions that the system got since the last call."""
        questions = self._asked.read_text().split()
        self._asked.write_text("")
        return questions

    def pull_request(self, *options):
        self.commit()
        return self.evaltasks("run", *BASE, "--json", self._asked.with_name("out.json"), *options)

    def result(self):
        return json.loads(self._asked.with_name("out.json").read_text())["tasks"][0]

    def follow(self, done):
        """Run the last command that a report advises."""
        command = re.findall(r": (evaltasks [^\n]*)", done.out)[-1]
        return self.call(*shlex.split(command.replace('"..."', "intended")))
