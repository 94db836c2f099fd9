"""A throwaway project, driven through the real commands."""

import json
import os
import subprocess
import textwrap
from dataclasses import dataclass
from pathlib import Path

from tests.support.warm import BIN, warm_commands

REPOSITORY = Path(__file__).parents[2]

TASK = """
from inspect_ai import Task, task

from evaltasks import *


@task
def {name}(tier: str = "full") -> Task:
    return Task(dataset=golden("rows.jsonl", tier=tier), solver={solver}, scorer=[{scorers}])
"""

SYSTEM = """
import json
from pathlib import Path

ANSWERS = json.loads((Path(__file__).parent / "answers.json").read_text(encoding="utf-8"))


def answer(question):
    if ANSWERS[question] is None:
        raise RuntimeError("the shop is closed")
    return ANSWERS[question]
"""

RUBRIC = "---\nname: judged\nversion: 1\n---\nThe answer is correct when it is right.\n"


@dataclass
class Done:
    code: int
    out: str
    """Both streams."""

    def expect(self, code, *texts):
        assert self.code == code, self.out
        assert "Traceback" not in self.out, self.out
        for text in texts:
            assert text in self.out, self.out
        return self


class Project:
    def __init__(self, root):
        self.root = Path(root)
        self.root.mkdir(parents=True, exist_ok=True)
        ambient = ("INSPECT_", "GITHUB_", "EVALTASKS_", "OPENAI_", "OLLAMA_", "CI_")
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(ambient)}
        # A module rewritten within a second would otherwise be read from its stale bytecode.
        self.env |= {
            "PYTHONDONTWRITEBYTECODE": "1",
            "PATH": os.pathsep.join([str(warm_commands()), str(BIN), os.environ["PATH"]]),
        }
        self.write("evaltasks.yaml", "")

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text), encoding="utf-8")
        return path

    def read(self, name):
        return (self.root / name).read_text(encoding="utf-8")

    def write_jsonl(self, name, objects):
        return self.write(name, "".join(json.dumps(one) + "\n" for one in objects))

    def read_json(self, name):
        return json.loads(self.read(name))

    def read_jsonl(self, name):
        return [json.loads(line) for line in self.read(name).split("\n") if line]

    def task(self, scorers="key_facts()", solver=None, name="qa"):
        solver = solver or 'python_system("shop:answer", sources=["answers.json"])'
        self.write(f"tasks/{name}.py", TASK.format(name=name, solver=solver, scorers=scorers))

    def quiz(self, rows, scorers="key_facts()"):
        """The task `qa`: row `r007` asks `q7` and expects the fact `right`, as every answer has."""
        expected = {"facts": ["right"], "reference": "It is so."}
        lines = ({"id": f"r{i:03}", "input": f"q{i}", "expected": expected} for i in range(rows))
        self.write_jsonl("rows.jsonl", lines)
        self.write("shop.py", SYSTEM)
        self.write("rubric.md", RUBRIC)
        self.answer([f"right {i}" for i in range(rows)])
        self.task(scorers)
        return self

    def answer(self, replies):
        """The reply to each question in turn. None makes the system raise."""
        self.write("answers.json", json.dumps({f"q{i}": one for i, one in enumerate(replies)}))

    def use(self, server):
        """Point `openai-api/loop/NAME` at a `ModelServer`."""
        self.env |= {"LOOP_BASE_URL": f"{server.url}/v1", "LOOP_API_KEY": server.key}

    def start(self, *command, cold=False):
        """`cold` starts a new interpreter as a user's shell does, which takes seconds."""
        path = f"{BIN}{os.pathsep}" * cold + self.env["PATH"]
        return subprocess.Popen(
            [str(part) for part in command],
            cwd=self.root,
            env=self.env | {"PATH": path},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )

    def call(self, *command, timeout=600, cold=False):
        with self.start(*command, cold=cold) as process:
            try:
                out, _ = process.communicate(timeout=timeout)
            finally:
                process.kill()
        return Done(process.returncode, out)

    def evaltasks(self, *arguments, cold=False):
        return self.call("evaltasks", *arguments, cold=cold)

    def inspect_eval(self, *arguments, task="tasks/qa.py"):
        return self.call("inspect", "eval", task, "--display", "none", *arguments)

    def take_baseline(self, *arguments):
        self.inspect_eval(*arguments).expect(0)
        self.evaltasks("baseline").expect(0)

    def logs(self):
        """Oldest first."""
        return sorted((self.root / "logs").glob("*.eval"), key=lambda log: log.stat().st_mtime)

    def stored_text(self):
        """All that the project holds, with its logs unpacked, for tests that look for a leak."""
        from inspect_ai.log import read_eval_log

        files = (
            path for path in self.root.rglob("*") if path.is_file() and ".git" not in path.parts
        )
        return "\n".join(
            read_eval_log(path).model_dump_json()
            if path.suffix == ".eval"
            else path.read_text("latin-1")
            for path in files
        )
