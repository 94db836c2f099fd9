"""Runs to compare: logs made by the real command, and records made by hand."""

from evaltasks.common.policy import Policy
from evaltasks.tools.compare.decide import decide
from evaltasks.tools.labels.file import Labels

TASK = """
from inspect_ai import Task, task

from evaltasks import *


@task
def qa(system: str) -> Task:
    solver = recorded(system + ".jsonl")
    return Task(dataset=golden("rows.jsonl"), solver=solver, scorer=[{scorers}])
"""


def log_answers(project, rows, answers, scorers="key_facts()"):
    """A log for each system in `answers`, which has its reply to each row in turn."""
    project.write_jsonl("rows.jsonl", rows)
    project.write("tasks/qa.py", TASK.format(scorers=scorers))
    for system, replies in answers.items():
        lines = (
            {"id": row["id"], **(reply if isinstance(reply, dict) else {"answer": reply})}
            for row, reply in zip(rows, replies, strict=True)
        )
        project.write_jsonl(f"{system}.jsonl", lines)
    axis = [word for system in answers for word in ("-T", f"system={system}")]
    project.evaltasks("compare", "--run", *axis, "--json", "cells.json").expect(0)
    return [run["logs"][0] for run in project.read_json("cells.json")["runs"]]


def table_of(**runs):
    return decide(runs, Labels(), Policy())


def spending(run, seconds=None, usd=None):
    for row in run.rows.values():
        for attempt in row.attempts:
            attempt.seconds, attempt.usd = seconds, usd
    return run
