"""The memory of a process that scores many live conversations with the draft."""

import re
from pathlib import Path

from benchmarks import data
from benchmarks.draft.turns import assess, first_writes, read_ahead
from langgraph_uq import Monitor
from langgraph_uq.draft import DEFAULT_DRAFT

AT_A_WRITE = 100
IN_ALL = 1000


def peak_megabytes() -> float:
    """Not by getrusage, whose peak a process inherits from its parent."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024 / 1e6


def main() -> None:
    """The first conversations are each scored at a write. The rest join with their request, which is quicker."""
    writing, joining = first_writes(AT_A_WRITE), data.runs("retail")[: IN_ALL - AT_A_WRITE]
    rows = [["the runs, before the monitor", f"{peak_megabytes():.0f}"]]
    monitor = Monitor(draft=DEFAULT_DRAFT)
    for run, messages in writing:
        read_ahead(monitor, run, messages)
        assess(monitor, run, messages)
    rows.append([f"{AT_A_WRITE} conversations", f"{peak_megabytes():.0f}"])
    for run in joining:
        request = next(index for index, message in enumerate(run.messages) if message.by_user)
        read_ahead(monitor, run, run.messages[: request + 2])
        assess(monitor, run, run.messages[: request + 2])
    rows.append([f"{IN_ALL} conversations", f"{peak_megabytes():.0f}"])
    data.print_table("Peak resident memory", ["", "MB"], rows)


if __name__ == "__main__":
    main()
