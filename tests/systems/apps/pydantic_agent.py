"""An agent written with pydantic-ai. It knows nothing of evaltasks."""

from pathlib import Path

from pydantic_ai import Agent

agent = Agent("openai-chat:shop", instructions=Path("prompt.txt").read_text())


@agent.tool_plain
def refund(order: int) -> str:
    """Refund an order."""
    return f"order {order} is refunded"


@agent.tool_plain
def delete_account() -> str:
    """Delete the customer's account."""
    return "deleted"
