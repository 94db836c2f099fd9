"""Conversations, streams and replay, through `evaltasks run`."""

from dataclasses import replace

from benchmarks.speed.services import URL
from benchmarks.wide.project import SET, SOLVERS, Project, Shape
from benchmarks.wide.texts import golden_row
from evaltasks.common.files.jsonl import write_jsonl

USUAL = Shape()
FEW_ROWS = 50


def conversations(folder, times):
    chat = replace(USUAL, solver='conversation(python_system("shop:chat"))', turns=2)
    grown = {
        "rows of 3 turns": replace(chat, rows=FEW_ROWS * times),
        "turns": replace(chat, rows=FEW_ROWS, turns=3 * times - 1),
    }
    for number, (name, shape) in enumerate(grown.items()):
        yield f"conversation, {name}", _first_run(Project(folder / str(number), shape))
    project = Project(folder / "criteria", _judged_by_criteria(times))
    criteria = {"criteria": ["Is polite.", "Promises no date.", "Names the label."]}
    rows = (golden_row(row) | criteria for row in range(project.shape.rows))
    write_jsonl(project.folder / SET, rows)
    yield "criteria, three a row", _first_run(project)


def streams(folder, times):
    service = replace(USUAL, rows=FEW_ROWS, solver=f'http_system("{URL}/stream/{200 * times}")')
    yield "http_system, tokens", _first_run(Project(folder / "service", service))
    function = "short" if times == 1 else "long"
    client = replace(service, solver=f'python_system("client:{function}", gateway=True)')
    yield from _asked_and_replayed("gateway, tokens", Project(folder / "gateway", client))


def replay(folder, times):
    for name, solver in {
        "prompt_system": SOLVERS["prompt_system"],
        "gateway": 'python_system("client:ask", gateway=True)',
    }.items():
        project = Project(folder / name, replace(USUAL, rows=USUAL.rows * times, solver=solver))
        yield from _asked_and_replayed(name, project)


def _judged_by_criteria(times):
    return replace(
        USUAL, rows=FEW_ROWS * times, scorers=('criteria(model="openai-api/loop/criteria")',)
    )


def _first_run(project):
    cost = project.first_run()
    project.evaltasks("baseline")  # which refuses a log with failed or unscored rows
    return cost


def _asked_and_replayed(name, project):
    yield f"{name}, asked", _first_run(project)
    yield f"{name}, replayed", project.evaltasks("run")
    yield f"{name}, gate", project.evaltasks("gate")
