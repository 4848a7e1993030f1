"""Finding the signer in a broadcast without labels, although its programme shows people too.

The signer is the one who stands in the same place throughout. A box is the neck's x and y and
the shoulder width, and boxes are compared by `box_change`.
"""

from collections.abc import Iterable

import numpy as np

from kinesic.body.find import PersonFinder
from kinesic.core.errors import KinesicError
from kinesic.datasets.bbc_pose import Broadcast
from kinesic.tracking.estimator import box_change
from kinesic.training.tasks.papers.signer_frames import Signer, SignerFrames, sample_pictures

_SAMPLED_FRAMES = 100
_SAME_PLACE_WIDTHS, _MAX_STRAY_WIDTHS = 0.45, 1.0


def find_signers(frames: SignerFrames, video: Broadcast, numbers: Iterable[int]) -> list[Signer]:
    """In each of these frames, the detection nearest the signer's usual box, or else that box."""
    usual, signers = _usual_box(frames.finder, video), []
    for number in numbers:
        _, boxes = frames.finder(frames.picture(video, number))
        change = box_change(boxes, usual)
        is_found = change.min(initial=np.inf) < _MAX_STRAY_WIDTHS
        signers.append(Signer(video, number, boxes[change.argmin()] if is_found else usual))
    return signers


def _usual_box(finder: PersonFinder, video: Broadcast) -> np.ndarray:
    """The median of the cluster of detections that has the highest total score."""
    found = [finder(picture) for picture in sample_pictures(video, _SAMPLED_FRAMES)]
    scores, boxes = map(np.concatenate, zip(*found, strict=True))
    if not len(boxes):
        raise KinesicError(f"nobody is found in the frames of {video.folder}")
    near = box_change(boxes[:, None], boxes) < _SAME_PLACE_WIDTHS
    return np.median(boxes[near[np.argmax(near @ scores)]], axis=0)
