"""Appending to a run log from many threads and processes."""

import gzip
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from langgraph_uq.traces.run import FORMAT_VERSION


def append_line(path: Path, record: Mapping[str, Any]) -> None:
    """One write to a file opened for appending, which the system never interleaves with another."""
    line = (json.dumps({"version": FORMAT_VERSION, **record}, default=str) + "\n").encode()
    if path.suffix == ".gz":
        line = gzip.compress(line)
    path.parent.mkdir(parents=True, exist_ok=True)
    # Conversations are private, so a new log is readable by its owner alone.
    descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT | getattr(os, "O_BINARY", 0), 0o600)
    try:
        if os.write(descriptor, line) != len(line):
            raise OSError(f"{path} took only part of a line: is the disk full?")
    finally:
        os.close(descriptor)
