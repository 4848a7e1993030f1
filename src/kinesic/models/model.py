"""A model: one ONNX file with its card inside."""

import copy
import functools
import os
import zlib
from collections.abc import Callable
from pathlib import Path

import numpy as np

from kinesic.core.errors import KinesicError
from kinesic.models.card import CARD_KEY, ModelCard
from kinesic.models.runner import Outputs, Runner
from kinesic.models.runtime import OnnxRunner, onnx_runtime

WEIGHTS = Path(__file__).parent / "weights"
ModelPath = str | os.PathLike[str] | None
ACCURATE = "accurate"
BODY_REGRESSION, HEAD_REGRESSION = "body-regression", "head-regression"
_ACCURATE_FILES = {"body-pose": "body-accurate.onnx", "hands": "hands-accurate.onnx"}
_STAND_IN = {
    "body-pose": BODY_REGRESSION,
    "head-pose": HEAD_REGRESSION,
    "head-finder": HEAD_REGRESSION,
}


def model_file(task: str, name: ModelPath) -> Path:
    """`name` is a file, or stands for one that we ship."""
    if name == ACCURATE and task in _ACCURATE_FILES:
        return WEIGHTS / _ACCURATE_FILES[task]
    return WEIGHTS / f"{task}.onnx" if name is None or name == "default" else Path(name)


class Model:
    """A network and its card. Calling it runs the network, by default in ONNX Runtime."""

    def __init__(self, graph: bytes) -> None:
        onnx_runtime()  # A broken installation must not pass for a broken model.
        try:
            runner = OnnxRunner(graph)
        except Exception as error:  # ONNX Runtime's errors share no other base.
            raise KinesicError("it is not an ONNX model") from error
        self._runner: Runner = runner
        self.card = ModelCard.from_json(runner.metadata.get(CARD_KEY, ""))
        self.graph, self.checksum = graph, zlib.crc32(graph)

    @classmethod
    def open(cls, task: str, path: ModelPath = None) -> "Model":
        file = model_file(task, path)
        if not file.is_file():
            raise KinesicError(f"the model {file} does not exist")
        try:
            model = _loaded(file.read_bytes())
        except KinesicError as error:
            raise KinesicError(f"cannot use {file}: {error}") from error
        if model.card.task not in (task, _STAND_IN.get(task)):
            raise KinesicError(f"{file} is a {model.card.task} model, not a {task} model")
        return model

    def with_runner(self, runner: Runner) -> "Model":
        """The same model on another back end."""
        model = copy.copy(self)
        model._runner = runner
        return model

    @property
    def fingerprint(self) -> str:
        return f"{self.card.name} {self.checksum:08x}"

    def __call__(self, pixels: np.ndarray) -> Outputs:
        """Run on bytes of shape (batch, height, width, channels)."""
        return self._runner(pixels)


OpenModel = Callable[[str, ModelPath], Model]
"""Like `Model.open`, but perhaps on another device."""
_loaded = functools.lru_cache(maxsize=12)(Model)
