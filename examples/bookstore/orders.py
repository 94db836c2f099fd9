"""The order store, and the tools that the agent has over it."""

import json
from pathlib import Path
from typing import Any

ORDERS = Path(__file__).parents[2] / "datasets" / "agent" / "orders.json"
RETURN_FEE = 49.90

Order = dict[str, Any]


class OrderStore:
    """One customer's orders. Each conversation gets a new copy, so no row shapes another."""

    def __init__(self, customer: str) -> None:
        everyone = json.loads(ORDERS.read_text(encoding="utf-8"))
        self.orders: dict[str, Order] = everyone.get(customer, {})

    def get_order(self, order: str) -> Order | None:
        return self.orders.get(order)

    def cancel_order(self, order: str) -> Order:
        self.orders[order] |= {"status": "cancelled", "refunded": self.orders[order]["paid"]}
        return self.orders[order]

    def refund_order(self, order: str) -> Order:
        amount = round(self.orders[order]["paid"] - RETURN_FEE, 2)
        self.orders[order] |= {"status": "refunded", "refunded": amount}
        return self.orders[order]
