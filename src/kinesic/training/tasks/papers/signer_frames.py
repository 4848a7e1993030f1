"""The frames of a set in BBC Pose's layout, with the faces, means and masks found in them."""

import functools
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kinesic.body.context import MEAN_FRAMES, RUNNING_FRAMES, MeanPicture, running_mean
from kinesic.body.estimate import BodyEstimator
from kinesic.body.face_crop import face_near
from kinesic.body.video_input import VideoInput
from kinesic.core.picture import Picture
from kinesic.core.skeleton import SHOULDERS, box_of
from kinesic.datasets.bbc_pose import Broadcast, LabelledFrames, load_broadcasts
from kinesic.io.pictures import read_picture

_PICTURE_BYTES, _MASK_BYTES = 4 << 30, 1 << 29


@dataclass(frozen=True, eq=False)
class Signer:
    """In one labelled frame."""

    video: Broadcast
    number: int
    xy: np.ndarray

    @functools.cached_property
    def box(self) -> np.ndarray:
        return box_of(self.xy)


def signers_in(video: Broadcast, frames: LabelledFrames) -> list[Signer]:
    widths = np.linalg.norm(np.diff(frames.xy[:, SHOULDERS], axis=1)[:, 0], axis=1)
    rows = np.flatnonzero(widths > 4).tolist()
    return [Signer(video, int(frames.numbers[row]), frames.xy[row]) for row in rows]


class SignerFrames:
    def __init__(self, root: Path) -> None:
        self.videos, self._estimator = load_broadcasts(root), BodyEstimator.open()
        self._faces: dict[tuple[Broadcast, int], np.ndarray] = {}
        self._means: dict[Broadcast, Picture] = {}
        self._exists = functools.cache(lambda video, number: video.file(number).is_file())
        first = next(file for video in self.videos for file in video.folder.glob("*.jpg"))
        size = read_picture(first).nbytes
        self.picture = functools.lru_cache(_PICTURE_BYTES // size)(self._read)
        self._packed_masks: dict[tuple[Broadcast, int], np.ndarray] = {}
        self._most_masks = _MASK_BYTES * 24 // size

    @staticmethod
    def _read(video: Broadcast, number: int) -> Picture:
        return Picture.from_rgb(read_picture(video.file(number)))

    def face(self, signer: Signer) -> np.ndarray:
        if (key := (signer.video, signer.number)) not in self._faces:
            self._faces[key] = face_near(self._estimator.finder, self.picture(*key), signer.box)
        return self._faces[key]

    def around(
        self, signer: Signer, how: VideoInput, causal: bool = False
    ) -> tuple[list[Picture], Picture | None, list[np.ndarray]]:
        """Frames, mean and masks. A running mean is the video's unless `causal`."""
        numbers = [self._towards(signer, later) for later in (0, *how.offsets)]
        frames = [self.picture(signer.video, number) for number in numbers]
        masks = [self._mask(signer, number) for number in numbers if how.foreground]
        if how.mean == "running" and causal:
            return frames, self._mean_before(signer), masks
        return frames, None if how.mean == "none" else self._mean(signer.video), masks

    def _towards(self, signer: Signer, later: int) -> int:
        """Past the end of a clip, its last frame is repeated."""
        number, step = signer.number, 1 if later > 0 else -1
        while number != signer.number + later and self._exists(signer.video, number + step):
            number += step
        return number

    def _mask(self, signer: Signer, number: int) -> np.ndarray:
        picture = self.picture(*(key := (signer.video, number)))
        if (packed := self._packed_masks.get(key)) is None:
            packed = np.packbits(self._estimator.mask(picture, signer.box) > 127, axis=1)
            if len(self._packed_masks) < self._most_masks:
                self._packed_masks[key] = packed
        return np.unpackbits(packed, axis=1, count=picture.size[0]) * np.uint8(255)

    def _mean(self, video: Broadcast) -> Picture:
        if video not in self._means:
            mean, files = MeanPicture(), sorted(video.folder.glob("[!.]*.jpg"))
            for file in files[:: -(-len(files) // MEAN_FRAMES)]:
                mean.add(Picture.from_rgb(read_picture(file)))
            self._means[video] = mean.picture()
        return self._means[video]

    def _mean_before(self, signer: Signer) -> Picture:
        mean = running_mean()
        for number in range(signer.number - RUNNING_FRAMES + 1, signer.number + 1):
            if self._exists(signer.video, number):
                mean.add(self.picture(signer.video, number))
        return mean.picture()


@functools.lru_cache(maxsize=1)
def signer_frames(root: Path) -> SignerFrames:
    """Shared by the recipes that one process trains, so that each face is found once."""
    return SignerFrames(root)
