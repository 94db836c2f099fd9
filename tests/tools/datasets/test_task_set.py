"""A task's name, wherever a command takes a set."""

import pytest

TASK = """
from inspect_ai import Task, task
from inspect_ai.dataset import Sample

from evaltasks import golden, key_facts, python_system


@task
def qa(tier: str = "full") -> Task:
    rows = golden("sets/v1.csv", tier, fields={"input": "Soru", "facts": "Bilgi"}, vars=["plan"])
    return Task(dataset=rows, solver=python_system("shop:answer"), scorer=key_facts())


@task
def plain() -> Task:
    return Task(dataset=[Sample(input="q")])
"""
ROWS = "id,Soru,Bilgi,plan\na,Kargo kaç gün?,3,free\nb,İade var mı?,14,pro\n"


@pytest.fixture
def shop(project):
    project.write("tasks/qa.py", TASK)
    project.write("shop.py", "def answer(question, plan):\n    return '3'\n")
    project.write("sets/v1.csv", ROWS)
    return project


def test_check_reads_the_set_as_the_task_does_even_when_the_task_cannot_load_it(shop):
    shop.evaltasks("dataset", "check", "qa").expect(0, "OK  sets/v1.csv: 2 rows")
    shop.evaltasks("dataset", "check").expect(0, "OK  sets/v1.csv: 2 rows")
    shop.write("sets/v1.csv", ROWS + "a,Başka?,1,free\n")
    shop.evaltasks("dataset", "check", "tasks/qa.py@qa").expect(1, "a is on ")


def test_diff_holds_another_file_against_a_task(shop):
    shop.write("old.csv", ROWS.replace("14,pro", "14,free"))
    shop.evaltasks("dataset", "diff", "old.csv", "qa").expect(0, "vars.plan: free -> pro")


def test_a_name_that_gives_no_set_is_refused(shop):
    shop.evaltasks("dataset", "check", "plain").expect(2, "does not take its rows from golden()")
    shop.evaltasks("dataset", "check", "plan").expect(2, "there is no task plan", "plain")
