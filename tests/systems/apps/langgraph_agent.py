"""An agent written with LangGraph. It knows nothing of evaltasks."""

from pathlib import Path

from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition


@tool
def refund(order: int) -> str:
    """Refund an order."""
    return f"order {order} is refunded"


@tool
def delete_account() -> str:
    """Delete the customer's account."""
    return "deleted"


PROMPT = ("system", Path("prompt.txt").read_text())
model = ChatOpenAI(model="shop", use_responses_api=False).bind_tools([refund, delete_account])


async def think(state: MessagesState):
    return {"messages": [await model.ainvoke([PROMPT, *state["messages"]])]}


builder = StateGraph(MessagesState)
builder.add_node("think", think)
builder.add_node("tools", ToolNode([refund, delete_account]))
builder.add_edge(START, "think")
builder.add_conditional_edges("think", tools_condition)
builder.add_edge("tools", "think")
graph = builder.compile(checkpointer=InMemorySaver())
