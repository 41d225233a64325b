"""JSON records from files as people save them: any Unicode encoding, gzip, lines or an array."""

import codecs
import gzip
import io
import json
import logging
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

from langgraph_uq.errors import InputError

_log = logging.getLogger("langgraph_uq")
_SUFFIXES = (".jsonl", ".json", ".ndjson", ".gz")
_GAP = re.compile(r"[\s\ufeff\x1a]*")
CUT = "\x1a\n"
"""What a writer puts after a line that an earlier one left unfinished."""
_DECODER = json.JSONDecoder(strict=False)


def expand(path: Path) -> list[Path]:
    """A file, or the run files under a folder."""
    if not path.is_dir():
        return [path]
    found = sorted(p for p in path.rglob("*") if p.suffix.lower() in _SUFFIXES and not p.name.startswith("."))
    if not found:
        raise InputError(f"{path}: this folder holds no {', '.join(_SUFFIXES)} file")
    return found


@contextmanager
def open_text(path: Path) -> Iterator[io.TextIOWrapper]:
    """Open a file, or standard input for "-". Failures while reading become an `InputError`."""
    try:
        with ExitStack() as stack:
            raw: Any = io.BytesIO(sys.stdin.buffer.read()) if str(path) == "-" else path.open("rb")
            stream = stack.enter_context(raw if hasattr(raw, "peek") else io.BufferedReader(raw))
            if stream.peek(2)[:2] == b"\x1f\x8b":
                stream = stack.enter_context(gzip.GzipFile(fileobj=stream))
            yield io.TextIOWrapper(stream, encoding=_encoding(stream.peek(4)[:4]), errors="windows_fallback")
    except (OSError, EOFError, zlib.error, UnicodeError) as error:
        raise InputError(f"{path}: cannot be read: {getattr(error, 'strerror', None) or error}") from None


def _encoding(opening: bytes) -> str:
    return json.detect_encoding(opening) if opening else "utf-8"


def _windows_fallback(error: UnicodeError) -> tuple[str, int]:
    """Bytes that are not UTF-8 are nearly always Windows-1252."""
    if not isinstance(error, UnicodeDecodeError) or not error.encoding.startswith("utf-8"):
        raise error
    return error.object[error.start : error.end].decode("cp1252", errors="replace"), error.end


codecs.register_error("windows_fallback", _windows_fallback)


def read_records(path: Path) -> Iterator[tuple[int, Any]]:
    """Each record with the number of the line on which it starts."""
    with open_text(path) as file:
        seen_any = False
        lines = enumerate(file, start=1)
        for number, line in lines:
            try:
                records = list(_values(line, number))
            except _Unreadable as error:
                if line.endswith(CUT) or (not line.endswith("\n") and _is_start_of_ours(line)):
                    _log.warning("%s:%d: the log was cut in the middle of a line, which is skipped", path, number)
                    continue
                if seen_any:
                    raise InputError(f"{path}:{error}") from None
                yield from _whole_file(path, chain([line], (rest for _, rest in lines)), number)
                return
            seen_any |= bool(records)
            yield from records


def _is_start_of_ours(line: str) -> bool:
    opening = '{"version"'
    return opening.startswith(line[: len(opening)])


def _whole_file(path: Path, lines: Iterable[str], first_line: int) -> Iterator[tuple[int, Any]]:
    try:
        yield from _values("".join(lines), first_line)
    except _Unreadable as error:
        raise InputError(f"{path}:{error}") from None


class _Unreadable(Exception):
    """Its text is "line: cause"."""


def _values(text: str, line: int) -> Iterator[tuple[int, Any]]:
    first_line, position = line, 0
    while (start := _GAP.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        line += text.count("\n", position, start)
        try:
            value, position = _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            # A record that stops short is noticed only where the next one starts.
            at = line if text[start:].split("\n", 1)[0].strip() not in ("{", "[") else first_line + error.lineno - 1
            raise _Unreadable(f"{at}: not valid JSON: {error.msg.removesuffix(' at')}") from None
        except (RecursionError, ValueError):
            raise _Unreadable(f"{line}: not readable JSON: it is nested too deeply, or a number is too long") from None
        for record in _unwrapped(value):
            yield line, record
        line += text.count("\n", start, position)


def _unwrapped(value: Any) -> list[Any]:
    """An array holds runs, unless it is itself one conversation."""
    if not isinstance(value, list):
        return [value]
    is_conversation = value and all(isinstance(item, dict) and "role" in item for item in value)
    return [{"messages": value}] if is_conversation else value
