"""The shape of a Llama model, from its config.json."""

import json
from dataclasses import dataclass
from pathlib import Path

from langgraph_uq.errors import DraftError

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
    rope_theta: float
    bos_token: int | None


def read_architecture(config_file: Path, name: str) -> Architecture:
    """Refuse what the graph would compute wrongly, before any weights are fetched."""
    try:
        config = json.loads(config_file.read_bytes())
        rope = config.get("rope_parameters") or config.get("rope_scaling") or {}
        rope_type = rope.get("rope_type", rope.get("type", "default"))
        if config.get("model_type") != "llama":
            raise _unsupported(name, f"its architecture is {config.get('model_type')!r}")
        heads = int(config["num_attention_heads"])
        head_size = int(config.get("head_dim") or config["hidden_size"] // heads)
        for present, feature in (
            (rope_type != "default", f"it scales its rotary embedding ({rope_type})"),
            (config.get("hidden_act", "silu") != "silu", f"its activation is {config.get('hidden_act')}"),
            (config.get("attention_bias") or config.get("mlp_bias"), "its projections have biases"),
            (config.get("quantization_config"), "its weights are quantised"),
            (head_size % 16, f"its head size, {head_size}, is not a multiple of 16"),
        ):
            if present:
                raise _unsupported(name, feature)
        return Architecture(
            layers=int(config["num_hidden_layers"]),
            hidden_size=int(config["hidden_size"]),
            heads=heads,
            kv_heads=int(config.get("num_key_value_heads") or heads),
            head_size=head_size,
            context=min(int(config.get("max_position_embeddings", 2048)), _LONGEST_CONTEXT),
            norm_epsilon=float(config.get("rms_norm_eps", 1e-6)),
            rope_theta=float(rope.get("rope_theta") or config.get("rope_theta", 10000.0)),
            bos_token=config.get("bos_token_id"),
        )
    except FileNotFoundError:
        raise DraftError(f"{name} is not a model: it has no config.json") from None
    except (OSError, ValueError, KeyError, TypeError, AttributeError, ZeroDivisionError) as error:
        raise DraftError(f"the config.json of {name} cannot be read: {error!r}") from None


def _unsupported(name: str, reason: str) -> DraftError:
    return DraftError(f"{name} is not supported as a draft: {reason}. Use a plain Llama model, such as SmolLM2.")
