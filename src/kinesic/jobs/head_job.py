"""The job of tracking heads, in depth or in colour and infrared footage."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from kinesic.core.channels import HEAD_CHANNELS, Channel
from kinesic.core.errors import KinesicError
from kinesic.head.estimators import AnyHeadEstimator, are_for_faces, head_estimator
from kinesic.head.face_estimate import FaceEstimator
from kinesic.head.face_track import track_faces
from kinesic.head.face_values import FOOTAGE_CHANNELS
from kinesic.head.sensors import footage_camera, open_sensors
from kinesic.head.shown_depth import refuse_shown_depth
from kinesic.head.source_kind import is_footage
from kinesic.head.track import HeadOptions
from kinesic.head.track import track as track_heads
from kinesic.head.zero import Zero
from kinesic.io.depth.extrinsics import Extrinsics, extrinsics_from
from kinesic.io.depth.intrinsics import Intrinsics, camera_from, intrinsics_files
from kinesic.io.sources import VIDEO_SUFFIXES, open_footage
from kinesic.jobs.job import Job, Recordings
from kinesic.jobs.storage import is_remote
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
        return FOOTAGE_CHANNELS if self.reads_footage else HEAD_CHANNELS

    @cached_property
    def reads_footage(self) -> bool:
        """Whether the source is colour or infrared. While there is none to read, the models say."""
        if self.depth_unit is not None or self.topic is not None:
            return False
        if not self.source or any(map(is_remote, self.source)):
            return are_for_faces(self.model, self.finder)
        return is_footage(self.source, self._each_intrinsics, self.fps, self.options.stills)

    def open(self) -> AbstractContextManager[Recordings]:
        return self._open_footage() if self.reads_footage else self._open_sensors()

    @contextmanager
    def _open_footage(self) -> Iterator[Recordings]:
        videos = [path for path in self.source if path.suffix.lower() in VIDEO_SUFFIXES]
        if len(videos) > 1 or len(self._each_intrinsics) > 1 or len(self.offsets or ()) > 1:
            raise KinesicError(
                "only depth sensors are combined: give one colour or infrared recording, "
                "or give several to kinesic batch"
            )
        with open_footage(self.source, self.fps, self.options.stills) as recording:
            yield [recording]

    def _open_sensors(self) -> AbstractContextManager[Recordings]:
        return open_sensors(
            self.source,
            self._each_intrinsics,
            self.depth_unit,
            self.fps,
            self.options.stills,
            self.topic,
        )

    def estimator(self) -> AnyHeadEstimator | FaceEstimator:
        if self.reads_footage:
            return FaceEstimator.open(self.finder, self.model, self._open_model)
        return self.depth_estimator()

    def depth_estimator(self) -> AnyHeadEstimator:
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
        estimator = self.estimator()
        if not isinstance(estimator, FaceEstimator):
            return track_heads(recordings, estimator, self.options, head, progress)
        (recording,) = recordings
        refuse_shown_depth(recording, estimator)
        camera = footage_camera(recording, self._each_intrinsics[0])
        return track_faces(recording, estimator, camera, self.options, head, progress)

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
