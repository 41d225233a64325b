"""ONNX nodes and tensors, with matrix products in a chosen precision."""

from collections.abc import Sequence
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

WEIGHTS_FILE = "weights.bin"
MICROSOFT = "com.microsoft"
_PAGE = 4096
# Without VNNI, x86 sums two 8-bit products in 16 bits, which weights of 8 bits would overflow.
_WEIGHT_LEVELS = 63
_INPUT_LEVELS = 127
_CLIP = 4.0
"""In standard deviations, for an input that a rotation has made Gaussian."""

Matrix = NDArray[Any]
Affine = tuple[Matrix, Matrix | None]
"""A matrix with a row for each output, and its bias."""


class Builder:
    """Streams tensors to disk, so that the model is never in memory whole and may be over 2 GB."""

    def __init__(self, weights_file: BinaryIO, *, half: bool) -> None:
        self.nodes: list[Any] = []
        self.tensors: list[Any] = []
        self.half = half
        self._file = weights_file

    def op(self, kind: str, *inputs: str, name: str | None = None, **attributes: Any) -> str:
        return self.ops(kind, inputs, [name or f"{kind}_{len(self.nodes)}"], **attributes)[0]

    def ops(self, kind: str, inputs: Sequence[str], outputs: list[str], **attributes: Any) -> list[str]:
        self.nodes.append(helper.make_node(kind, list(inputs), outputs, **attributes))
        return outputs

    def weight(self, array: Matrix, dtype: Any = None) -> str:
        stored = np.ascontiguousarray(array, dtype or (np.float16 if self.half else np.float32))
        self._file.write(bytes(-self._file.tell() % _PAGE))
        kind = helper.np_dtype_to_tensor_dtype(stored.dtype)
        tensor = TensorProto(name=f"weight_{len(self.tensors)}", data_type=kind, dims=stored.shape)
        tensor.data_location = TensorProto.EXTERNAL
        for key, value in (("location", WEIGHTS_FILE), ("offset", self._file.tell()), ("length", stored.nbytes)):
            tensor.external_data.add(key=key, value=str(value))
        self._file.write(stored.data)
        self.tensors.append(tensor)
        return str(tensor.name)

    def constant(self, value: Any, dtype: Any = np.int64) -> str:
        name = f"constant_{len(self.tensors)}"
        self.tensors.append(numpy_helper.from_array(np.array(value, dtype), name))
        return name

    def narrow(self, x: str) -> str:
        return self.op("Cast", x, to=TensorProto.FLOAT16) if self.half else x

    def widen(self, x: str) -> str:
        return self.op("Cast", x, to=TensorProto.FLOAT) if self.half else x

    def linear(self, x: str, affine: Affine) -> str:
        return self._biased(self.op("MatMul", x, self.weight(affine[0].T)), affine[1])

    def int8_of_gaussian(self, x: str, *affines: Affine) -> list[str]:
        """One fixed scale serves every token, so it costs a single pass."""
        step = self.constant(_CLIP / _INPUT_LEVELS, np.float32)
        quantised = self.op("QuantizeLinear", x, step, self.constant(128, np.uint8))
        return [self._biased(self._integer_product(quantised, step, matrix), bias) for matrix, bias in affines]

    def int8_by_token(self, x: str, affine: Affine) -> str:
        """Each token has its own scale: a shared one would make its score depend on the tokens after it."""
        peak = self.op("ReduceMax", self.op("Abs", x), axes=[-1])
        peak = self.op("Max", peak, self.constant(1e-12, np.float32))
        step = self.constant(1 / _INPUT_LEVELS, np.float32)
        scaled = self.op("Mul", x, self.op("Reciprocal", peak))
        quantised = self.op("QuantizeLinear", scaled, step, self.constant(128, np.uint8))
        return self._biased(self.op("Mul", self._integer_product(quantised, step, affine[0]), peak), affine[1])

    def _integer_product(self, quantised: str, step: str, matrix: Matrix) -> str:
        scales = np.maximum(np.abs(matrix).max(axis=1), 1e-12) / _WEIGHT_LEVELS
        levels = self.weight(np.rint(matrix / scales[:, None]).astype(np.int8).T, np.int8)
        zero = self.constant(128, np.uint8)
        return self.op("MatMulIntegerToFloat", quantised, levels, step, self.weight(scales), zero, domain=MICROSOFT)

    def _biased(self, x: str, bias: Matrix | None) -> str:
        return x if bias is None else self.op("Add", x, self.weight(bias))
