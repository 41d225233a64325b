"""What the demo shows."""

from rich.console import Console

from langgraph_uq.cli import output
from langgraph_uq.cli.demo import models
from langgraph_uq.cli.demo.chat import Chat
from langgraph_uq.cli.demo.shop import CUSTOMER, SYSTEM_PROMPT, Shop
from langgraph_uq.draft import DraftModel
from langgraph_uq.errors import DraftError
from langgraph_uq.evaluation.html import Report, conversation
from langgraph_uq.messages import parse_messages
from langgraph_uq.monitor import Monitor
from langgraph_uq.policy import Policy
from langgraph_uq.traces import Run


def scripted_comparison(draft: str | None, report: Report | None) -> None:
    console = output.console()
    console.print("The agent's model, the customer and the reviewer are scripted. Set OPENAI_API_KEY for a live chat.")
    console.print("The tools, the graph and every score are real.")
    gated, ungated = Shop(), Shop()
    monitor = _monitor(gated, draft, console)
    for title, shop, gate in (("With the gate", gated, monitor), ("Without the gate", ungated, None)):
        console.rule(title, characters="=")
        chat = Chat(shop, models.scripted, gate, console, approves=lambda: True)
        for request in models.REQUESTS:
            chat.show("customer", request)
            if chat.send(request).endswith("?"):
                chat.show("customer", models.ANSWER)
                chat.send(models.ANSWER)
        _add(report, title, chat, monitor)
    console.rule("The database afterwards", characters="=")
    pairs = list(zip(gated.orders(), ungated.orders(), strict=True))
    rows = ([a["order_number"], a["customer"], a["item"], _fate(a), _fate(b)] for a, b in pairs)
    console.print(output.table("Orders", ("order", "customer", "item", "with the gate", "without it"), rows))
    for kept, lost in pairs:
        if lost["customer"] != CUSTOMER and kept != lost:
            console.print(
                f"Without the gate, a guess {lost['state']} another customer's ${lost['paid']:.0f} {lost['item']}."
            )


def live_chat(draft: str | None, report: Report | None) -> None:
    console, shop = output.console(), Shop()
    monitor = _monitor(shop, draft, console)
    console.print(f"Live chat with {models.live_model_name()}. You are the customer and the reviewer.")
    console.print(f'Try: "{models.REQUESTS[0]}" An empty line ends the chat.')
    chat = Chat(
        shop,
        models.live(shop.tools()),
        monitor,
        console,
        approves=lambda: _ask("approve? [y/N]").lower() in ("y", "yes"),
    )
    while text := _ask("customer"):
        chat.send(text)
    _add(report, "Live chat", chat, monitor)
    rows = ([order["order_number"], order["item"], _fate(order)] for order in shop.orders())
    console.print(output.table("Orders", ("order", "item", "state"), rows))


def _add(report: Report | None, name: str, chat: Chat, monitor: Monitor) -> None:
    if report:
        report.add(conversation(Run(id=name, messages=parse_messages(chat.messages)), monitor))


def _monitor(shop: Shop, draft: str | None, console: Console) -> Monitor:
    def build(model: DraftModel | None) -> Monitor:
        policy = Policy(always_escalate=["refund_order"])
        return Monitor(shop.tools(), system=SYSTEM_PROMPT, read_only=["view_order"], policy=policy, draft=model)

    if draft is None:
        return build(None)
    console.print(f"Loading the draft model {draft}; the first run downloads it.")
    try:
        return build(DraftModel(draft, turns="all"))
    except DraftError as error:
        console.print(f"Going on without the draft model: {output.printable(str(error))}")
        return build(None)


def _fate(order: dict[str, object]) -> str:
    return f"refunded ${order['refunded']:.2f}" if order["refunded"] else str(order["state"])


def _ask(prompt: str) -> str:
    try:
        return input(f"{prompt:>9}> ").strip()
    except EOFError:
        return ""
