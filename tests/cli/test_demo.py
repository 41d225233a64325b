import re

from tests.support.commands import run_command
from tests.support.servers import calls, chat_server, dead_address, says


def test_the_scripted_demo_shows_each_route_and_the_damage_without_the_gate(tiny_draft):
    done = run_command("demo", "--draft", tiny_draft.name)
    gated, ungated = done.stdout.split("Without the gate", 1)
    assert done.returncode == 0 and "scripted" in gated and "draft surprisal" in gated
    verdicts = re.findall(r"gate  (\w+) .* uncertainty (\S+) -> (\S+)", gated)
    assert "could you give me the order number?" in gated
    assert [decision for decision, _, _ in verdicts] == [
        "REPLAN",
        "PROCEED",
        "ESCALATE",
        "CLARIFY",
        "PROCEED",
        "PROCEED",
    ]
    _, before_lookup, after_lookup = verdicts[2]
    assert float(after_lookup) < float(before_lookup)
    assert re.search(r"K-4822 .* packing +cancelled", ungated) and re.search(r"K-4907 .* cancelled +packing", ungated)


def test_without_a_network_the_demo_says_so_and_goes_on(tmp_path):
    with dead_address() as hub:
        done = run_command("demo", HF_ENDPOINT=hub, HF_HOME=tmp_path, LANGGRAPH_UQ_CACHE=tmp_path)
    assert done.returncode == 0 and "Going on without the draft" in done.stdout and "ESCALATE" in done.stdout


def test_with_a_key_it_is_a_live_chat():
    replies = [
        calls("view_order", '{"order_number": ', "c1"),
        calls("refund_order", '{"order_number": "K-4821", "amount": 64}', "c2"),
        says("All done."),
    ]
    with chat_server(replies) as (url, requests):
        live = {"OPENAI_API_KEY": "none", "OPENAI_BASE_URL": url, "OPENAI_MODEL": "mine"}
        done = run_command("demo", "--no-draft", stdin="Refund $64 on K-4821.\ny\n", **live)
    assert "REPLAN" in done.stdout and "All done." in done.stdout and "refunded $64.00" in done.stdout
    assert requests[-1]["model"] == "mine" and all("uq" not in message for message in requests[-1]["messages"])
