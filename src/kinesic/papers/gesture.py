"""The gesture paper's data and test."""

import time
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from kinesic.body.estimators import AnyBodyEstimator, open_body_estimator
from kinesic.body.face_crop import face_near
from kinesic.body.regress import JointRegressor, RegressionEstimator
from kinesic.core.errors import KinesicError
from kinesic.core.skeleton import SEVEN
from kinesic.datasets.bbc_pose import checked_videos, find_bbc_labels
from kinesic.datasets.labelled import one_person
from kinesic.evaluate.body_predictions import run_on
from kinesic.evaluate.body_score import files_of, score_bodies
from kinesic.io.atomic import atomic_folder
from kinesic.io.pictures import files_in
from kinesic.io.sources import VIDEO_SUFFIXES
from kinesic.papers import gesture_report, television
from kinesic.papers.grid import Row
from kinesic.papers.study import Result, Settings, Study
from kinesic.tracking.options import Progress
from kinesic.training.tasks.papers.signer_frames import Signer, signer_frames, signers_in

_TIMED_FRAMES = 20


class GestureStudy(Study):
    title = "Deep Convolutional Neural Networks for Efficient Pose Estimation in Gesture Videos"
    table = staticmethod(gesture_report.table)
    figures = staticmethod(gesture_report.figures)

    def __init__(self, settings: Settings, folder: Path) -> None:
        super().__init__(settings, folder)
        data = settings.data
        self.is_bbc = find_bbc_labels(data) is not None
        self.root = (data if self.is_bbc else folder).resolve()
        if not self.is_bbc:
            places = filter(Path.is_dir, (data, data / "train", data / "video" / "train"))
            clips = next(filter(None, (files_in(p, VIDEO_SUFFIXES) for p in places)), None)
            if clips is None:
                raise KinesicError(f"{data} holds neither BBC Pose nor videos")
            self._people = television.people_in(clips)

    def prepare(self, rows: Sequence[Row], progress: Progress | None) -> Path:
        if not self.root.exists():
            with atomic_folder(self.root, False, "") as partial:
                television.write_broadcasts(partial, self._people, progress)
        if not self._tested:
            raise KinesicError(f"{self.settings.data} gives no labelled frame to test on")
        return self.root

    @cached_property
    def _tested(self) -> list[Signer]:
        videos = checked_videos(signer_frames(self.root).videos)
        return [signer for video in videos for signer in signers_in(video, video.checked)]

    def test(self, row: Row, model: Path | None) -> Result:
        estimator = open_body_estimator(pose=model)
        if isinstance(estimator, RegressionEstimator):
            result = self._regressed(estimator, estimator.regressor)
        else:
            result = self._tracked(estimator)
        # BBC Pose's own protocol measures at half the size of its frames.
        return result | {"errors": result["errors"][:, SEVEN] / (2 if self.is_bbc else 1)}

    def _regressed(self, estimator: AnyBodyEstimator, regressor: JointRegressor) -> Result:
        frames, video = signer_frames(self.root), regressor.video
        found = [
            regressor(frames.face(signer), *frames.around(signer, video, causal=True))
            for signer in self._tested
        ]
        first = self._tested[0]
        face, around = frames.face(first), frames.around(first, video)
        picture = around[0][0]
        return {
            "errors": np.linalg.norm(np.array(found) - [s.xy for s in self._tested], axis=-1),
            "validation": np.array(next(iter(estimator.pose.card.figures.values()))),
            "network": _seconds(lambda: regressor(face, *around)),
            "finder": _seconds(lambda: face_near(estimator.finder, picture, first.box)),
            "masks": _seconds(lambda: [estimator.mask(picture, first.box) for _ in around[2]]),
        }

    def _tracked(self, estimator: AnyBodyEstimator) -> Result:
        pictures = [one_person(s.video.file(s.number), "", s.xy) for s in self._tested]
        score = score_bodies(pictures, run_on(files_of(pictures), estimator), one_subject=False)
        first = self._tested[0]
        picture = signer_frames(self.root).picture(first.video, first.number)
        return {
            "errors": score.errors * [signer.box[2:] for signer in self._tested],
            "validation": np.array(np.nan),
            "network": _seconds(lambda: estimator.estimate([picture], first.box[None])),
            "finder": _seconds(lambda: estimator.find(picture)),
            "masks": np.array(0.0),
        }

    def description(self) -> str:
        videos = {signer.video for signer in self._tested}
        test = f"The test has {len(self._tested):,} frames of {len(videos)} videos."
        if self.is_bbc:
            return f"{test} Distances are in pixels of the frames at half their size."
        return (
            f"The data is not the paper's, so the figures cannot be compared with its own. {test} "
            "They show people who were held out of training, laid over moving pictures with "
            f"shoulders {television.SHOULDER_PIXELS} pixels apart. All are model-labelled by "
            "kinesic's accurate model, so the figures are agreement, not accuracy. That favours "
            "kinesic's default model, which is part of it and may have learnt from these clips."
        )


def _seconds(work: Callable[[], object]) -> np.ndarray:
    start = time.thread_time()
    for _ in range(_TIMED_FRAMES):
        work()
    return np.array((time.thread_time() - start) / _TIMED_FRAMES)
