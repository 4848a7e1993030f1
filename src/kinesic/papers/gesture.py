"""The gesture paper's data and test."""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kinesic.body.estimators import AnyBodyEstimator, open_body_estimator
from kinesic.body.regress import RegressionEstimator
from kinesic.core.errors import KinesicError
from kinesic.core.skeleton import SEVEN
from kinesic.datasets.bbc_pose import Broadcast, LabelledFrames, checked_videos, find_bbc_labels
from kinesic.io.atomic import atomic_folder
from kinesic.io.pictures import files_in
from kinesic.io.sources import VIDEO_SUFFIXES
from kinesic.papers import gesture_report, television
from kinesic.papers.grid import Row
from kinesic.papers.signer_search import find_signers
from kinesic.papers.study import Result, Settings, Study
from kinesic.tracking.options import Progress
from kinesic.training.tasks.papers.signer_frames import Signer, SignerFrames

_TIMED_FRAMES, _MAX_VALIDATION_FRAMES = 20, 500


class _Scored(NamedTuple):
    """A frame to score: the signer as found without labels, and the labels (joints, 2)."""

    signer: Signer
    xy: np.ndarray


class GestureStudy(Study):
    """Trains on BBC Pose, or on a stand-in for it that is made from a folder of clips."""

    title = "Deep Convolutional Neural Networks for Efficient Pose Estimation in Gesture Videos"
    table = staticmethod(gesture_report.table)
    figures = staticmethod(gesture_report.figures)

    def __init__(self, settings: Settings, folder: Path) -> None:
        super().__init__(settings, folder)
        data = settings.data
        self.is_bbc = find_bbc_labels(data) is not None
        self.root = (data if self.is_bbc else folder).resolve()
        if not self.is_bbc:
            folders = filter(Path.is_dir, (data, data / "train", data / "video" / "train"))
            clips = next(filter(None, (files_in(p, VIDEO_SUFFIXES) for p in folders)), None)
            if clips is None:
                raise KinesicError(f"{data} holds neither BBC Pose nor videos")
            self._people = television.people_in(clips)

    def prepare(self, rows: Sequence[Row], progress: Progress | None) -> Path:
        if not self.root.exists():
            with atomic_folder(self.root, False, "") as partial:
                television.write_broadcasts(partial, self._people, progress)
        if not self._test_frames:
            raise KinesicError(f"{self.settings.data} gives no labelled frame to test on")
        return self.root

    @cached_property
    def _frames(self) -> SignerFrames:
        """Not the trainer's, whose cached faces and masks were chosen with labels."""
        return SignerFrames(self.root)

    @cached_property
    def _test_frames(self) -> list[_Scored]:
        videos = checked_videos(self._frames.videos)
        return [frame for video in videos for frame in self._scored(video, video.checked)]

    @cached_property
    def _validation_frames(self) -> list[_Scored]:
        videos = [video for video in self._frames.videos if video.split == "val"]
        step = 1 + sum(len(video.tracked.numbers) for video in videos) // _MAX_VALIDATION_FRAMES
        return [frame for video in videos for frame in self._scored(video, video.tracked, step)]

    def _scored(self, video: Broadcast, labels: LabelledFrames, step: int = 1) -> Iterator[_Scored]:
        signers = find_signers(self._frames, video, labels.numbers[::step].tolist())
        return map(_Scored, signers, labels.xy[::step])

    def is_outdated(self, result: Result) -> bool:
        # Results without this array were measured on crops that the test's labels had chosen.
        return "validation_errors" not in result

    def test(self, row: Row, model: Path | None) -> Result:
        """`errors` and `validation_errors` as (frames, 7), and seconds a frame for each stage."""
        estimator = open_body_estimator(pose=model)
        return self._timings(estimator, self._test_frames[0].signer) | {
            "errors": self._errors(estimator, self._test_frames),
            "validation_errors": self._errors(estimator, self._validation_frames),
        }

    def _errors(self, estimator: AnyBodyEstimator, frames: list[_Scored]) -> np.ndarray:
        """In pixels: infinite where a joint is not found, and NaN where it has no label."""
        offsets = [(self._predict(estimator, f.signer) - f.xy)[SEVEN] for f in frames]
        errors = np.linalg.norm(np.reshape(offsets, (-1, len(SEVEN), 2)), axis=-1)
        # BBC Pose's own protocol measures at half the size of its frames.
        return errors / (2 if self.is_bbc else 1)

    def _predict(self, estimator: AnyBodyEstimator, signer: Signer) -> np.ndarray:
        """(joints, 2) in pixels, infinite where a joint is not found. It sees no label."""
        if isinstance(estimator, RegressionEstimator):
            inputs = self._frames.inputs(signer, estimator.video, causal=True)
            return estimator.regressor(self._frames.face(signer), *inputs)
        # As in the tracker, a first pass refines the finder's box.
        picture = self._frames.picture(signer.video, signer.number)
        refined = estimator.confirm(picture, signer.box).boxes
        xy = estimator.estimate([picture], refined).values[0, :, :2]
        return np.where(np.isnan(xy), np.inf, xy)

    def _timings(self, estimator: AnyBodyEstimator, signer: Signer) -> Result:
        inputs, face = self._frames.inputs(signer, estimator.video), self._frames.face(signer)
        picture = inputs.frames[0]
        if isinstance(estimator, RegressionEstimator):
            network = _seconds(lambda: estimator.regressor(face, *inputs))
        else:
            network = _seconds(lambda: estimator.estimate([picture], signer.box[None]))
        masks = _seconds(lambda: [estimator.mask(picture, signer.box) for _ in inputs.masks])
        finder = _seconds(lambda: estimator.find(picture))
        return {"network": network, "finder": finder, "masks": masks}

    def description(self) -> str:
        videos = {frame.signer.video for frame in self._test_frames}
        test = f"The test has {len(self._test_frames):,} frames of {len(videos)} videos."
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
    """The mean CPU time of one call."""
    start = time.thread_time()
    for _ in range(_TIMED_FRAMES):
        work()
    return np.array((time.thread_time() - start) / _TIMED_FRAMES)
