"""The job of tracking bodies."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from kinesic.body.context import in_context
from kinesic.body.draw import draw_bodies
from kinesic.body.estimators import AnyBodyEstimator, body_estimator
from kinesic.body.track import track as track_bodies
from kinesic.core.recording import Recording
from kinesic.io.sources import open_footage
from kinesic.jobs.job import Job, Recordings
from kinesic.results.base import Tracks
from kinesic.tracking.options import Progress, Store


@dataclass(frozen=True, kw_only=True)
class BodyJob(Job):
    kind = "body"
    mirrored: bool = False

    @contextmanager
    def open(self) -> Iterator[Recordings]:
        with open_footage(self.source, self.fps, self.options.stills) as recording:
            yield [recording]

    def estimator(self) -> AnyBodyEstimator:
        models = self._model("body-finder", self.finder), self._model("body-pose", self.model)
        return body_estimator(*models, self.mirrored)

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
