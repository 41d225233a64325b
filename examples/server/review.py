"""Start a conversation on the server, and approve the call that the gate holds: `python review.py [URL]`."""

import sys

from langgraph_sdk import get_sync_client

client = get_sync_client(url=sys.argv[1] if sys.argv[1:] else "http://127.0.0.1:2024")
thread = client.threads.create()["thread_id"]

request = {"messages": [{"role": "user", "content": "Refund $64 on order A-7342."}]}
for part in client.runs.stream(thread, "support", input=request, stream_mode="custom"):
    if part.event == "custom":
        print(f"{part.data['decision']}: {part.data['reason']}")

(pause,) = client.threads.get_state(thread)["interrupts"]
calls = pause["value"]["action_requests"]
for call in calls:
    print(f"approving {call['name']} {call['args']}")
approvals = {"decisions": [{"type": "approve"} for _ in calls]}
state = client.runs.wait(thread, "support", command={"resume": {pause["id"]: approvals}})
for message in state["messages"][2:]:
    print(f"{message['type']}: {message['content']}")
