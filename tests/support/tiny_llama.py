"""A two-layer Llama with random weights and a byte tokenizer, in the hub's file layout."""

import json

import numpy as np
from safetensors.numpy import save_file


def _byte_alphabet():
    visible = [*range(33, 127), *range(161, 173), *range(174, 256)]
    return [chr(code) for code in (*visible, *range(256, 512 - len(visible)))]


def _drawn(random, shape):
    """A large vocabulary repeats its first rows, which is quick."""
    first = random.normal(len(shape) == 1, 0.2, (min(shape[0], 257), *shape[1:]))
    return np.resize(first.astype(np.float32 if shape[0] <= 257 else np.float16), shape)


def write_tiny_llama(folder, *, seed=0, vocabulary=257, **changes):
    hidden, inner, kv = 64, 96, 32
    config = {
        "model_type": "llama",
        "hidden_size": hidden,
        "intermediate_size": inner,
        "num_hidden_layers": 2,
        "num_attention_heads": 4,
        "num_key_value_heads": 2,
        "vocab_size": vocabulary,
        "max_position_embeddings": 1024,
        "rms_norm_eps": 1e-5,
        "rope_theta": 5000.0,
        "tie_word_embeddings": False,
        "bos_token_id": 256,
    }
    shapes = {"model.embed_tokens": (vocabulary, hidden), "lm_head": (vocabulary, hidden), "model.norm": (hidden,)}
    for layer in range(2):
        parts = {"self_attn.q_proj": (hidden, hidden), "self_attn.k_proj": (kv, hidden)}
        parts |= {"self_attn.v_proj": (kv, hidden), "self_attn.o_proj": (hidden, hidden)}
        parts |= {"mlp.gate_proj": (inner, hidden), "mlp.up_proj": (inner, hidden), "mlp.down_proj": (hidden, inner)}
        parts |= {"input_layernorm": (hidden,), "post_attention_layernorm": (hidden,)}
        shapes |= {f"model.layers.{layer}.{name}": shape for name, shape in parts.items()}
    random = np.random.default_rng(seed)
    tensors = {f"{name}.weight": _drawn(random, shape) for name, shape in shapes.items()}
    byte_level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": True}
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    tokenizer = {
        "version": "1.0",
        "added_tokens": [{"id": 256, "content": "<|start|>", "special": True, **flags}],
        "pre_tokenizer": byte_level,
        "decoder": byte_level,
        "model": {"type": "BPE", "vocab": {char: i for i, char in enumerate(_byte_alphabet())}, "merges": []},
    }
    folder.mkdir(exist_ok=True)
    save_file(tensors, folder / "model.safetensors", metadata={"format": "pt"})
    (folder / "config.json").write_text(json.dumps({**config, **changes}))
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    return folder
