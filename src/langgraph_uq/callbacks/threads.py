"""What is known of each thread, within a fixed amount of memory."""

import os
import threading
from collections import Counter, OrderedDict, deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from langgraph_uq.assessment import Assessment
from langgraph_uq.callbacks.usage import TokenUsage
from langgraph_uq.messages import Message
from langgraph_uq.traces.align import first_new

_MOST_CHARS = 32_000_000
_MOST_LOGS = 8
_MOST_CONVERSATIONS = 64
_MOST_ASSESSMENTS = 100


@dataclass(eq=False)
class Conversation:
    """One agent's run. `unlogged` holds the chat dicts that a failed write still owes the log."""

    id: str
    agent: str
    messages: list[Message] = field(default_factory=list)
    unlogged: list[dict[str, object]] = field(default_factory=list)
    logged_tools: bytes = b""


@dataclass
class Thread:
    id: str
    conversations: deque[Conversation] = field(default_factory=lambda: deque(maxlen=_MOST_CONVERSATIONS))
    started: Counter[str] = field(default_factory=Counter)
    assessed: set[tuple[str | None, bytes]] = field(default_factory=set)
    assessments: deque[tuple[str, Assessment]] = field(default_factory=lambda: deque(maxlen=_MOST_ASSESSMENTS))
    estimated: deque[object] = field(default_factory=lambda: deque(maxlen=_MOST_CONVERSATIONS))
    usage: TokenUsage = field(default_factory=TokenUsage)
    chars: int = 0
    lock: threading.RLock = field(default_factory=threading.RLock)

    def continued_by(self, agent: str, prompt: Sequence[Message]) -> Conversation:
        """The agent's run that `prompt` goes on from, or a new one. The first has the thread's own id.

        One node has several when it runs in parallel, calls a model twice, or is rewound.
        """
        own = (run for run in self.conversations if run.agent == agent)
        run = next((run for run in own if first_new(run.messages, prompt) is not None), None)
        if run is None:
            name = f"{self.id}/{agent}" if self.started else self.id
            self.started[agent] += 1
            run = Conversation(f"{name}#{self.started[agent]}" if self.started[agent] > 1 else name, agent)
        else:
            self.conversations.remove(run)
        self.conversations.appendleft(run)
        return run


class Threads:
    """The most recently active threads. One that was forgotten is logged again, and readers merge it."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._threads: OrderedDict[str, Thread] = OrderedDict()
        self._chars = 0
        self._lock = threading.Lock()

    def find(self, thread_id: str) -> Thread | None:
        return self._threads.get(thread_id)

    def open(self, thread_id: str) -> Thread:
        with self._lock:
            if thread_id in self._threads:
                self._threads.move_to_end(thread_id)
            room = self._limit - (thread_id not in self._threads)
            while len(self._threads) > room or self._chars > _MOST_CHARS:
                self._chars -= self._threads.popitem(last=False)[1].chars
            return self._threads.setdefault(thread_id, Thread(thread_id))

    def grew(self, thread: Thread, chars: int) -> None:
        with self._lock:
            if self._threads.get(thread.id) is thread:
                thread.chars += chars
                self._chars += chars


class _SharedLog:
    def __init__(self, limit: int) -> None:
        self.threads = Threads(limit)
        self.inode, self.size = 0, 0


_shared: OrderedDict[Path, _SharedLog] = OrderedDict()
_shared_lock = threading.Lock()


def threads_of_log(path: Path, limit: int) -> Threads:
    """Handlers on one log share what they have written, so a new one for each request repeats nothing.

    They start afresh when the file is rotated or removed.
    """
    with _shared_lock:
        try:
            status = os.stat(path)
            inode, size = status.st_ino, status.st_size
        except OSError:
            inode, size = 0, 0
        log = _shared.pop(path, None)
        if log is None or (log.size and (inode != log.inode or size < log.size)):
            log = _SharedLog(limit)
        log.inode, log.size = inode, size
        _shared[path] = log
        if len(_shared) > _MOST_LOGS:
            _shared.popitem(last=False)
        return log.threads
