"""The prefix cache: keys and values of what has been read, shared by all conversations."""

from collections import OrderedDict
from collections.abc import Sequence

from langgraph_uq.draft.runtime import Block


class PrefixCache:
    """A block's key covers every token up to its end. Not safe for two threads at once."""

    def __init__(self, most_bytes: int) -> None:
        self.bytes = 0
        self._most_bytes = most_bytes
        self._blocks: OrderedDict[bytes, Block] = OrderedDict()

    def get(self, key: bytes) -> Block | None:
        return self._blocks.get(key)

    def keep(self, keys: Sequence[bytes], blocks: Sequence[Block]) -> None:
        """A block is no use without those before it, so the opening of a prefix is the last to go."""
        for key, block in reversed(list(zip(keys, blocks, strict=False))):
            if key not in self._blocks:
                self._blocks[key] = block
                self.bytes += block.nbytes
            self._blocks.move_to_end(key)
        while self.bytes > self._most_bytes:
            self.bytes -= self._blocks.popitem(last=False)[1].nbytes
