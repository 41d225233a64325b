"""Writing to a run log that may be out of room."""

import logging
import threading
from collections import deque
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from langgraph_uq.traces.writer import append_line

_log = logging.getLogger("langgraph_uq")
_MOST_NOTES = 10_000

# Kept for the process, since a handler may live for only one request.
_owed: dict[Path, deque[Mapping[str, Any]]] = {}
_lock = threading.Lock()


def try_line(path: Path, record: Mapping[str, Any]) -> bool:
    """False if it could not be written: a full disk never stops the agent."""
    try:
        append_line(path, record)
    except OSError as error:
        _log.warning("the run log %s cannot be written: %s", path, error)
        return False
    return True


def write_note(path: Path, note: Mapping[str, Any]) -> None:
    """An outcome or a label is told only once, so one that cannot be written waits for `catch_up`."""
    with _lock:
        if sum(map(len, _owed.values())) >= _MOST_NOTES:
            longest = max(_owed, key=lambda each: len(_owed[each]))
            _log.warning("too many notes wait for %s: one on %r is lost", longest, _owed[longest].popleft()["id"])
        _owed.setdefault(path, deque()).append(note)
    catch_up(path)


def catch_up(path: Path) -> bool:
    """Write the waiting notes in order, as a later one overrules an earlier. False if some still wait."""
    with _lock:
        notes = _owed.get(path)
        while notes:
            if not try_line(path, notes[0]):
                return False
            notes.popleft()
        _owed.pop(path, None)
    return True
