"""Which draft model to use, and how."""

import os
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Literal, get_args

from langgraph_uq.errors import InputError

DEFAULT_DRAFT = "HuggingFaceTB/SmolLM2-135M-Instruct"

Device = Literal["auto", "cpu", "cuda"]
Precision = Literal["int8", "float16", "float32"]
_CHOICES = {"device": get_args(Device), "turns": ("writes", "all"), "precision": ("auto", *get_args(Precision))}
_LEAST = {"threads": 1, "window": 64, "cache_bytes": 0}


@dataclass(frozen=True)
class DraftModel:
    """A Llama, Qwen2 or Qwen3 model: a hub name, a folder of its files, a folder that `export` wrote,
    or the URL of a draft service, which has `timeout` seconds to answer.

    `device="auto"` takes CUDA when ONNX Runtime can use it, and `precision="auto"` is float16 there
    and int8 on a CPU. `turns` says which turns the draft reads. `window` is the most tokens that it
    holds at once, context and action together. `cache_bytes` bounds the prefix cache.

    `ablations`, `information_gain` and `base` (the checkpoint that the model was tuned from, for
    progress advantage) each add readings, and time.
    """

    name: str | os.PathLike[str]
    _: KW_ONLY
    revision: str | None = None
    device: Device = "auto"
    threads: int | None = None
    turns: Literal["writes", "all"] = "writes"
    window: int = 768
    precision: Precision | Literal["auto"] = "auto"
    cache_bytes: int = 600_000_000
    ablations: bool = False
    information_gain: bool = False
    base: str | os.PathLike[str] | None = None
    timeout: float = 10.0

    def __post_init__(self) -> None:
        for option, choices in _CHOICES.items():
            if (given := getattr(self, option)) not in choices:
                raise InputError(f"{option} must be one of {', '.join(map(repr, choices))}, got {given!r}")
        for option, least in _LEAST.items():
            given = getattr(self, option)
            if (option != "threads" or given is not None) and (not isinstance(given, int) or given < least):
                raise InputError(f"{option} must be a whole number, at least {least}, got {given!r}")
        if not isinstance(self.timeout, int | float) or not 0 < self.timeout < 1e6:
            raise InputError(f"timeout must be a number of seconds above 0, got {self.timeout!r}")


def is_url(name: object) -> bool:
    return isinstance(name, str) and name.startswith(("http://", "https://"))


def cache_folder() -> Path:
    """Where exported models and their readings are kept."""
    if chosen := os.environ.get("LANGGRAPH_UQ_CACHE"):
        return Path(chosen).expanduser()
    return Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser() / "langgraph-uq"
