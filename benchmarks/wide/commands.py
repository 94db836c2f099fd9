"""What is timed through `evaltasks` and `inspect`. Each job yields names with their costs."""

import json
import random
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from benchmarks.wide.project import JUDGE, PROGRAMS, RULES, SET, SOLVERS, Project, Shape
from benchmarks.wide.texts import golden_row, prose
from evaltasks.common.files.jsonl import write_jsonl

USUAL = Shape()


def solvers(folder, times):
    for name, solver in SOLVERS.items():
        project = Project(folder / name, replace(USUAL, rows=USUAL.rows * times, solver=solver))
        yield f"{name}, inspect eval", project.inspect("eval tasks/qa.py")
        project.evaltasks("baseline")
        yield f"{name}, run", project.evaltasks("run --fresh")


def shapes(folder, times):
    ranks = [f"ndcg({k + 2})" for k in range(len(RULES) * (times - 1))]
    grown = {
        "answers": replace(USUAL, characters=3000 * times),
        "metrics": replace(USUAL, scorers=(*RULES, *ranks)),
        "epochs": replace(USUAL, epochs=2 * times),
        "Inspect's scorer": replace(USUAL, rows=USUAL.rows * times, scorers=(*RULES, "includes()")),
    }
    for number, (name, shape) in enumerate(grown.items()):
        project = Project(folder / str(number), shape)
        yield f"{name}, inspect eval", project.inspect("eval tasks/qa.py")
        project.evaltasks("baseline")
        project.revise(1)
        yield f"{name}, run", project.evaltasks("run")
        yield f"{name}, gate", project.evaltasks("gate")


def commands(folder, times):
    shape = replace(USUAL, rows=USUAL.rows * times, scorers=(*RULES, JUDGE))
    project = Project(folder, shape)
    _write_inputs(project)
    yield "run, judging every row", project.first_run()
    yield "baseline", project.evaltasks("baseline")
    project.revise(1)
    for line in (
        "run --estimate",
        "run",
        "gate --json gate.json --markdown gate.md --junit gate.xml",
        "compare logs --html compare.html",
        "compare logs --cascade --check invented_numbers",
        "compare logs --pairwise --model-role grader=openai-api/loop/winner",
        "run --early-stop",
        "run --regrade",
        "calibrate",
        "review --export sheet.xlsx --by benchmark",
        "health",
        f"dataset check {SET}",
        f"dataset diff {SET} edited.jsonl",
        f"dataset import {SET} imported.jsonl",
        "dataset export qa exported",
        f"dataset rotate {SET} --fresh unseen.jsonl",
        "monitor traces.jsonl --state state --task qa --reference 100",
        "init starter",
    ):
        yield line, project.evaltasks(line, exit_codes=(0, 1))


def authoring(folder, times):
    rows = USUAL.rows * times
    project = Project(folder, replace(USUAL, rows=rows))
    project.first_run()
    project.evaltasks("baseline")
    yield "try, ten rows of the set", project.evaltasks("try")
    yield "try --failing", project.evaltasks("try --failing")
    script = "import evaltasks; assert evaltasks.run().passed"
    yield "evaltasks.run", project.call(PROGRAMS / "python", "-c", script)
    project.revise(1)
    project.evaltasks("run")
    project.evaltasks("baseline")
    _lengthen_history(folder / "baselines/history/qa.jsonl", rows)
    yield "history, a merge for each row", project.evaltasks("history --json h.json --html h.html")
    corpus = ({"id": n, "text": f"Use code {n}. {prose(f'page {n}', 3000)}"} for n in range(rows))
    write_jsonl(folder / "corpus.jsonl", corpus)
    draft = f"dataset draft corpus.jsonl drafts.jsonl --rows {rows // 4}"
    yield "dataset draft", project.evaltasks(f"{draft} --model openai-api/loop/writer")


def yardstick(folder, times):
    """Under `--base`, with 5% of the answers changed."""
    project = Project(folder, replace(USUAL, rows=USUAL.rows * times))
    project.first_run()
    project.evaltasks("baseline")
    git = ("git", "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com")
    (folder / ".gitignore").write_text("logs\noutput.txt\n__pycache__\n.*/\n")
    for line in ("init -b main", "add -A", "commit -m main", "switch -c change"):
        project.call(*git, *line.split())
    project.revise(1)
    yield "run, the same yardstick", project.evaltasks("run --base main")
    rows = [golden_row(row) for row in range(project.shape.rows)]
    for row in rows[::20]:
        row["facts"] = row["facts"][:1]
    write_jsonl(folder / SET, rows)
    yield "run, 5% of the rows edited", project.evaltasks("run --base main")
    task = folder / "tasks/qa.py"
    task.write_text(task.read_text().replace("key_facts()", "key_facts(locale='tr')"))
    yield "run, a scorer edited too", project.evaltasks("run --base main")
    yield "gate, after that", project.evaltasks("gate --base main")


def _lengthen_history(path, merges):
    last, draw = json.loads(path.read_text().splitlines()[-1]), random.Random(0)
    start = datetime(2026, 1, 1, tzinfo=UTC)
    entries = (
        {
            **last,
            "created": (start + timedelta(hours=merge)).isoformat(),
            "metrics": {name: draw.uniform(0.8, 0.9) for name in last["metrics"]},
        }
        for merge in range(merges)
    )
    write_jsonl(path, entries)


def _write_inputs(project):
    replies, rows = project.replies(1), range(project.shape.rows)
    label = {True: "correct", False: "incorrect"}
    labels = (
        {**reply, "label": label["refund" in reply["answer"]], "by": "script"}
        for reply in replies[::2]
    )
    traces = (
        {**reply, "time": 1_790_000_000 + row, "input": golden_row(row)["input"]}
        for row, reply in enumerate(replies)
    )
    write_jsonl(project.folder / "datasets/qa/labels.jsonl", labels)
    write_jsonl(project.folder / "traces.jsonl", traces)
    few = len(rows) // 20
    write_jsonl(project.folder / "edited.jsonl", (golden_row(row + few) for row in rows))
    write_jsonl(project.folder / "unseen.jsonl", (golden_row(-row) for row in range(1, few)))
