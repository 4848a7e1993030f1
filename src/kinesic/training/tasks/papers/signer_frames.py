"""The frames of a set in BBC Pose's layout, with the faces, means and masks found in them."""

import functools
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kinesic.body.context import MEAN_FRAMES, RUNNING_FRAMES, MeanPicture, running_mean
from kinesic.body.estimate import BodyEstimator
from kinesic.body.face_crop import face_near
from kinesic.body.video_input import VideoInput
from kinesic.core.picture import Picture
from kinesic.core.skeleton import SHOULDERS, box_of
from kinesic.datasets.bbc_pose import Broadcast, LabelledFrames, load_broadcasts
from kinesic.io.pictures import read_picture

_PICTURE_CACHE_BYTES, _MASK_CACHE_BYTES = 4 << 30, 1 << 29
_MIN_SHOULDER_PIXELS = 4


class Signer(NamedTuple):
    """Where the signer is in one frame."""

    video: Broadcast
    number: int
    box: np.ndarray
    """The neck's x and y, and the shoulder width: from labels in training, detected in tests."""


class LabelledFrame(NamedTuple):
    """One frame, with its labels as (joints, 2)."""

    video: Broadcast
    number: int
    xy: np.ndarray

    @property
    def signer(self) -> Signer:
        """For training only, where the labels may say which person is the signer."""
        return Signer(self.video, self.number, box_of(self.xy))


class Inputs(NamedTuple):
    """What a network's input is cropped from. `frames` starts with the one that is estimated."""

    frames: list[Picture]
    mean: Picture | None
    masks: list[np.ndarray]


def usable_frames(video: Broadcast, frames: LabelledFrames) -> list[LabelledFrame]:
    """The frames in which both shoulders are labelled."""
    widths = np.linalg.norm(np.diff(frames.xy[:, SHOULDERS], axis=1)[:, 0], axis=1)
    usable = widths > _MIN_SHOULDER_PIXELS
    labels = zip(frames.numbers[usable].tolist(), frames.xy[usable], strict=True)
    return [LabelledFrame(video, number, xy) for number, xy in labels]


def sample_pictures(video: Broadcast, limit: int) -> Iterator[Picture]:
    """Up to `limit` frames, spread evenly over all of the video, labelled or not."""
    files = sorted(video.folder.glob("[!.]*.jpg"))
    return (Picture.from_rgb(read_picture(file)) for file in files[:: -(-len(files) // limit)])


class SignerFrames:
    """Reads frames, and caches the faces, masks and means that it finds in them."""

    def __init__(self, root: Path) -> None:
        self.videos, self._estimator = load_broadcasts(root), BodyEstimator.open()
        self.finder = self._estimator.finder
        self._faces: dict[tuple[Broadcast, int], np.ndarray] = {}
        self._means: dict[Broadcast, Picture] = {}
        self._exists = functools.cache(lambda video, number: video.file(number).is_file())
        first = next(file for video in self.videos for file in video.folder.glob("*.jpg"))
        picture_bytes = read_picture(first).nbytes
        self.picture = functools.lru_cache(_PICTURE_CACHE_BYTES // picture_bytes)(self._read)
        self._packed_masks: dict[tuple[Broadcast, int], np.ndarray] = {}
        # A packed mask has one bit a pixel, where a picture has 24.
        self._max_masks = _MASK_CACHE_BYTES * 24 // picture_bytes

    @staticmethod
    def _read(video: Broadcast, number: int) -> Picture:
        return Picture.from_rgb(read_picture(video.file(number)))

    def face(self, signer: Signer) -> np.ndarray:
        """The face box, as x, y and side in pixels."""
        if (key := (signer.video, signer.number)) not in self._faces:
            self._faces[key] = face_near(self.finder, self.picture(*key), signer.box)
        return self._faces[key]

    def inputs(self, signer: Signer, video: VideoInput, causal: bool = False) -> Inputs:
        """What `video` asks for. Unless `causal`, a running mean is the whole video's."""
        numbers = [self._neighbour(signer, offset) for offset in (0, *video.offsets)]
        frames = [self.picture(signer.video, number) for number in numbers]
        masks = [self._mask(signer, number) for number in numbers if video.foreground]
        if video.mean == "running" and causal:
            return Inputs(frames, self._running_mean(signer), masks)
        return Inputs(frames, None if video.mean == "none" else self._mean(signer.video), masks)

    def _neighbour(self, signer: Signer, offset: int) -> int:
        """The number of the frame `offset` away, or of the clip's last one in that direction."""
        number, step = signer.number, 1 if offset > 0 else -1
        while number != signer.number + offset and self._exists(signer.video, number + step):
            number += step
        return number

    def _mask(self, signer: Signer, number: int) -> np.ndarray:
        picture = self.picture(*(key := (signer.video, number)))
        if (packed := self._packed_masks.get(key)) is None:
            packed = np.packbits(self._estimator.mask(picture, signer.box) > 127, axis=1)
            if len(self._packed_masks) < self._max_masks:
                self._packed_masks[key] = packed
        return np.unpackbits(packed, axis=1, count=picture.size[0]) * np.uint8(255)

    def _mean(self, video: Broadcast) -> Picture:
        if video not in self._means:
            mean = MeanPicture()
            for picture in sample_pictures(video, MEAN_FRAMES):
                mean.add(picture)
            self._means[video] = mean.picture()
        return self._means[video]

    def _running_mean(self, signer: Signer) -> Picture:
        mean = running_mean()
        for number in range(signer.number - RUNNING_FRAMES + 1, signer.number + 1):
            if self._exists(signer.video, number):
                mean.add(self.picture(signer.video, number))
        return mean.picture()


@functools.lru_cache(maxsize=1)
def signer_frames(root: Path) -> SignerFrames:
    """One cache for all the recipes that a process trains, so that each face is found once."""
    return SignerFrames(root)
