"""What is to be tracked and how, as plain values that can be sent to another process."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from kinesic.core.errors import KinesicError, needs_extra
from kinesic.core.recording import Recording
from kinesic.core.version import __version__
from kinesic.models.model import Model, ModelPath, model_file
from kinesic.tracking.options import Options, Progress, Store

Recordings = Sequence[Recording[Any]]
DEVICES = ("cpu", "cuda", "torch-cpu")


@dataclass(frozen=True)
class Job(ABC):
    kind: ClassVar[str]

    source: tuple[Path, ...]
    options: Options = field(default_factory=Options)
    _: KW_ONLY
    fps: float | None = None
    model: ModelPath = None
    finder: ModelPath = None
    device: str = "cpu"

    @abstractmethod
    def open(self) -> AbstractContextManager[Recordings]: ...

    @abstractmethod
    def estimator(self) -> Any: ...

    @abstractmethod
    def track(
        self, recordings: Recordings, progress: Progress | None = None, store: Store | None = None
    ) -> Any: ...

    @staticmethod
    @abstractmethod
    def draw(tracks: Any, image: Any, rows: range) -> np.ndarray: ...

    def as_sighted(self, recording: Recording[Any]) -> Recording[Any]:
        """The recording whose chunks the estimator reads."""
        return recording

    def input_files(self, recordings: Recordings) -> list[Path]:
        """Every file that the result depends on, but for those in `settings`."""
        return [file for recording in recordings for file in recording.input_files()]

    def settings(self) -> dict[str, Any]:
        """All that the result depends on, but for the input, as JSON values."""
        models = {role: model.fingerprint for role, model in self.estimator().models.items()}
        own = {"kinesic": __version__, "kind": self.kind, "fps": self.fps, "device": self.device}
        return self.options.settings() | own | models

    def _model(self, task: str, name: ModelPath) -> Model:
        if self.device not in DEVICES:
            raise KinesicError(f"--device takes {', '.join(DEVICES)}, not {self.device!r}")
        model = Model.open(task, name)
        if self.device == "cpu":
            return model
        with needs_extra("train"):
            from kinesic.training.float_model import float_model
        return float_model(model, model_file(task, name), self.device.removeprefix("torch-"))
