"""What is timed through `evaltasks` and `inspect`. Each job yields names with their costs."""

from dataclasses import replace

from benchmarks.wide.project import JUDGE, RULES, SET, SOLVERS, Project, Shape
from benchmarks.wide.texts import golden_row
from evaltasks.common.files.jsonl import write_jsonl

USUAL = Shape()


def solvers(folder, times):
    for solver in SOLVERS:
        project = Project(folder / solver, replace(USUAL, rows=USUAL.rows * times, solver=solver))
        yield f"{solver}, inspect eval", project.inspect("eval tasks/qa.py")
        project.evaltasks("baseline")
        yield f"{solver}, run", project.evaltasks("run")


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
