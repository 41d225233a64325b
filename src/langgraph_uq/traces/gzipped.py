"""Gzip that survives a crash: each line of a log is a member with a known header, at which reading starts afresh."""

import logging
import struct
import zlib
from collections.abc import Iterable, Iterator

from langgraph_uq.traces.scanner import CUT

_log = logging.getLogger("langgraph_uq")
MAGIC = b"\x1f\x8b"
# Deflate, with no time and a comment.
_HEADER = MAGIC + b"\x08\x10\0\0\0\0\0\xfflanggraph-uq\0"
_BLOCK = 1 << 16
_GZIP_WINDOW = 31


def member(line: bytes) -> bytes:
    return _HEADER + zlib.compress(line, wbits=-15) + struct.pack("<II", zlib.crc32(line), len(line) % 2**32)


def unpacked(blocks: Iterable[bytes], name: str) -> Iterator[bytes]:
    """Of any gzip file, all that it holds before it breaks off."""
    current = None
    for fresh, data in _pieces(blocks):
        if fresh and current:
            current = None
            yield CUT.encode()
        while data := data if current else data.lstrip(b"\0"):
            current = current or zlib.decompressobj(_GZIP_WINDOW)
            yield current.decompress(data, _BLOCK)
            data, current = (current.unused_data, None) if current.eof else (current.unconsumed_tail, current)
    if current:
        yield current.flush()
        _log.warning("%s: the gzip file is cut short, and is read as far as it goes", name)


def _pieces(blocks: Iterable[bytes]) -> Iterator[tuple[bool, bytes]]:
    """The same bytes, each piece with whether it opens with our header."""
    held = b""
    for block in blocks:
        first, *members = (held + block).split(_HEADER)
        pieces = [(False, first), *((True, _HEADER + rest) for rest in members)]
        fresh, last = pieces.pop()
        # A header may go on in the next block.
        end = max(len(_HEADER) * fresh, len(last) - len(_HEADER))
        held = last[end:]
        yield from (*pieces, (fresh, last[:end]))
    yield False, held
