"""Cost against a run's length, and memory against traffic: `python -m benchmarks.scale [time|memory]`."""

import gc
import re
import sys
import tempfile
import time
import uuid
from collections import deque
from collections.abc import Callable, Iterator
from itertools import count, cycle, islice
from pathlib import Path

from langchain_core.messages import convert_to_messages
from langchain_core.outputs import ChatGeneration, LLMResult

from benchmarks import data
from langgraph_uq import Monitor, UQCallbackHandler
from langgraph_uq.messages import as_sent
from langgraph_uq.traces import Run

TURNS = (100, 1000, 10_000)
TRAFFIC = (10_000, 25_000, 50_000, 100_000)


def one_long_run(runs: list[Run], turns: int) -> list[dict]:
    """Real runs end to end, under the first one's system prompt."""
    messages, taken = [as_sent(message) for message in runs[0].messages[:1]], 0
    for message in (message for run in cycle(runs) for message in run.messages if message.role != "system"):
        messages.append(as_sent(message))
        if (taken := taken + message.by_agent) == turns:
            break
    return messages


def score_whole(monitor: Monitor, messages: list[dict]) -> None:
    deque(monitor.assess_run(messages), maxlen=0)


def score_live(monitor: Monitor, messages: list[dict]) -> None:
    """`assess` at each turn, on the conversation so far."""
    for index, message in enumerate(messages):
        if message["role"] == "assistant":
            monitor.assess(messages[: index + 1])


def seconds_a_run(score: Callable[[Monitor, list[dict]], None], runs: list[Run], turns: int) -> float:
    """Of this process's own CPU time, and the least of several."""
    # Short runs are timed on ten different stretches, so that each size sees a like mix of turns.
    samples = [one_long_run(runs[start * 8 :], turns) for start in range(max(1, 1000 // turns))]
    times = []
    for _ in range(3 if turns < TURNS[-1] else 1):
        monitor, started = Monitor(tools=runs[0].tools), time.process_time()
        for messages in samples:
            score(monitor, messages)
        times.append(time.process_time() - started)
    return min(times) / len(samples)


def time_rows(domain: str) -> Iterator[list[str]]:
    runs, earlier = data.runs(domain), {}
    for turns in TURNS:
        row = [domain, f"{turns:,}"]
        for score in (score_whole, score_live):
            seconds = seconds_a_run(score, runs, turns)
            row += [f"{seconds:.2f}", f"{seconds / earlier[score]:.1f}" if score in earlier else "-"]
            earlier[score] = seconds
        yield row


def resident_mb() -> float:
    gc.collect()
    return int(re.findall(r"VmRSS:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def traffic(handler: UQCallbackHandler) -> Iterator[None]:
    """One model call at a time. Every thread is new, and its text differs from every other's."""
    runs = [convert_to_messages(map(as_sent, run.messages)) for run in data.runs("assistant")[:200]]
    for thread, recorded in zip(count(), cycle(runs)):
        messages = [
            m.model_copy(update={"content": f"{m.text} ({thread})"}) if m.type == "human" else m for m in recorded
        ]
        for index in (index for index, message in enumerate(messages) if message.type == "ai"):
            call = uuid.uuid4()
            handler.on_chat_model_start({}, [messages[:index]], run_id=call, metadata={"thread_id": thread})
            handler.on_llm_end(LLMResult(generations=[[ChatGeneration(message=messages[index])]]), run_id=call)
            yield


def memory_rows() -> Iterator[list[str]]:
    with tempfile.TemporaryDirectory() as folder:
        turns, done, first = traffic(UQCallbackHandler(log=Path(folder, "runs.jsonl"))), 0, None
        for total in TRAFFIC:
            done += sum(1 for _ in islice(turns, total - done))
            first = first or resident_mb()
            yield [f"{total:,}", f"{resident_mb():.0f}", f"{resident_mb() / first:.2f}"]


if __name__ == "__main__":
    if "memory" not in sys.argv:
        rows = [row for domain in ("retail", "coding") for row in time_rows(domain)]
        data.print_table("Time", ["", "turns", "whole run, s", "against a tenth", "live, s", "against a tenth"], rows)
    if "time" not in sys.argv:
        data.print_table("Memory", ["turns", "MB", "against the first"], list(memory_rows()))
