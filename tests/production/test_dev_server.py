import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support.processes import PRIVATE, answers, running
from tests.support.servers import free_port, wait_until

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_an_escalation_under_langgraph_dev_is_streamed_and_resumed_through_the_sdk(needs, tmp_path):
    needs("langgraph_cli", "langgraph_api")
    folder, port = shutil.copytree(EXAMPLES, tmp_path / "examples") / "server", free_port()
    url, log = f"http://127.0.0.1:{port}", tmp_path / "server.log"
    command = [Path(sys.executable).with_name("langgraph"), "dev", "--no-browser", "--no-reload", "--port", str(port)]
    with log.open("w") as file, running(command, cwd=folder, stdout=file, stderr=file) as server:
        wait_until(lambda: server.poll() is not None or answers(f"{url}/ok"))
        assert server.poll() is None, log.read_text()
        review = [sys.executable, folder / "review.py", url]
        done = subprocess.run(review, capture_output=True, text=True, env={**os.environ, **PRIVATE})
    assert done.stdout.splitlines() == [
        "escalate: refund always needs a person's approval.",
        "approving refund {'order_id': 'A-7342', 'amount': 64}",
        "tool: Refunded 64.00 on A-7342.",
        "ai: That is dealt with.",
    ], done.stderr
