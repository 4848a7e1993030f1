"""The job of tracking heads."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from kinesic.head.draw import draw_heads
from kinesic.head.estimators import AnyHeadEstimator, head_estimator
from kinesic.head.sensors import open_sensors
from kinesic.head.track import HeadOptions
from kinesic.head.track import track as track_heads
from kinesic.head.zero import Zero
from kinesic.io.depth.extrinsics import Extrinsics, extrinsics_from
from kinesic.io.depth.intrinsics import Intrinsics, camera_from, intrinsics_files
from kinesic.jobs.job import Job, Recordings
from kinesic.models.model import ACCURATE
from kinesic.results.base import Tracks
from kinesic.tracking.options import Progress, Store


@dataclass(frozen=True, kw_only=True)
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

    def estimator(self) -> AnyHeadEstimator:
        pose = None if self.model == ACCURATE else self.model
        return head_estimator(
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
