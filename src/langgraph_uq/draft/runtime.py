"""The exported graph in ONNX Runtime, with key/value caches that it updates in place."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from langgraph_uq.draft.export import MODEL_FILE, Exported
from langgraph_uq.errors import DraftError

STATISTICS = ("surprisal", "gap", "entropy")
_CUDA, _CPU = "CUDAExecutionProvider", "CPUExecutionProvider"
# Bounds the attention scores and logits held at once.
_CHUNK = 256


@dataclass
class Cache:
    """`tokens` are those whose keys and values the buffers hold; cutting the list rolls it back."""

    buffers: dict[str, Any]
    tokens: list[int] = field(default_factory=list)


class Runtime:
    def __init__(self, exported: Exported, *, device: str, threads: int | None) -> None:
        offered = _CUDA in onnxruntime.get_available_providers()
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        options.intra_op_num_threads = threads or 0
        # Spinning threads would take the host application's cores between turns.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        providers = [_CUDA, _CPU] if offered and device != "cpu" else [_CPU]
        try:
            self._session = onnxruntime.InferenceSession(str(exported.folder / MODEL_FILE), options, providers)
        except Exception as error:
            raise DraftError(f"ONNX Runtime cannot load {exported.folder}: {error}") from error
        self.device = "cuda" if _CUDA in self._session.get_providers() else "cpu"
        if device == "cuda" and self.device != "cuda":
            raise DraftError(
                "CUDA is not available to ONNX Runtime. On a machine with a GPU, run: "
                "pip uninstall -y onnxruntime && pip install onnxruntime-gpu"
            )
        self._shape = exported.shape

    def new_cache(self, window: int) -> Cache:
        dims = (1, self._shape.kv_heads, window, self._shape.head_size)
        names = [f"{part}_{layer}" for layer in range(self._shape.layers) for part in ("key", "value")]
        wrap = onnxruntime.OrtValue.ortvalue_from_numpy
        return Cache({name: wrap(np.zeros(dims, np.float32), self.device, 0) for name in names})

    def read(self, cache: Cache, tokens: Sequence[int], first_scored: int) -> NDArray[np.float32]:
        """Read `tokens`, which go on from the cache's, and score those from `first_scored` on.

        Returns one row for each of `STATISTICS`, in nats.
        """
        scores = [np.empty((len(STATISTICS), 0), np.float32)]
        for start in range(len(cache.tokens), len(tokens), _CHUNK):
            end = min(start + _CHUNK, len(tokens))
            positions = range(max(start, first_scored - 1), min(end, len(tokens) - 1))
            scores.append(self._run(cache, tokens, start, end, positions))
            cache.tokens += tokens[start:end]
        return np.concatenate(scores, axis=1)

    def _run(self, cache: Cache, tokens: Sequence[int], start: int, end: int, positions: range) -> NDArray[np.float32]:
        # Not every provider accepts an empty tensor, so something is always scored.
        inputs = {
            "tokens": np.array([tokens[start:end]], np.int64),
            "last_index": np.array([end - 1], np.int32),
            "length": np.array(end, np.int32),
            "positions": np.array([position - start for position in positions] or [0], np.int64),
            "targets": np.array([tokens[position + 1] for position in positions] or [0], np.int64),
        }
        binding = self._session.io_binding()
        for name, array in inputs.items():
            binding.bind_cpu_input(name, array)
        for name in STATISTICS:
            binding.bind_output(name)
        for name, buffer in cache.buffers.items():
            binding.bind_ortvalue_input(f"past_{name}", buffer)
            binding.bind_ortvalue_output(f"present_{name}", buffer)
        self._session.run_with_iobinding(binding)
        outputs = binding.get_outputs()[: len(STATISTICS)]
        return np.stack([output.numpy() for output in outputs])[:, : len(positions)]
