"""Scoring spans of text after a context, reading each token of the context once."""

import logging
import threading
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from langgraph_uq.draft.export import TOKENIZER_FILE, export
from langgraph_uq.draft.runtime import Cache, Runtime
from langgraph_uq.draft.settings import DraftModel
from langgraph_uq.draft.tokens import Encoder

_log = logging.getLogger("langgraph_uq")
_CACHES = 4
# No token is longer than this in practice, so text past window x this is never read.
_CHARS_PER_TOKEN = 12


class DraftScorer:
    """A quarter of the window is kept for the scored spans, and the rest holds context."""

    def __init__(self, model: DraftModel) -> None:
        self.exported = export(model.name, revision=model.revision)
        self.window = min(model.window, self.exported.shape.context)
        self.tokens_read = 0
        self._runtime = Runtime(self.exported, device=model.device, threads=model.threads)
        self._encoder = Encoder(self.exported.folder / TOKENIZER_FILE)
        self._encode_segment = lru_cache(maxsize=2048)(self._clipped)
        self._caches: list[Cache] = []
        self._reading = threading.Lock()
        self._prefetches = threading.BoundedSemaphore(_CACHES)

    @property
    def device(self) -> str:
        return self._runtime.device

    def score(self, context: Sequence[str], spans: Sequence[str]) -> list[NDArray[np.float32]]:
        """Per span, rows of surprisal, gap and entropy with a column for each of its first tokens."""
        room = self.window // 4
        encoded = [self._encoder.encode(span[: room * _CHARS_PER_TOKEN]) for span in spans]
        while (excess := sum(map(len, encoded)) - room) > 0:
            longest = max(encoded, key=len)
            del longest[-min(excess, max(1, len(longest) // 8)) :]
        prefix = self.context_tokens(context)
        scores = self.score_tokens([*prefix, *(token for span in encoded for token in span)], len(prefix))
        return np.split(scores, np.cumsum([len(span) for span in encoded])[:-1], axis=1)

    def score_tokens(self, tokens: Sequence[int], first_scored: int) -> NDArray[np.float32]:
        with self._reading:
            cache = self._cache_for(tokens, reusable=first_scored - 1)
            self.tokens_read += len(tokens) - len(cache.tokens)
            return self._runtime.read(cache, tokens, first_scored)

    def prefetch(self, context: Sequence[str]) -> threading.Thread | None:
        """Start reading `context` in the background, unless enough is waiting already."""
        if not self._prefetches.acquire(blocking=False):
            return None
        thread = threading.Thread(target=self._read_ahead, args=(context,), name="langgraph-uq-prefetch")
        thread.start()
        return thread

    def _read_ahead(self, context: Sequence[str]) -> None:
        try:
            tokens = self.context_tokens(context)
            self.score_tokens(tokens, len(tokens))
        except Exception:
            _log.exception("the draft could not read ahead")
        finally:
            self._prefetches.release()

    def context_tokens(self, context: Sequence[str]) -> list[int]:
        """The latest segments that fit.

        Segments are tokenised apart and dropped half a window at a time, at points that the text
        alone decides. So a longer conversation usually keeps the shorter one's tokens as a prefix.
        """
        room = self.window - self.window // 4 - 1
        segments = [self._encode_segment(_ends(segment, room * _CHARS_PER_TOKEN)) for segment in context]
        first = held = 0
        for segment in segments:
            held += len(segment)
            if held > room:
                while held > room // 2:
                    held -= len(segments[first])
                    first += 1
        return [self.exported.shape.bos_token or 0, *(token for s in segments[first:] for token in s)]

    def _clipped(self, segment: str) -> list[int]:
        tokens, most = self._encoder.encode(segment), self.window // 4
        return tokens if len(tokens) <= most else tokens[: most - most // 4] + tokens[-(most // 4) :]

    def _cache_for(self, tokens: Sequence[int], reusable: int) -> Cache:
        """The cache that shares most with `tokens`, rolled back to what is shared."""
        lengths = [min(_shared_length(cache.tokens, tokens), reusable) for cache in self._caches]
        shared = max(lengths, default=0)
        best = lengths.index(shared) if lengths else 0
        if not lengths or shared < len(self._caches[best].tokens) - self.window // 4:
            # Rolling back would lose much of another conversation, so prefer a cache of our own.
            if len(self._caches) < _CACHES:
                self._caches.append(self._runtime.new_cache(self.window))
                best, shared = len(lengths), 0
            else:
                best, shared = 0, lengths[0]
        cache = self._caches.pop(best)
        self._caches.append(cache)
        del cache.tokens[shared:]
        return cache


def _ends(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit // 2] + text[-limit // 2 :]


def _shared_length(these: Sequence[int], those: Sequence[int]) -> int:
    pairs = enumerate(zip(these, those, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(these), len(those)))
