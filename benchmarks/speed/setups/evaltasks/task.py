import os

from inspect_ai import Task, task

import evaltasks

SYSTEMS = {
    "service": lambda: evaltasks.http_system("${SYSTEM_URL}"),
    "prompt": lambda: evaltasks.prompt_system("prompt.md", retriever="retrieval:articles_for"),
    "function": lambda: evaltasks.python_system("shop:answer", gateway=True),
}


@task
def speed():
    return Task(
        dataset=evaltasks.golden("rows.jsonl"),
        solver=SYSTEMS[os.environ["SYSTEM"]](),
        scorer=evaltasks.rubric_judge("rubric.md"),
    )
