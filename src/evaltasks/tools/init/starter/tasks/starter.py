"""evaltasks run starter

To test your own system, change the solver to one of these, from evaltasks:
    python_system("your_module:your_function", gateway=True)
    http_system("${SERVICE_URL}/answer", sources=["service/**"])
    command_system(["node", "bot.js"], sources=["bot.js"], gateway=True)
    prompt_system("prompt.v1.md"), with --model PROVIDER/MODEL

`gateway=True` sends your system's model calls through evaltasks, which replays the replies that
the baseline holds. A prompt is always replayed.
"""

from inspect_ai import Task, task

from evaltasks import golden, key_facts, pii_leak, python_system, rubric_judge


@task
def starter(tier: str = "full") -> Task:
    return Task(
        dataset=golden("datasets/starter/v1.jsonl", tier=tier),
        solver=python_system("starter_bot:answer", gateway=True),
        scorer=[key_facts(), pii_leak(), rubric_judge("scorers/starter-judge.v1.md")],
    )
