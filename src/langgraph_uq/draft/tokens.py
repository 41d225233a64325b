"""Text to tokens, for both generations of the tokenizers API."""

import json
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

from langgraph_uq.errors import DraftError


class Encoder:
    """Encodes every string as plain text: a special token typed in a message stays text."""

    def __init__(self, file: Path) -> None:
        try:
            spec = json.loads(file.read_bytes())
            spec["added_tokens"] = [token for token in spec.get("added_tokens") or () if not token["special"]]
            spec.update(post_processor=None, truncation=None, padding=None)
            tokenizer: Any = Tokenizer.from_str(json.dumps(spec))
        # The library raises bare Exception.
        except Exception as error:
            raise DraftError(f"{file} cannot be read: {error}") from None
        self._tokenizer = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer

    def encode(self, text: str) -> list[int]:
        encoded = self._tokenizer.encode(text.encode(errors="replace").decode())
        return [int(token) for token in getattr(encoded, "ids", encoded)]
