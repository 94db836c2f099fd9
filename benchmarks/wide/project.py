"""A generated project of a given shape, and the commands that are timed in it."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

from benchmarks.speed import process
from benchmarks.speed.services import URL
from benchmarks.speed.tools import INSPECT_KEYS
from benchmarks.wide.texts import golden_row, reply
from evaltasks.common.files.jsonl import write_jsonl

PROGRAMS = Path(os.environ.get("PROGRAMS") or Path(sys.executable).parent)
SETTINGS = {**INSPECT_KEYS, "OPENAI_BASE_URL": f"{URL}/model/v1", "OPENAI_API_KEY": "loopback-only"}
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

def chat(messages):
    return answer(messages[0]["content"])
"""
CLIENT = """
from openai import AsyncOpenAI
from shop import answer

client = AsyncOpenAI()

def chat(question):
    return [{"role": "user", "content": f"{question} {answer(question)['answer']}"}]

async def ask(question):
    reply = await client.chat.completions.create(model="shop", messages=chat(question))
    return reply.choices[0].message.content

def streaming(tokens):
    async def ask(question):
        more = {"stream": True, "max_tokens": tokens}
        stream = await client.chat.completions.create(model="shop", messages=chat(question), **more)
        async for chunk in stream:
            yield chunk.choices[0].delta.content
    return ask

short, long = streaming(200), streaming(2000)
"""
FILES = {
    "evaltasks.yaml": "budget: {tokens: null}\n",
    "shop.py": SHOP,
    "client.py": CLIENT,
    "prompt.md": "---\nname: shop\nversion: 1\nmodel: openai-api/loop/verdict\n---\nAnswer.\n",
    "rubric.md": "---\nname: judged\nversion: 1\nmodel: openai-api/loop/verdict\n---\nIs it so?\n",
}


@dataclass(frozen=True)
class Shape:
    rows: int = 200
    characters: int = 1000
    """Of an answer, and of each of its five passages."""
    epochs: int = 1
    solver: str = SOLVERS["python_system"]
    scorers: tuple[str, ...] = RULES
    turns: int = 0


class Project:
    def __init__(self, folder, shape):
        self.folder, self.shape = Path(folder), shape
        scorers = ", ".join(shape.scorers)
        task = TASK.format(set=SET, solver=shape.solver, scorers=scorers, epochs=shape.epochs)
        (self.folder / "tasks").mkdir(parents=True)
        for name, text in {**FILES, "tasks/qa.py": task}.items():
            (self.folder / name).write_text(text)
        write_jsonl(self.folder / SET, (golden_row(row, shape.turns) for row in range(shape.rows)))
        self.revise(0)

    def replies(self, revision):
        return [reply(row, self.shape.characters, revision) for row in range(self.shape.rows)]

    def revise(self, revision):
        write_jsonl(self.folder / "replies.jsonl", self.replies(revision))

    def call(self, program, *arguments, exit_codes=(0,)):
        return process.run([program, *arguments], self.folder, SETTINGS, exit_codes)

    def evaltasks(self, line, exit_codes=(0,)):
        return self.call(PROGRAMS / "evaltasks", *line.split(), exit_codes=exit_codes)

    def inspect(self, line):
        return self.call(PROGRAMS / "inspect", *line.split(), "--display", "none")

    def first_run(self):
        """It ends in exit code 2, as there is no baseline. `baseline` then checks its log."""
        return self.evaltasks("run", exit_codes=(2,))
