"""Spreading work over forked processes, which share the caller's memory without pickling it."""

import multiprocessing
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

_CHUNK = 25
_MOST_WORKERS = 4
_job: dict[str, Any] = {}


@contextmanager
def mapped(work: Callable[[T], R], items: Sequence[T]) -> Iterator[Iterator[R]]:
    """Forking is safe only on Linux, and pays only for hundreds of runs."""
    workers = min(_MOST_WORKERS, len(os.sched_getaffinity(0)), len(items) // 100) if sys.platform == "linux" else 1
    if workers < 2:
        yield map(work, items)
        return
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _remember, (work, items))
    try:
        yield pool.map(_do, range(len(items)), chunksize=_CHUNK)
    finally:
        pool.shutdown(cancel_futures=True)


def _remember(work: Callable[[Any], Any], items: Sequence[Any]) -> None:
    _job.update(work=work, items=items)


def _do(index: int) -> Any:
    return _job["work"](_job["items"][index])
