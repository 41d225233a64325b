"""A decoder as an ONNX graph that scores given tokens.

Inputs: `tokens`, the lengths that attention needs, each layer's cache, and the `positions` whose
next token is scored, with those `targets`. Scored positions are gathered before the output head
and reduced in the graph, so nothing as large as the vocabulary leaves it.

Below float32, the residual stream is turned by a fixed rotation, as in QuaRot (arXiv 2404.00456).
RMS norm commutes with it, so it folds into the weights, and it spreads the few huge channels that
would otherwise leave 8 bits no room for the rest.
"""

from collections.abc import Callable, Collection
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
from onnx import TensorProto, helper

from langgraph_uq.draft.architecture import Architecture
from langgraph_uq.draft.builder import MICROSOFT, WEIGHTS_FILE, Affine, Builder, Matrix
from langgraph_uq.draft.runtime import STATE, STATISTICS
from langgraph_uq.draft.weights import Weights
from langgraph_uq.errors import DraftError

INT8_PARTS = ("qkv", "mlp", "head", "attention_out", "mlp_out")
_MIXED_CHANNELS = 16


def write_graph(
    shape: Architecture,
    weights: Weights,
    model_file: Path,
    on_layer: Callable[[], None],
    *,
    half: bool = False,
    int8: Collection[str] = (),
) -> None:
    with (model_file.parent / WEIGHTS_FILE).open("wb") as weights_file:
        graph = Builder(weights_file, half=half)
        _Decoder(graph, shape, weights, int8).build(on_layer)
    inputs, outputs = _signature(shape, TensorProto.FLOAT16 if half else TensorProto.FLOAT)
    model = helper.make_model(
        helper.make_graph(graph.nodes, "draft", inputs, outputs, graph.tensors),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(MICROSOFT, 1)],
        ir_version=9,
    )
    model_file.write_bytes(model.SerializeToString())


class _Decoder:
    """The residual stream stays in float32, whose range half precision lacks."""

    def __init__(self, graph: Builder, shape: Architecture, weights: Weights, int8: Collection[str]) -> None:
        self._graph, self._shape, self._weights, self._int8 = graph, shape, weights, int8
        self._turn = _rotation(shape.hidden_size) if int8 or graph.half else None
        self._unit = graph.weight(np.ones(shape.hidden_size), np.float32)
        angles = np.outer(np.arange(shape.context), shape.frequencies)
        self._rotary = graph.weight(np.cos(angles)), graph.weight(np.sin(angles))

    def build(self, on_layer: Callable[[], None]) -> None:
        graph, shape = self._graph, self._shape
        embedding = self._turned(self._weights["model.embed_tokens.weight"])
        table = graph.weight(embedding, np.float32 if self._turn is None else np.float16)
        x = graph.op("Cast", graph.op("Gather", table, "tokens"), to=TensorProto.FLOAT)
        normed = graph.op("SimplifiedLayerNormalization", x, self._unit, axis=-1, epsilon=shape.norm_epsilon)
        states = []
        for layer in range(shape.layers):
            attended = self._attention(normed, layer)
            if layer == shape.layers - 1:
                # The cache is now complete, and only scored positions need the rest.
                attended, x = self._scored(attended), self._scored(x)
            x, normed = self._added(x, self._out(attended, "attention_out", f"model.layers.{layer}.self_attn.o_proj"))
            x, normed = self._added(x, self._mlp(normed, f"model.layers.{layer}"))
            if layer == shape.layers // 2 - 1:
                states.append(self._scored(normed))
            on_layer()
        tied = shape.tied or "lm_head.weight" not in self._weights
        (logits,) = self._in(normed, "head", self._reading("model.norm", "model.embed_tokens" if tied else "lm_head"))
        self._statistics(graph.op("Squeeze", graph.widen(logits), graph.constant([0])))
        if self._turn is not None:
            back = graph.weight(self._turn.T, np.float32)
            normed, *states = (graph.op("MatMul", state, back) for state in (normed, *states))
        graph.op("Squeeze", graph.op("Concat", *states, normed, axis=-1), graph.constant([0]), name=STATE)

    def _scored(self, x: str) -> str:
        return self._graph.op("Gather", x, "positions", axis=1)

    def _added(self, x: str, update: str) -> tuple[str, str]:
        """The new residual stream, and its norm."""
        outputs = [f"normed_{update}", "", "", f"stream_{update}"]
        inputs = [self._graph.widen(update), x, self._unit]
        epsilon = self._shape.norm_epsilon
        self._graph.ops("SkipSimplifiedLayerNormalization", inputs, outputs, domain=MICROSOFT, epsilon=epsilon)
        return outputs[3], outputs[0]

    def _attention(self, normed: str, layer: int) -> str:
        graph, shape, name = self._graph, self._shape, f"model.layers.{layer}"
        parts = [self._reading(f"{name}.input_layernorm", f"{name}.self_attn.{part}_proj") for part in "qkv"]
        counts = (shape.heads, shape.kv_heads, shape.kv_heads)
        if [len(matrix) for matrix, _ in parts] != [count * shape.head_size for count in counts]:
            raise DraftError("the model's weights do not have the shape that its config.json gives")
        if f"{name}.self_attn.q_norm.weight" in self._weights:
            query, key, value = self._in(normed, "qkv", *parts)
            query = self._normed_by_head(query, f"{name}.self_attn.q_norm")
            projected = [query, self._normed_by_head(key, f"{name}.self_attn.k_norm"), value]
        else:
            biases = [bias for _, bias in parts if bias is not None]
            packed = np.concatenate([matrix for matrix, _ in parts]), np.concatenate(biases) if biases else None
            projected = [*self._in(normed, "qkv", packed), "", ""]
        return graph.ops(
            "GroupQueryAttention",
            [*projected, f"past_key_{layer}", f"past_value_{layer}", "last_index", "length", *self._rotary],
            [f"attention_{layer}", f"present_key_{layer}", f"present_value_{layer}"],
            domain=MICROSOFT,
            num_heads=shape.heads,
            kv_num_heads=shape.kv_heads,
            do_rotary=1,
        )[0]

    def _normed_by_head(self, x: str, name: str) -> str:
        graph, scale = self._graph, self._graph.weight(self._weights[f"{name}.weight"])
        heads = graph.op("Reshape", x, graph.constant([0, -1, self._shape.head_size]))
        normed = graph.op("SimplifiedLayerNormalization", heads, scale, axis=-1, epsilon=self._shape.norm_epsilon)
        return graph.op("Reshape", normed, graph.op("Shape", x))

    def _mlp(self, normed: str, name: str) -> str:
        graph, norm = self._graph, f"{name}.post_attention_layernorm"
        gate, up = self._in(normed, "mlp", *(self._reading(norm, f"{name}.mlp.{p}_proj") for p in ("gate", "up")))
        inner = graph.op("Mul", graph.op("QuickGelu", gate, alpha=1.0, domain=MICROSOFT), up)
        return self._out(inner, "mlp_out", f"{name}.mlp.down_proj")

    def _in(self, normed: str, part: str, *affines: Affine) -> list[str]:
        """Projections that read the residual stream."""
        if part in self._int8:
            return self._graph.int8_of_gaussian(normed, *affines)
        narrowed = self._graph.narrow(normed)
        return [self._graph.linear(narrowed, affine) for affine in affines]

    def _out(self, x: str, part: str, name: str) -> str:
        """A projection that writes to the residual stream."""
        graph, (matrix, bias) = self._graph, self._affine(name)
        matrix, bias = self._turned(matrix.T).T, None if bias is None else self._turned(bias)
        if part not in self._int8:
            return graph.linear(x, (matrix, bias))
        if part == "mlp_out" and matrix.shape[1] % _MIXED_CHANNELS == 0:
            # No rotation folds through the gate, so neighbouring channels are mixed as the graph runs.
            mix = _hadamard(_MIXED_CHANNELS)
            mixed = graph.op("MatMul", graph.op("Reshape", x, graph.constant([-1, len(mix)])), graph.weight(mix))
            x = graph.op("Reshape", mixed, graph.constant([1, -1, matrix.shape[1]]))
            matrix = (matrix.reshape(-1, len(mix)) @ mix).reshape(matrix.shape)
        return graph.int8_by_token(x, (matrix, bias))

    def _reading(self, norm: str, name: str) -> Affine:
        matrix, bias = self._affine(name)
        if matrix.shape[1] != self._shape.hidden_size:
            raise DraftError("the model's weights do not have the shape that its config.json gives")
        return self._turned(matrix * self._weights[f"{norm}.weight"]), bias

    def _affine(self, name: str) -> Affine:
        has_bias = f"{name}.bias" in self._weights
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"] if has_bias else None

    def _turned(self, rows: Matrix) -> Matrix:
        return rows if self._turn is None else rows @ self._turn

    def _statistics(self, logits: str) -> None:
        """From one softmax: the top token's logit and probability give the normaliser."""
        graph = self._graph
        q, last = graph.op("Softmax", logits, axis=1), graph.constant([1])
        top, top_q = (graph.op("ReduceMax", x, axes=[1], keepdims=0) for x in (logits, q))
        normaliser = graph.op("Sub", top, graph.op("Log", top_q))
        chosen = graph.op("GatherElements", logits, graph.op("Unsqueeze", "targets", last), axis=1)
        chosen = graph.op("Squeeze", chosen, last)
        graph.op("Sub", normaliser, chosen, name="surprisal")
        graph.op("Sub", top, chosen, name="gap")
        expected = graph.op("ReduceSum", graph.op("Mul", q, logits), last, keepdims=0)
        graph.op("Sub", normaliser, expected, name="entropy")


def _rotation(size: int) -> Matrix:
    return np.linalg.qr(np.random.default_rng(0).standard_normal((size, size)))[0].astype(np.float32)


def _hadamard(size: int) -> Matrix:
    pair = np.array([[1, 1], [1, -1]], np.float32) * 0.5**0.5
    return reduce(np.kron, [pair] * (size.bit_length() - 1))


def _signature(shape: Architecture, cache_type: int) -> tuple[list[Any], list[Any]]:
    describe = helper.make_tensor_value_info

    def caches(tense: str) -> list[Any]:
        dims: list[int | str] = [1, shape.kv_heads, f"{tense}_window", shape.head_size]
        parts = [(part, layer) for layer in range(shape.layers) for part in ("key", "value")]
        return [describe(f"{tense}_{part}_{layer}", cache_type, dims) for part, layer in parts]

    inputs = [
        describe("tokens", TensorProto.INT64, [1, "new"]),
        describe("last_index", TensorProto.INT32, [1]),
        describe("length", TensorProto.INT32, []),
        describe("positions", TensorProto.INT64, ["scored"]),
        describe("targets", TensorProto.INT64, ["scored"]),
    ]
    outputs = [describe(name, TensorProto.FLOAT, ["scored"]) for name in STATISTICS]
    outputs.append(describe(STATE, TensorProto.FLOAT, ["scored", "width"]))
    return [*inputs, *caches("past")], [*outputs, *caches("present")]
