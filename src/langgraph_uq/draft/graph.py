"""A Llama model as an ONNX graph that scores given tokens.

Inputs: `tokens`, the lengths that attention needs, each layer's cache, and the `positions` whose
next token is scored, with those `targets`. Scored positions are gathered before the output head
and reduced in the graph, so nothing as large as the vocabulary leaves it.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from langgraph_uq.draft.architecture import Architecture
from langgraph_uq.draft.weights import Weights
from langgraph_uq.errors import DraftError

WEIGHTS_FILE = "weights.bin"
_PAGE = 65536


class _Graph:
    """Collects nodes, and streams tensors to disk so that the model is never in memory whole."""

    def __init__(self, weights_file: BinaryIO) -> None:
        self.nodes: list[Any] = []
        self.tensors: list[Any] = []
        self._file = weights_file

    def op(self, kind: str, *inputs: str, name: str | None = None, **attributes: Any) -> str:
        output = name or f"{kind}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, list(inputs), [output], **attributes))
        return output

    def weight(self, array: NDArray[Any]) -> str:
        self._file.write(bytes(-self._file.tell() % _PAGE))
        tensor = TensorProto(name=f"weight_{len(self.tensors)}", data_type=TensorProto.FLOAT, dims=array.shape)
        tensor.data_location = TensorProto.EXTERNAL
        for key, value in (
            ("location", WEIGHTS_FILE),
            ("offset", self._file.tell()),
            ("length", array.size * 4),
        ):
            tensor.external_data.add(key=key, value=str(value))
        self._file.write(np.ascontiguousarray(array, dtype="<f4").tobytes())
        self.tensors.append(tensor)
        return str(tensor.name)

    def integers(self, *values: int) -> str:
        name = f"integers_{len(self.tensors)}"
        self.tensors.append(numpy_helper.from_array(np.array(values, dtype=np.int64), name))
        return name

    def linear(self, x: str, *matrices: NDArray[Any]) -> str:
        return self.op("MatMul", x, self.weight(np.concatenate(matrices).T))

    def norm(self, x: str, scale: NDArray[Any], epsilon: float) -> str:
        return self.op("SimplifiedLayerNormalization", x, self.weight(scale), axis=-1, epsilon=epsilon)


def write_graph(shape: Architecture, weights: Weights, model_file: Path, on_layer: Callable[[], None]) -> None:
    with (model_file.parent / WEIGHTS_FILE).open("wb") as weights_file:
        graph = _Graph(weights_file)
        frequencies = shape.rope_theta ** (-np.arange(0, shape.head_size, 2) / shape.head_size)
        angles = np.outer(np.arange(shape.context), frequencies)
        rotation = graph.weight(np.cos(angles)), graph.weight(np.sin(angles))
        embedding = weights["model.embed_tokens.weight"]
        x = graph.op("Gather", graph.weight(embedding), "tokens")
        for layer in range(shape.layers):
            x = _block(graph, x, layer, shape, weights, rotation)
            on_layer()
        scored = graph.op("Gather", graph.op("Squeeze", x, graph.integers(0)), "positions")
        hidden = graph.norm(scored, weights["model.norm.weight"], shape.norm_epsilon)
        tied = "lm_head.weight" not in weights
        head = embedding if tied else weights["lm_head.weight"]
        _statistics(graph, graph.linear(hidden, head))
    inputs, outputs = _signature(shape)
    model = helper.make_model(
        helper.make_graph(graph.nodes, "draft", inputs, outputs, graph.tensors),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)],
        ir_version=9,
    )
    model_file.write_bytes(model.SerializeToString())


def _block(graph: _Graph, x: str, layer: int, shape: Architecture, weights: Weights, rotation: tuple[str, str]) -> str:
    def weight(name: str) -> NDArray[np.float32]:
        return weights[f"model.layers.{layer}.{name}.weight"]

    for part, heads in (("q", shape.heads), ("k", shape.kv_heads)):
        if weight(f"self_attn.{part}_proj").shape != (heads * shape.head_size, shape.hidden_size):
            raise DraftError("the model's weights do not have the shape that its config.json gives")
    normed = graph.norm(x, weight("input_layernorm"), shape.norm_epsilon)
    packed = graph.linear(normed, *(weight(f"self_attn.{part}_proj") for part in "qkv"))
    graph.nodes.append(
        helper.make_node(
            "GroupQueryAttention",
            [packed, "", "", f"past_key_{layer}", f"past_value_{layer}", "last_index", "length", *rotation],
            [f"attention_{layer}", f"present_key_{layer}", f"present_value_{layer}"],
            domain="com.microsoft",
            num_heads=shape.heads,
            kv_num_heads=shape.kv_heads,
            do_rotary=1,
        )
    )
    x = graph.op("Add", x, graph.linear(f"attention_{layer}", weight("self_attn.o_proj")))
    normed = graph.norm(x, weight("post_attention_layernorm"), shape.norm_epsilon)
    gate = graph.linear(normed, weight("mlp.gate_proj"))
    activated = graph.op("Mul", gate, graph.op("Sigmoid", gate))
    inner = graph.op("Mul", activated, graph.linear(normed, weight("mlp.up_proj")))
    return graph.op("Add", x, graph.linear(inner, weight("mlp.down_proj")))


def _statistics(graph: _Graph, logits: str) -> None:
    last = graph.integers(1)
    log_q = graph.op("LogSoftmax", logits, axis=1)
    chosen = graph.op("GatherElements", log_q, graph.op("Unsqueeze", "targets", last), axis=1)
    graph.op("Neg", graph.op("Squeeze", chosen, last), name="surprisal")
    graph.op("Add", graph.op("ReduceMax", log_q, axes=[1], keepdims=0), "surprisal", name="gap")
    weighted = graph.op("Mul", graph.op("Exp", log_q), log_q)
    graph.op("Neg", graph.op("ReduceSum", weighted, last, keepdims=0), name="entropy")


def _signature(shape: Architecture) -> tuple[list[Any], list[Any]]:
    describe = helper.make_tensor_value_info

    def caches(tense: str) -> list[Any]:
        dims: list[int | str] = [1, shape.kv_heads, f"{tense}_window", shape.head_size]
        parts = [(part, layer) for layer in range(shape.layers) for part in ("key", "value")]
        return [describe(f"{tense}_{part}_{layer}", TensorProto.FLOAT, dims) for part, layer in parts]

    inputs = [
        describe("tokens", TensorProto.INT64, [1, "new"]),
        describe("last_index", TensorProto.INT32, [1]),
        describe("length", TensorProto.INT32, []),
        describe("positions", TensorProto.INT64, ["scored"]),
        describe("targets", TensorProto.INT64, ["scored"]),
    ]
    outputs = [describe(name, TensorProto.FLOAT, ["scored"]) for name in ("surprisal", "gap", "entropy")]
    return inputs + caches("past"), outputs + caches("present")
