"""Which of a teacher's labels to trust, and which frames are worth keeping."""

from dataclasses import dataclass

import numpy as np

from kinesic.core.skeleton import ELBOWS, OTHER_SIDE, SHOULDERS, WRISTS, box_of
from kinesic.results.body import BodyTracks

_LEAST_CONFIDENCE = 0.6
_FLIP_AGREEMENT, _TIME_AGREEMENT = 0.1, 0.1
_NEW_POSE = 0.08
"""These three are in shoulder widths."""
_LONGEST_STEP = 0.11


@dataclass(frozen=True)
class Labels:
    """The main person's trusted joints in some frames of a recording."""

    places: np.ndarray
    """In the timeline of the teacher's tracks."""
    xy: np.ndarray
    """(frames, joints, 2), NaN where a joint has no label."""
    width: np.ndarray
    """Of the shoulders, in each frame."""

    def __getitem__(self, rows: np.ndarray) -> "Labels":
        return Labels(self.places[rows], self.xy[rows], self.width[rows])


def main_joints(tracks: BodyTracks) -> tuple[np.ndarray, np.ndarray]:
    """The first person's joints in each frame, without those filled in, and their confidence."""
    main = tracks.person(int(tracks.people[0]))
    return np.where(main.filled[:, 0, :, None], np.nan, main.xy[:, 0]), main.confidence[:, 0]


def unflipped(xy: np.ndarray, width: int) -> np.ndarray:
    """Joints that were found in the mirror image, as joints of the picture itself."""
    return xy[:, OTHER_SIDE] * (-1, 1) + (width - 1, 0)


def trusted(tracks: BodyTracks, flipped: np.ndarray | None) -> Labels:
    """`flipped` is the teacher's second opinion, from the mirror image."""
    xy, confidence = main_joints(tracks)
    width = np.array([box_of(pose)[2] for pose in xy])
    good = confidence >= _LEAST_CONFIDENCE
    if flipped is not None:
        good &= np.linalg.norm(xy - flipped, axis=-1) <= _FLIP_AGREEMENT * width[:, None]
    if tracks.files is None and len(xy) > 2:
        good[1:-1] &= _steady(xy, width, tracks.time, tracks.shot)
    xy = np.where(good[..., None], xy, np.nan)
    usable = good[:, SHOULDERS].all(axis=1) & good[:, ELBOWS + WRISTS].any(axis=1) & (width > 0)
    return Labels(np.arange(len(xy)), xy, width)[np.flatnonzero(usable)]


def _steady(xy: np.ndarray, width: np.ndarray, time: np.ndarray, shot: np.ndarray) -> np.ndarray:
    """A joint must lie between where it was and where it will be. Fast ones get more room."""
    before, now, after = xy[:-2], xy[1:-1], xy[2:]
    room = _TIME_AGREEMENT * width[1:-1, None] + 0.25 * np.linalg.norm(after - before, axis=-1)
    comparable = (time[2:] - time[:-2] <= 2 * _LONGEST_STEP) & (shot[2:] == shot[:-2])
    return (np.linalg.norm(now - (before + after) / 2, axis=-1) <= room) | ~comparable[:, None]


def varied(labels: Labels, most: int) -> Labels:
    """Again and again, the frame whose arms are least like those of all that were taken."""
    neck = labels.xy[:, SHOULDERS].mean(axis=1, keepdims=True)
    arms = (labels.xy[:, ELBOWS + WRISTS] - neck) / labels.width[:, None, None]
    novelty, taken = np.full(len(arms), np.inf), list[int]()
    while len(taken) < most and novelty.max(initial=0) >= _NEW_POSE:
        taken.append(int(novelty.argmax()))
        apart = np.linalg.norm(arms - arms[taken[-1]], axis=-1)
        # A joint that only one of the two frames has makes them a little different.
        apart[np.isnan(arms[..., 0]) != np.isnan(arms[taken[-1], :, 0])] = _NEW_POSE
        novelty = np.minimum(novelty, np.nan_to_num(apart).max(axis=1))
    return labels[np.sort(np.array(taken, int))]
