"""A model: one ONNX file with its card inside."""

import os
from pathlib import Path

import numpy as np

from kinesic.core.errors import KinesicError
from kinesic.models.card import CARD_KEY, ModelCard
from kinesic.models.runtime import open_session

WEIGHTS = Path(__file__).parent / "weights"
INPUT_NAME = "pixels"
ModelPath = str | os.PathLike[str] | None


class Model:
    def __init__(self, graph: bytes) -> None:
        try:
            self._session = open_session(graph)
        except Exception as error:  # ONNX Runtime's errors share no other base.
            raise KinesicError("it is not an ONNX model") from error
        metadata = self._session.get_modelmeta().custom_metadata_map
        self.card = ModelCard.from_json(metadata.get(CARD_KEY, ""))

    @classmethod
    def open(cls, task: str, path: ModelPath = None) -> "Model":
        """The model at `path`, or else the one that we ship for the task."""
        file = WEIGHTS / f"{task}.onnx" if path is None else Path(path)
        if not file.is_file():
            raise KinesicError(f"the model {file} does not exist")
        try:
            model = cls(file.read_bytes())
        except KinesicError as error:
            raise KinesicError(f"cannot use {file}: {error}") from error
        if model.card.task != task:
            raise KinesicError(f"{file} is a {model.card.task} model, not a {task} model")
        return model

    def __call__(self, pixels: np.ndarray) -> list[np.ndarray]:
        """`pixels` are bytes of shape (batch, height, width, channels)."""
        return self._session.run(None, {INPUT_NAME: pixels})
