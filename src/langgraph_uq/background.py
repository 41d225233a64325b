"""Jobs done in order on one thread, which lives only while there are some."""

import logging
import threading
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

_log = logging.getLogger("langgraph_uq")


class Worker:
    """At most `most_waiting` jobs wait. Past that, an `expendable` worker drops the oldest, and any other blocks.

    When the program ends, expendable jobs are dropped and others are finished.
    """

    def __init__(self, name: str, most_waiting: int, *, expendable: bool) -> None:
        self._name, self._most_waiting, self._expendable = name, most_waiting, expendable
        self._jobs: deque[Callable[[], object]] = deque()
        self._changed = threading.Condition()
        self._thread: threading.Thread | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Worker, expendable=self._expendable), (self._name, self._most_waiting)

    def submit(self, job: Callable[[], object]) -> None:
        with self._changed:
            if not self._expendable and threading.current_thread() is not self._thread:
                self._changed.wait_for(lambda: len(self._jobs) < self._most_waiting)
            self._jobs.append(job)
            if self._expendable and len(self._jobs) > self._most_waiting:
                self._jobs.popleft()
            # A fork leaves the child with the thread's object, but not the thread.
            if self._thread is None or not self._thread.is_alive():
                self._thread = threading.Thread(target=self._work, name=self._name, daemon=False)
                self._thread.start()

    def flush(self, timeout: float | None = None) -> bool:
        """Wait until every job is done. False if time ran out, or if a job itself asks."""
        with self._changed:
            if threading.current_thread() is self._thread:
                return False
            return self._changed.wait_for(lambda: self._thread is None or not self._thread.is_alive(), timeout)

    def _work(self) -> None:
        while job := self._next():
            try:
                job()
            except Exception:
                _log.warning("a job of %s failed; the run goes on", self._name, exc_info=True)

    def _next(self) -> Callable[[], object] | None:
        with self._changed:
            self._changed.notify_all()
            if self._expendable and not threading.main_thread().is_alive():
                self._jobs.clear()
            if self._jobs:
                return self._jobs.popleft()
            self._thread = None
            return None
