"""The foreground that the pose network sees around each tracked person."""

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from kinesic.body.context import in_context
from kinesic.body.estimators import AnyBodyEstimator
from kinesic.core.channels import BODY
from kinesic.core.picture import Picture
from kinesic.core.recording import Recording
from kinesic.core.skeleton import box_of
from kinesic.io.pictures import write_picture
from kinesic.results.replay import replay
from kinesic.results.tracks import Tracks
from kinesic.tracking.orientation import upright


def mask_of(estimator: AnyBodyEstimator, image: Picture, poses: np.ndarray) -> np.ndarray:
    """White on the people with these joints, as far as their crops reach."""
    mask = np.zeros(image.size[::-1], np.uint8)
    boxes = np.reshape([box_of(xy) for xy in poses], (-1, 3))
    for box in boxes[np.isfinite(boxes).all(axis=1) & (boxes[:, 2] > 1)]:
        cv2.max(mask, estimator.mask(image, box), mask)
    return mask


def write_masks(
    folder: Path,
    recording: Recording[Picture],
    tracks: Tracks,
    estimator: AnyBodyEstimator,
    progress: Callable[[int, int], None] | None = None,
) -> None:
    """A grey PNG for each frame, named by its number."""
    estimator = upright(recording, estimator)
    recording = in_context(recording, estimator.video, tracks.files is not None)
    for frame_index, image in replay(recording, tracks, progress):
        mask = mask_of(
            estimator, image, tracks.series[BODY.name].values[tracks.rows_at(frame_index)]
        )
        write_picture(folder / f"{tracks.frame[frame_index]:06d}.png", mask)
