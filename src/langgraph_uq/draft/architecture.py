"""The shape of a Llama, Qwen2 or Qwen3 model, from its config.json."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from langgraph_uq.errors import DraftError

_FAMILIES = ("llama", "qwen2", "qwen3")
_ROPE_TYPES = ("default", "linear", "llama3")
_LONGEST_CONTEXT = 8192


@dataclass(frozen=True, kw_only=True)
class Architecture:
    layers: int
    hidden_size: int
    heads: int
    kv_heads: int
    head_size: int
    context: int
    norm_epsilon: float
    frequencies: list[float]
    """Of the rotary embedding, in radians a token, after any scaling."""
    tied: bool
    bos_token: int | None


def read_architecture(config_file: Path, name: str) -> Architecture:
    """Refuse what the graph would compute wrongly, before any weights are fetched."""
    try:
        config = json.loads(config_file.read_bytes())
        rope = config.get("rope_parameters") or config.get("rope_scaling") or {}
        rope_type = rope.get("rope_type", rope.get("type", "default"))
        if config.get("model_type") not in _FAMILIES:
            raise _unsupported(name, f"its architecture is {config.get('model_type')!r}")
        heads = int(config["num_attention_heads"])
        head_size = int(config.get("head_dim") or config["hidden_size"] // heads)
        for present, feature in (
            (rope_type not in _ROPE_TYPES, f"it scales its rotary embedding by {rope_type}"),
            (config.get("hidden_act", "silu") != "silu", f"its activation is {config.get('hidden_act')}"),
            (config.get("use_sliding_window"), "its attention has a sliding window"),
            (config.get("quantization_config"), "its weights are quantised"),
            (head_size % 16, f"its head size, {head_size}, is not a multiple of 16"),
        ):
            if present:
                raise _unsupported(name, feature)
        theta = float(rope.get("rope_theta") or config.get("rope_theta", 10000.0))
        return Architecture(
            layers=int(config["num_hidden_layers"]),
            hidden_size=int(config["hidden_size"]),
            heads=heads,
            kv_heads=int(config.get("num_key_value_heads") or heads),
            head_size=head_size,
            context=min(int(config.get("max_position_embeddings", 2048)), _LONGEST_CONTEXT),
            norm_epsilon=float(config.get("rms_norm_eps", 1e-6)),
            frequencies=[_scaled(theta ** (-pair / head_size), rope_type, rope) for pair in range(0, head_size, 2)],
            tied=bool(config.get("tie_word_embeddings")),
            bos_token=config.get("bos_token_id"),
        )
    except FileNotFoundError:
        raise DraftError(f"{name} is not a model: it has no config.json") from None
    except (OSError, ValueError, KeyError, TypeError, AttributeError, ZeroDivisionError) as error:
        raise DraftError(f"the config.json of {name} cannot be read: {error!r}") from None


def _scaled(frequency: float, rope_type: str, rope: Mapping[str, Any]) -> float:
    if rope_type == "default":
        return frequency
    kept = 0.0
    if rope_type == "llama3":
        # Fast rotations are kept, slow ones are stretched, and those between are blended.
        turns = rope["original_max_position_embeddings"] * frequency / (2 * math.pi)
        low, high = rope["low_freq_factor"], rope["high_freq_factor"]
        kept = min(1.0, max(0.0, (turns - low) / (high - low)))
    return float(frequency * (kept + (1 - kept) / rope["factor"]))


def _unsupported(name: str, reason: str) -> DraftError:
    return DraftError(f"{name} is not supported as a draft: {reason}. Use a Llama, Qwen2 or Qwen3 model.")
