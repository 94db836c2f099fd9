"""Which edits count as edits of a project's own scorer."""

import pytest

from evaltasks.project.scorer_sources import declaration_of, scorer_sources
from evaltasks.record.scorer_call import ScorerCall

TASK = """
{imports}

@scorer(metrics=[])
{decorator}
def short():
    return lambda case: {check}

@task
def qa():
    {setup}
    return Task(solver=bot("v1"), scorer=short())
"""
HELPER = """
MOST = 10
UNUSED = 1

class Limits:
    most = MOST

def within(text):
    return len(text) <= MOST  # characters

def capped(factory):
    return factory if MOST else None
"""


def hashes(project):
    file = project.root / "tasks/qa.py"
    sources = scorer_sources(project.root, file, [ScorerCall("short", {})])
    return sources["short"].code, declaration_of(project.root, file)


def declare(project, imports="", decorator="", check="True", setup=""):
    project.write("limits.py", HELPER)
    task = TASK.format(imports=imports, decorator=decorator, check=check, setup=setup)
    project.write("tasks/qa.py", task)
    return hashes(project)


def edited(project, name, old, new):
    assert old in project.read(name)
    project.write(name, project.read(name).replace(old, new))
    return hashes(project)


@pytest.mark.parametrize(
    "reach",
    [
        {"imports": "from limits import within", "check": "within(case)"},
        {"imports": "from limits import *", "check": "within(case)"},
        {"imports": "import limits as some", "check": "some.within(case)"},
        {"imports": "from limits import Limits", "check": "Limits.most"},
        {"imports": "from limits import capped", "decorator": "@capped"},
    ],
    ids=["function", "star", "module", "class attribute", "decorator"],
)
def test_a_constant_counts_however_it_is_reached_and_nothing_else_does(project, reach):
    before = declare(project, **reach)
    assert edited(project, "limits.py", "UNUSED = 1", "UNUSED = 2") == before
    assert edited(project, "limits.py", "# characters", "") == before
    assert edited(project, "tasks/qa.py", '"v1"', '"v2"') == before
    assert edited(project, "limits.py", "MOST = 10", "MOST = 99")[0] != before[0]


def test_what_the_task_function_does_to_a_scorer_counts(project):
    reach = {"imports": "import limits", "check": "limits.within(case)"}
    assert declare(project, **reach)[1] != declare(project, **reach, setup="limits.MOST = 99")[1]
