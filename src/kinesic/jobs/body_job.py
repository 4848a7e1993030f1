"""The job of tracking bodies, and then their parts."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from kinesic.body.estimators import AnyBodyEstimator, body_estimator
from kinesic.body.track import track as track_bodies
from kinesic.core.channels import BODY, Channel
from kinesic.core.face import FACE
from kinesic.core.picture import Picture
from kinesic.core.recording import Recording
from kinesic.io.fingerprint import fingerprint_of
from kinesic.io.sources import open_footage
from kinesic.jobs.job import Job, Recordings
from kinesic.models.model import Model, ModelPath
from kinesic.parts.choice import open_parts
from kinesic.parts.part import Part
from kinesic.parts.registry import channels_of
from kinesic.results.corrections.find import Corrections, files_beside
from kinesic.results.tracks import Tracks
from kinesic.tracking.options import Options, Progress


@dataclass(frozen=True, kw_only=True)
class BodyJob(Job):
    kind = "body"
    mirrored: bool = False
    parts: tuple[type[Part], ...] = ()
    part_models: Mapping[str, ModelPath] = field(default_factory=dict)
    """The user's own, by the part's name."""

    @property
    def channels(self) -> tuple[Channel, ...]:
        return BODY, *channels_of(self.parts)

    @contextmanager
    def open(self) -> Iterator[Recordings]:
        with open_footage(self.source, self.fps, self.options.stills) as recording:
            yield [recording]

    def estimator(self) -> AnyBodyEstimator:
        finder = self._open_model("body-finder", self.finder)
        pose = self._open_model("body-pose", self.model)
        return body_estimator(finder, pose, self.mirrored, self._open_model)

    def is_mirrored(self) -> bool:
        return self.mirrored

    def open_parts(self) -> list[Part]:
        own, mirrored = self.part_models, self.is_mirrored()
        return open_parts(self.parts, self._open_model, own, model=self.model, mirrored=mirrored)

    def track(self, recordings: Recordings, progress: Progress | None = None) -> Tracks:
        parts = self.open_parts()
        of_bodies, of_parts = _halves(progress) if progress and parts else (progress, None)
        tracks = track_bodies(recordings[0], self.estimator(), self.options, of_bodies)
        if not self.options.stills:
            tracks = tracks.with_metadata(fingerprint=fingerprint_of(recordings[0].input_files()))
        if not parts:
            return tracks
        return self._with_parts(recordings[0], tracks, parts, self.options, of_parts)

    def _with_parts(
        self,
        recording: Recording[Picture],
        tracks: Tracks,
        parts: list[Part],
        options: Options,
        progress: Progress | None,
    ) -> Tracks:
        from kinesic.head.close_ups import add_close_ups
        from kinesic.head.face_estimate import FaceEstimator
        from kinesic.parts.track import add_parts

        tracks = add_parts(recording, tracks, parts, options, progress)
        of_faces = FaceEstimator.among(parts, self._open_model)
        return add_close_ups(recording, tracks, of_faces, options) if of_faces else tracks

    def files_beside(self, source: Path) -> list[Path]:
        return [] if self.options.raw or self.options.stills else files_beside(source)

    def corrections(self) -> Corrections:
        return Corrections.read(self.files_beside(self.source[0]), self.source[0])

    def models(self) -> dict[str, Model]:
        return super().models() | self.models_of_parts()

    def models_of_parts(self) -> dict[str, Model]:
        models = {role: model for part in self.open_parts() for role, model in part.models.items()}
        if FACE in channels_of(self.parts):
            models["face finder"] = self._open_model("face-finder", None)
        return models

    def plain_settings(self) -> dict[str, Any]:
        return super().plain_settings() | {"mirrored": self.mirrored}


def _halves(progress: Progress) -> tuple[Progress, Progress]:
    """For two passes over the same frames, so that the count never runs backwards."""
    return (
        lambda done, total: progress(done // 2, total),
        lambda done, total: progress((total + done) // 2, total),
    )
