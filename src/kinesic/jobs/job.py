"""What is to be tracked and how, as plain values that can be sent to another process."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from kinesic.body.context import in_context
from kinesic.body.draw import draw_bodies
from kinesic.body.estimate import BodyEstimator
from kinesic.body.track import track as track_bodies
from kinesic.core.errors import KinesicError, require
from kinesic.core.recording import Recording
from kinesic.core.version import __version__
from kinesic.head.draw import draw_heads
from kinesic.head.estimate import HeadEstimator
from kinesic.head.sensors import open_sensors
from kinesic.head.track import HeadOptions
from kinesic.head.track import track as track_heads
from kinesic.head.zero import Zero
from kinesic.io.depth.extrinsics import Extrinsics, extrinsics_from
from kinesic.io.depth.intrinsics import Intrinsics, camera_from, intrinsics_files
from kinesic.io.sources import open_footage
from kinesic.models.model import ACCURATE, Model, ModelPath, model_file
from kinesic.tracking.options import Options, Progress, Store
from kinesic.tracks.base import Tracks

Recordings = Sequence[Recording[Any]]
DEVICES = ("cpu", "cuda", "torch-cpu")


@dataclass(frozen=True)
class Job(ABC):
    kind: ClassVar[str]

    source: tuple[Path, ...]
    options: Options = field(default_factory=Options)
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
        estimator = self.estimator()
        chosen = {k: v for k, v in vars(self.options).items() if k not in ("threads", "store")}
        return chosen | {
            "kinesic": __version__,
            "kind": self.kind,
            "fps": self.fps,
            "device": self.device,
            "model": f"{estimator.pose.card.name} {estimator.pose.checksum:08x}",
            "finder": f"{estimator.finder.model.card.name} {estimator.finder.model.checksum:08x}",
        }

    def _model(self, task: str, name: ModelPath) -> Model:
        if self.device not in DEVICES:
            raise KinesicError(f"--device takes {', '.join(DEVICES)}, not {self.device!r}")
        model = Model.open(task, name)
        if self.device == "cpu":
            return model
        float_model = require("kinesic.train.float_model", "train").float_model
        return float_model(model, model_file(task, name), self.device.removeprefix("torch-"))


@dataclass(frozen=True)
class BodyJob(Job):
    kind = "body"
    mirrored: bool = False

    @contextmanager
    def open(self) -> Iterator[Recordings]:
        with open_footage(self.source, self.fps, self.options.stills) as recording:
            yield [recording]

    def estimator(self) -> BodyEstimator:
        models = self._model("body-finder", self.finder), self._model("body-pose", self.model)
        return BodyEstimator(*models, self.mirrored)

    def track(
        self, recordings: Recordings, progress: Progress | None = None, store: Store | None = None
    ) -> Tracks:
        options = replace(self.options, store=store)
        return track_bodies(recordings[0], self.estimator(), options, progress)

    draw = staticmethod(draw_bodies)

    def as_sighted(self, recording: Recording[Any]) -> Recording[Any]:
        return in_context(recording, self.estimator().video, self.options.stills)

    def settings(self) -> dict[str, Any]:
        return super().settings() | {"mirrored": self.mirrored}


@dataclass(frozen=True)
class HeadJob(Job):
    kind = "head"
    zero: Zero = False
    intrinsics: Intrinsics | list[Intrinsics] = None
    depth_unit: float | None = None
    topic: str | None = None
    extrinsics: Extrinsics = None
    offsets: Sequence[float] | None = None

    def open(self) -> AbstractContextManager[Recordings]:
        how = self.intrinsics, self.depth_unit, self.fps, self.options.stills, self.topic
        return open_sensors(self.source, *how)

    def estimator(self) -> HeadEstimator:
        pose = None if self.model == ACCURATE else self.model
        return HeadEstimator(
            self._model("head-finder", self.finder), self._model("head-pose", pose)
        )

    def track(
        self, recordings: Recordings, progress: Progress | None = None, store: Store | None = None
    ) -> Tracks:
        extrinsics = extrinsics_from(self.extrinsics, len(recordings))
        head = HeadOptions(self.model == ACCURATE, self.zero, extrinsics, self.offsets)
        options = replace(self.options, store=store)
        return track_heads(recordings, self.estimator(), options, head, progress)

    draw = staticmethod(draw_heads)

    def input_files(self, recordings: Recordings) -> list[Path]:
        files = super().input_files(recordings)
        folders = dict.fromkeys(file if file.is_dir() else file.absolute().parent for file in files)
        return files + [file for folder in folders for file in intrinsics_files(folder)]

    def settings(self) -> dict[str, Any]:
        given = self.intrinsics if isinstance(self.intrinsics, list) else [self.intrinsics]
        extrinsics = extrinsics_from(self.extrinsics, len(self.source))
        return super().settings() | {
            "accurate": self.model == ACCURATE,
            "zero": self.zero if isinstance(self.zero, bool) else list(self.zero),
            "intrinsics": [repr(camera_from(own)) for own in given if own is not None],
            "depth_unit": self.depth_unit,
            "topic": self.topic,
            "extrinsics": None if extrinsics is None else extrinsics.tolist(),
            "offsets": self.offsets and list(self.offsets),
        }
