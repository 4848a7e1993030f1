"""The foreground that the pose network sees around each tracked person."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from kinesic.body.context import in_context
from kinesic.body.estimators import AnyBodyEstimator
from kinesic.core.channels import BODY
from kinesic.core.picture import Picture
from kinesic.core.recording import Fault, Frame, Recording
from kinesic.core.skeleton import box_of
from kinesic.io.archive import Packed
from kinesic.io.pictures import write_picture
from kinesic.results.tracks import Tracks
from kinesic.tracking.chunks import run_stage
from kinesic.tracking.options import Options, Progress
from kinesic.tracking.orientation import upright
from kinesic.tracking.stage import Stage, indexed_images


def mask_of(estimator: AnyBodyEstimator, image: Picture, poses: np.ndarray) -> np.ndarray:
    """White on the people with these joints, as far as their crops reach."""
    mask = np.zeros(image.size[::-1], np.uint8)
    boxes = np.reshape([box_of(xy) for xy in poses], (-1, 3))
    for box in boxes[np.isfinite(boxes).all(axis=1) & (boxes[:, 2] > 1)]:
        cv2.max(mask, estimator.mask_in(image, box), mask)
    return mask


def write_masks(
    folder: Path,
    recording: Recording[Picture],
    tracks: Tracks,
    estimator: AnyBodyEstimator,
    options: Options,
    progress: Progress | None = None,
) -> None:
    """A grey PNG for each frame, named by its number."""
    estimator, joints = upright(recording, estimator), tracks.series[BODY.name].values

    def write_chunk(chunk: range, frames: Iterator[Frame[Picture]], _: list[Fault]) -> Packed:
        for index, image in indexed_images(tracks.time, chunk, frames):
            mask = mask_of(estimator, image, joints[tracks.rows_at(index)])
            write_picture(folder / f"{tracks.frame[index]:06d}.png", mask)
        return {}, {}

    prepare = partial(in_context, video=estimator.video, stills=tracks.files is not None)
    # The files are the result, so there is nothing to journal or to spread.
    here = replace(options, store=None, spread=None)
    for _ in run_stage(recording, Stage("masks", write_chunk, prepare), here, progress):
        pass
