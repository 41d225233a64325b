"""What fitting retail costs, beside scoring the same runs: `python -m benchmarks.fit_cost`."""

import os
import subprocess
import sys
import tempfile
import time

from benchmarks import data


def cost(*arguments: str) -> tuple[float, float]:
    """The command's seconds, and its peak memory in MB."""
    started = time.perf_counter()
    command = subprocess.Popen([sys.executable, "-m", "langgraph_uq", *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(command.pid, 0)
    if status:
        raise RuntimeError(f"langgraph-uq {arguments[0]} failed")
    return time.perf_counter() - started, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def main() -> None:
    runs = str(data.FOLDER / "retail.jsonl.gz")
    with tempfile.TemporaryDirectory() as folder:
        costs = {"score": cost("score", runs, "--json"), "fit": cost("fit", runs, "-o", f"{folder}/retail.json")}
    rows = [[name, f"{s:.0f}", f"{mb:.0f}", f"{s / costs['score'][0]:.1f}"] for name, (s, mb) in costs.items()]
    data.print_table("Retail, without a draft", ["", "seconds", "peak MB", "time / score"], rows)


if __name__ == "__main__":
    main()
