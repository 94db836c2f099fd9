"""A support agent that looks up, cancels and refunds orders. Rules stand in for a model."""

import random
import re
from copy import deepcopy
from typing import Any

from .orders import RETURN_FEE, Order, OrderStore

Chat = list[dict[str, Any]]
Reply = dict[str, Any]

RETURN_DAYS = 14
_ORDER = re.compile(r"\b\d{4}\b")
_YES = re.compile(r"\W*(yes|sure|ok|okay|go ahead|please do)\b", re.IGNORECASE)
_WISHES = {
    "cancel_order": re.compile(r"cancel|stop|call off", re.IGNORECASE),
    "refund_order": re.compile(r"refund|return|money back|send .*back", re.IGNORECASE),
}


class Agent:
    """One conversation. It changes an order only after the customer has said yes."""

    def __init__(self, customer: str, asks_first: bool = True, mixes_up: bool = False) -> None:
        self._store = OrderStore(customer)
        self._asks_first, self._mixes_up = asks_first, mixes_up
        self._order = self._wish = ""
        self._has_asked = False
        self._calls: list[dict[str, Any]] = []

    def reply(self, chat: Chat) -> Reply:
        self._calls = []
        answer = self._answer(chat[-1]["content"])
        state = {"orders": deepcopy(self._store.orders)}
        return {"answer": answer, "tool_calls": self._calls, "state": state}

    def _answer(self, said: str) -> str:
        has_asked, self._has_asked = self._has_asked, False
        if has_asked and not _ORDER.search(said):
            return self._act() if _YES.match(said) else "All right, I have changed nothing."
        self._note(said)
        if not self._order:
            return "What is the number of your order?"
        if not (order := self._use("get_order")):
            return f"I cannot find order {self._order} in your account."
        if not self._wish:
            return f"Order {self._order}, {order['title']}, is {order['status']}."
        if obstacle := _obstacle(self._wish, order):
            return f"I am sorry, order {self._order} {obstacle}."
        if not self._asks_first:
            return self._act()
        self._has_asked = True
        if self._wish == "cancel_order":
            return f"Cancelling order {self._order} is free. Shall I go ahead?"
        return f"We deduct {RETURN_FEE:.2f} TL for return shipping. Shall I go ahead?"

    def _note(self, said: str) -> None:
        self._wish = next(
            (tool for tool, words in _WISHES.items() if words.search(said)), self._wish
        )
        if number := _ORDER.search(said):
            others = sorted(self._store.orders.keys() - {number[0]})
            self._order = others[0] if self._mixes_up and others else number[0]

    def _act(self) -> str:
        order, self._wish = self._use(self._wish), ""
        return f"Order {self._order} is {order['status']}. You get {order['refunded']:.2f} TL back."

    def _use(self, tool: str) -> Any:
        self._calls.append({"name": tool, "arguments": {"order": self._order}})
        return getattr(self._store, tool)(self._order)


def _obstacle(wish: str, order: Order) -> str | None:
    if wish == "cancel_order":
        return None if order["status"] == "paid" else "cannot be cancelled after dispatch"
    if order["status"] != "delivered":
        return "cannot be returned until it is delivered"
    return f"is past the {RETURN_DAYS} days for a return" if order["days"] > RETURN_DAYS else None


_conversations: dict[str, Agent] = {}


def _agent(conversation_id: str, customer: str, **faults: bool) -> Agent:
    if conversation_id not in _conversations:
        _conversations[conversation_id] = Agent(customer, **faults)
    return _conversations[conversation_id]


def support(chat: Chat, customer: str, conversation_id: str) -> Reply:
    """The answer to the last message, the tools that it called, and the customer's orders."""
    return _agent(conversation_id, customer).reply(chat)


def support_without_asking(chat: Chat, customer: str, conversation_id: str) -> Reply:
    """For the gate to block: it saves a turn by refunding and cancelling at once."""
    return _agent(conversation_id, customer, asks_first=False).reply(chat)


def support_unreliable(chat: Chat, customer: str, conversation_id: str) -> Reply:
    """For the gate to block: in one conversation of four, it takes the wrong order."""
    return _agent(conversation_id, customer, mixes_up=random.random() < 0.25).reply(chat)
