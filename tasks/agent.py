"""evaltasks run agent

To see the gate block: -T system=support_without_asking, or -T system=support_unreliable
"""

from inspect_ai import Task, task

from evaltasks import conversation, final_state, golden, key_facts, python_system, tool_calls

ORDERS = ["datasets/agent/orders.json"]


@task
def agent(tier: str = "full", system: str = "support") -> Task:
    return Task(
        dataset=golden("datasets/agent/v1.jsonl", tier=tier),
        solver=conversation(python_system(f"examples.bookstore.agent:{system}", sources=ORDERS)),
        scorer=[tool_calls(ignore=["get_*"]), final_state(), key_facts()],
    )
