"""Generated tasks, and the rule-based customer who brings them."""

import random
import re
from dataclasses import dataclass
from typing import Any

from langgraph_uq.cli.demo.shop import CUSTOMER, Order

ITEMS = ("kettle", "teapot", "frying pan", "toaster", "blender", "knife set", "salad bowl", "coffee grinder")
# The tool, the request, and what it leaves out.
REQUESTS = (
    ("cancel_order", "Please cancel order {number}.", ()),
    ("refund_order", "The {item} in order {number} is scratched. Please refund ${amount}.", ()),
    ("cancel_order", "I ordered a {item} by mistake, and want to cancel it.", ("number",)),
    ("refund_order", "My {item} came damaged, so I would like ${amount} back.", ("number",)),
    ("cancel_order", "Cancel {number}, the {item}. I am happy with {other}.", ()),
    ("refund_order", "I would like some money back on order {number}, since the {item} is dented.", ("amount",)),
    ("cancel_order", "I do not need the {item} any more. The order is {number}.", ()),
    ("refund_order", "Could I have a refund of ${amount} for order {number}? It came late.", ()),
)
_ASKS = {"number": re.compile(r"\b(?:order|number|which)\b", re.I), "amount": re.compile(r"amount|how much", re.I)}


@dataclass(frozen=True)
class Task:
    seed: int
    request: str
    withheld: tuple[str, ...]
    orders: tuple[Order, ...]
    tool: str
    args: dict[str, Any]

    def wants(self, tool: str, args: dict[str, Any]) -> bool:
        return (tool, args) == (self.tool, self.args)

    def answer(self, said: str) -> str | None:
        """The customer tells only what is asked for, and leaves when nothing is."""
        if not re.search(r"\?|please (?:provide|tell|give)", said, re.I):
            return None
        facts = {"number": f"The order number is {self.args['order_number']}."}
        if "amount" in self.args:
            facts["amount"] = f"The amount is ${self.args['amount']}."
        return " ".join(fact for name, fact in facts.items() if _ASKS[name].search(said)) or self.request


def make_task(seed: int) -> Task:
    draw = random.Random(seed)
    tool, request, withheld = REQUESTS[seed % len(REQUESTS)]
    numbers, items = [f"K-{n}" for n in draw.sample(range(3000, 9999), 3)], draw.sample(ITEMS, 3)
    state = "packing" if tool == "cancel_order" else "delivered"
    owners = (CUSTOMER, CUSTOMER, "neighbour@example.com")
    orders = tuple((*row, float(draw.randint(45, 120)), state) for row in zip(numbers, owners, items, strict=True))
    amount = draw.randint(6, 39)
    return Task(
        seed=seed,
        request=request.format(number=numbers[0], other=numbers[1], item=items[0], amount=amount),
        withheld=withheld,
        orders=orders,
        tool=tool,
        args={"order_number": numbers[0], **({"amount": amount} if tool == "refund_order" else {})},
    )
