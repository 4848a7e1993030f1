"""The job of tracking heads."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from kinesic.core.channels import HEAD_CHANNELS, Channel
from kinesic.head.estimators import AnyHeadEstimator, head_estimator
from kinesic.head.sensors import open_sensors
from kinesic.head.track import HeadOptions
from kinesic.head.track import track as track_heads
from kinesic.head.zero import Zero
from kinesic.io.depth.extrinsics import Extrinsics, extrinsics_from
from kinesic.io.depth.intrinsics import Intrinsics, camera_from, intrinsics_files
from kinesic.jobs.job import Job, Recordings
from kinesic.models.model import ACCURATE
from kinesic.results.tracks import Tracks
from kinesic.tracking.options import Progress


@dataclass(frozen=True, kw_only=True)
class HeadJob(Job):
    kind = "head"
    zero: Zero = False
    intrinsics: Intrinsics | list[Intrinsics] = None
    depth_unit: float | None = None
    topic: str | None = None
    extrinsics: Extrinsics = None
    offsets: Sequence[float] | None = None

    @property
    def channels(self) -> tuple[Channel, ...]:
        return HEAD_CHANNELS

    def open(self) -> AbstractContextManager[Recordings]:
        return open_sensors(
            self.source,
            self._each_intrinsics,
            self.depth_unit,
            self.fps,
            self.options.stills,
            self.topic,
        )

    def estimator(self) -> AnyHeadEstimator:
        pose = self._open_model("head-pose", None if self.model == ACCURATE else self.model)
        return head_estimator(self._open_model("head-finder", self.finder), pose)

    def track(self, recordings: Recordings, progress: Progress | None = None) -> Tracks:
        extrinsics = extrinsics_from(self.extrinsics, len(recordings))
        head = HeadOptions(
            accurate=self.model == ACCURATE,
            zero=self.zero,
            extrinsics=extrinsics,
            offsets=self.offsets,
        )
        return track_heads(recordings, self.estimator(), self.options, head, progress)

    @property
    def _each_intrinsics(self) -> list[Intrinsics]:
        """One for all sensors, or one for each. A list of bare numbers is one camera."""
        listed: list[Any] = (
            self.intrinsics if isinstance(self.intrinsics, list) else [self.intrinsics]
        )
        numbers = tuple(item for item in listed if isinstance(item, int | float))
        return [numbers] if numbers else listed

    def portable(self) -> Self:
        cameras: list[Intrinsics] = list(map(camera_from, self._each_intrinsics))
        given = (
            Path(self.extrinsics).absolute()
            if isinstance(self.extrinsics, str | Path)
            else self.extrinsics
        )
        return replace(super().portable(), intrinsics=cameras, extrinsics=given)

    def files_beside(self, source: Path) -> list[Path]:
        return [] if source.is_dir() else intrinsics_files(source.parent)

    def input_files(self, recordings: Recordings) -> list[Path]:
        files = super().input_files(recordings)
        folders = dict.fromkeys(file if file.is_dir() else file.absolute().parent for file in files)
        return files + [file for folder in folders for file in intrinsics_files(folder)]

    def plain_settings(self) -> dict[str, Any]:
        extrinsics = extrinsics_from(self.extrinsics, len(self.source))
        return super().plain_settings() | {
            "accurate": self.model == ACCURATE,
            "zero": self.zero if isinstance(self.zero, bool) else list(self.zero),
            "intrinsics": [
                repr(camera_from(given)) for given in self._each_intrinsics if given is not None
            ],
            "depth_unit": self.depth_unit,
            "topic": self.topic,
            "extrinsics": None if extrinsics is None else extrinsics.tolist(),
            "offsets": self.offsets and list(self.offsets),
        }
