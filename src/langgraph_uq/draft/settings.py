"""Which draft model to use, and how."""

import os
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Literal

from langgraph_uq.errors import InputError

DEFAULT_DRAFT = "HuggingFaceTB/SmolLM2-135M-Instruct"


@dataclass(frozen=True)
class DraftModel:
    """A Llama-family model: a hub name, a folder of its files, or a folder that `export` wrote.

    `device="auto"` takes CUDA when ONNX Runtime offers it. `turns` says which turns the draft
    reads. `window` is the most tokens that it holds at once, context and action together.
    """

    name: str | os.PathLike[str]
    _: KW_ONLY
    revision: str | None = None
    device: Literal["auto", "cpu", "cuda"] = "auto"
    threads: int | None = None
    turns: Literal["writes", "all"] = "writes"
    window: int = 2048

    def __post_init__(self) -> None:
        if self.device not in ("auto", "cpu", "cuda"):
            raise InputError(f'device must be "auto", "cpu" or "cuda", got {self.device!r}')
        if self.turns not in ("writes", "all"):
            raise InputError(f'turns must be "writes" or "all", got {self.turns!r}')
        if self.threads is not None and self.threads < 1:
            raise InputError(f"threads must be at least 1, got {self.threads}")
        if self.window < 64:
            raise InputError(f"window must be at least 64 tokens, got {self.window}")


def cache_folder() -> Path:
    """Where exported models are kept."""
    if chosen := os.environ.get("LANGGRAPH_UQ_CACHE"):
        return Path(chosen).expanduser()
    return Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser() / "langgraph-uq"
