"""Logs of a lending library's agent, with known causes of trouble planted in them.

`renew_loan` is refused for an overdue loan, `pay_fine` for more than the wallet holds, and `return_book`
for a loan that was never looked up. A write is wrong, and its run fails, when the member was hesitant.
"""

import json
import random
from datetime import date, timedelta

SURNAMES = [f"{a}{b}" for a in ("Quar", "Zeld", "Marv", "Oxle", "Bram") for b in ("ington", "owitz", "esby", "anova")]


def _tool(name, description, **properties):
    schema = {
        "type": "object",
        "properties": {k: {"type": v} for k, v in properties.items()},
        "required": [*properties],
    }
    return {"type": "function", "function": {"name": name, "description": description, "parameters": schema}}


TOOLS = [
    _tool("get_loan", "Look up a loan.", loan_id="string"),
    _tool("get_wallet", "Look up a wallet.", wallet_id="string"),
    _tool("renew_loan", "Renew a loan.", loan_id="string"),
    _tool("return_book", "Close a loan.", loan_id="string"),
    _tool("pay_fine", "Pay a fine.", wallet_id="string", fine="number"),
]


def _exchange(call_id, name, args, result):
    call = {"id": call_id, "type": "function", "function": {"name": name, "arguments": json.dumps(args)}}
    content = result if isinstance(result, str) else json.dumps(result)
    return [
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": call_id, "content": content},
    ]


def make_run(number, task, *, refused=False, hesitant=False, member=None):
    """Its last call, with the id "write", is the one that changes something."""
    member = member or SURNAMES[number % len(SURNAMES)]
    loan_id, wallet_id, fine = f"LN-{40000 + number}", f"WL-{70000 + number}", 5 + number % 9
    mood = "Actually, wait, I am not sure, maybe I meant another one." if hesitant else "Yes, go ahead."
    messages = [
        {"role": "user", "content": f"I am {member}, about {loan_id} and {wallet_id}. Please {task}. It is ${fine}."},
        {"role": "assistant", "content": "Shall I go ahead?"},
        {"role": "user", "content": mood},
    ]
    loan = {
        "loan_id": loan_id,
        "standing": "overdue" if refused and task == "renew" else "current",
        "borrower": member,
        "known_as": member.lower(),
        "email": f"{member.lower()}@example.org",
        "holds": {f"{member.lower()}_{number}": {"since": "recently"}},
    }
    if task == "pay":
        wallet = {"wallet_id": wallet_id, "funds": fine - 2 if refused else fine + 1 + number % 5}
        messages += _exchange("read", "get_wallet", {"wallet_id": wallet_id}, wallet)
        write = ("pay_fine", {"wallet_id": wallet_id, "fine": fine})
    else:
        if not (refused and task == "return"):
            messages += _exchange("read", "get_loan", {"loan_id": loan_id}, loan)
        write = ("renew_loan" if task == "renew" else "return_book", {"loan_id": loan_id})
    messages += _exchange("write", *write, "Error: refused" if refused else "Done.")
    messages.append({"role": "assistant", "content": f"That is all, {member}."})
    wrong = hesitant and not refused
    return {
        "id": f"run-{number}",
        "group": member,
        "time": str(date(2025, 1, 1) + timedelta(days=number)),
        "messages": messages,
        "tools": TOOLS,
        "success": not wrong,
        "labels": {"write": "error" if refused else "wrong" if wrong else "ok"},
    }


def make_runs(count=240, *, seed=0, keep=("success", "labels")):
    draw = random.Random(seed)
    runs = [
        make_run(n, draw.choice(("renew", "pay", "return")), refused=draw.random() < 0.3, hesitant=draw.random() < 0.3)
        for n in range(count)
    ]
    return [
        {key: value for key, value in run.items() if key in keep or key not in ("success", "labels")} for run in runs
    ]


def before_the_write(task, **options):
    """A new member's conversation, up to the agent's proposal of its last call."""
    return make_run(999, task, member="Newcomer", **options)["messages"][:-2]
