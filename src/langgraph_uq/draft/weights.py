"""Tensors from safetensors files as float32, with no torch."""

import hashlib
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401 - teaches numpy the bfloat16 that most models are saved in
import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from langgraph_uq.errors import DraftError


class Weights:
    def __init__(self, folder: Path) -> None:
        files = sorted(folder.glob("*.safetensors"))
        if not files:
            raise DraftError(f"{folder} has no .safetensors file, and other weight formats are not read")
        try:
            opened: list[Any] = [safe_open(file, framework="numpy") for file in files]
        except (SafetensorError, OSError) as error:
            raise DraftError(f"the weights in {folder} are damaged: {error}") from None
        self._folder, self._paths = folder, files
        self._files = {name: file for file in opened for name in list(file.keys())}

    def digest(self) -> str:
        digest = hashlib.sha256()
        for path in self._paths:
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()[:16]

    def __contains__(self, name: str) -> bool:
        return name in self._files

    def __getitem__(self, name: str) -> NDArray[np.float32]:
        if name not in self._files:
            raise DraftError(f"the weights in {self._folder} lack {name}")
        return np.asarray(self._files[name].get_tensor(name), dtype=np.float32)
