"""A generated project of a given shape, and the commands that are timed in it."""

from dataclasses import dataclass
from pathlib import Path

from benchmarks.speed import process
from benchmarks.speed.services import URL
from benchmarks.speed.tools import EVALTASKS, INSPECT_KEYS
from benchmarks.wide.texts import golden_row, reply
from evaltasks.common.files.jsonl import write_jsonl

SET = "datasets/qa/v1.jsonl"
SOLVERS = {
    "python_system": 'python_system("shop:answer", sources=["replies.jsonl"])',
    "prompt_system": 'prompt_system("prompt.md", "shop:answer")',
    "http_system": f'http_system("{URL}/system/main/0")',
    "command_system": 'command_system(["cat"])',
    "recorded": 'recorded("replies.jsonl")',
}
RULES = ("key_facts()", "invented_numbers()", "pii_leak()", "ndcg(1)")
JUDGE = 'rubric_judge("rubric.md")'
TASK = """
from inspect_ai import Task, task
from inspect_ai.scorer import includes

from evaltasks import *

@task
def qa():
    return Task(golden("{set}"), solver={solver}, scorer=[{scorers}], epochs={epochs})
"""
SHOP = """
import json
from pathlib import Path

with Path(__file__).with_name("replies.jsonl").open(encoding="utf-8") as lines:
    REPLIES = list(map(json.loads, lines))

def answer(question):
    return REPLIES[int(question.split()[1].rstrip(":"))]
"""
FILES = {
    "evaltasks.yaml": "budget: {tokens: null}\n",
    "shop.py": SHOP,
    "prompt.md": "---\nname: shop\nversion: 1\nmodel: openai-api/loop/verdict\n---\nAnswer.\n",
    "rubric.md": "---\nname: judged\nversion: 1\nmodel: openai-api/loop/verdict\n---\nIs it so?\n",
}


@dataclass(frozen=True)
class Shape:
    rows: int = 200
    characters: int = 1000
    """Of an answer, and of each of its five passages."""
    epochs: int = 1
    solver: str = "python_system"
    scorers: tuple[str, ...] = RULES


class Project:
    def __init__(self, folder, shape):
        self.folder, self.shape = Path(folder), shape
        solver, scorers = SOLVERS[shape.solver], ", ".join(shape.scorers)
        task = TASK.format(set=SET, solver=solver, scorers=scorers, epochs=shape.epochs)
        (self.folder / "tasks").mkdir(parents=True)
        for name, text in {**FILES, "tasks/qa.py": task}.items():
            (self.folder / name).write_text(text)
        write_jsonl(self.folder / SET, map(golden_row, range(shape.rows)))
        self.revise(0)

    def replies(self, revision):
        return [reply(row, self.shape.characters, revision) for row in range(self.shape.rows)]

    def revise(self, revision):
        write_jsonl(self.folder / "replies.jsonl", self.replies(revision))

    def evaltasks(self, line, exit_codes=(0,)):
        return process.run([EVALTASKS, *line.split()], self.folder, INSPECT_KEYS, exit_codes)

    def inspect(self, line):
        command = [EVALTASKS.with_name("inspect"), *line.split(), "--display", "none"]
        return process.run(command, self.folder, INSPECT_KEYS)

    def first_run(self):
        """It ends in exit code 2, as there is no baseline. `baseline` then checks its log."""
        return self.evaltasks("run", exit_codes=(2,))
