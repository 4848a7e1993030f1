"""Which of a teacher's labels to trust, and which frames to keep. Widths are shoulder widths."""

from dataclasses import dataclass

import numpy as np

from kinesic.core.skeleton import ELBOWS, OTHER_SIDE, SHOULDERS, WRISTS, box_of
from kinesic.results.views import BodyTracks

_MIN_CONFIDENCE = 0.6
_FLIP_TOLERANCE_WIDTHS, _MOTION_TOLERANCE_WIDTHS = 0.1, 0.1
"""How far a joint may lie from the mirror image's, and from its neighbours' midpoint."""
_NEW_POSE_WIDTHS = 0.08
"""How far an elbow or wrist must move for a pose to count as different."""
_MAX_FRAME_GAP_SECONDS = 0.11


@dataclass(frozen=True)
class Labels:
    """The main person's trusted joints in some frames of a recording."""

    frame_index: np.ndarray
    """(frames,): indices into the timeline of the teacher's tracks."""
    xy: np.ndarray
    """(frames, joints, 2), NaN where a joint has no label."""
    width: np.ndarray
    """(frames,): the shoulder width in pixels."""

    def __getitem__(self, rows: np.ndarray) -> "Labels":
        return Labels(self.frame_index[rows], self.xy[rows], self.width[rows])


def main_joints(tracks: BodyTracks) -> tuple[np.ndarray, np.ndarray]:
    """The first person's joints (frames, joints, 2) and their confidence (frames, joints).

    Joints that smoothing filled in are NaN.
    """
    main = tracks.person(int(tracks.people[0]))
    return np.where(main.filled[:, 0, :, None], np.nan, main.xy[:, 0]), main.confidence[:, 0]


def unflipped(xy: np.ndarray, width: int) -> np.ndarray:
    """Map joints (frames, joints, 2) back from a mirrored image that is `width` pixels wide."""
    return xy[:, OTHER_SIDE] * (-1, 1) + (width - 1, 0)


def trusted_labels(tracks: BodyTracks, flipped: np.ndarray | None) -> Labels:
    """Keep the joints that are confident, smooth over time, and the same in the mirror image.

    Args:
        tracks: The teacher's output.
        flipped: Its joints (frames, joints, 2) for the mirrored video, mapped back; or None.

    Returns:
        The frames in which both shoulders and at least one elbow or wrist remain.
    """
    xy, confidence = main_joints(tracks)
    width = np.array([box_of(pose)[2] for pose in xy])
    good = confidence >= _MIN_CONFIDENCE
    if flipped is not None:
        good &= np.linalg.norm(xy - flipped, axis=-1) <= _FLIP_TOLERANCE_WIDTHS * width[:, None]
    if tracks.files is None and len(xy) > 2:
        good[1:-1] &= is_smooth(xy, width, tracks.time, tracks.shot)
    xy = np.where(good[..., None], xy, np.nan)
    usable = good[:, SHOULDERS].all(axis=1) & good[:, ELBOWS + WRISTS].any(axis=1) & (width > 0)
    return Labels(np.arange(len(xy)), xy, width)[np.flatnonzero(usable)]


def is_smooth(xy: np.ndarray, width: np.ndarray, time: np.ndarray, shot: np.ndarray) -> np.ndarray:
    """Whether each joint lies near the midpoint of its neighbours in time: (frames - 2, joints).

    The tolerance grows with the joint's speed. Joints beside a cut or a gap always pass.
    """
    before, now, after = xy[:-2], xy[1:-1], xy[2:]
    travel = np.linalg.norm(after - before, axis=-1)
    limit = _MOTION_TOLERANCE_WIDTHS * width[1:-1, None] + 0.25 * travel
    comparable = (time[2:] - time[:-2] <= 2 * _MAX_FRAME_GAP_SECONDS) & (shot[2:] == shot[:-2])
    return (np.linalg.norm(now - (before + after) / 2, axis=-1) <= limit) | ~comparable[:, None]


def select_diverse(labels: Labels, limit: int) -> Labels:
    """Choose up to `limit` frames by farthest-point sampling on the elbows and wrists."""
    neck = labels.xy[:, SHOULDERS].mean(axis=1, keepdims=True)
    arms = (labels.xy[:, ELBOWS + WRISTS] - neck) / labels.width[:, None, None]
    return labels[farthest_first(arms, _NEW_POSE_WIDTHS, limit)]


def farthest_first(poses: np.ndarray, least_change: float, limit: int) -> np.ndarray:
    """The indices of up to `limit` of (poses, points, 2), each unlike those before it."""
    novelty, taken = np.full(len(poses), np.inf), list[int]()
    while len(taken) < limit and novelty.max(initial=0) >= least_change:
        taken.append(int(novelty.argmax()))
        distance = np.linalg.norm(poses - poses[taken[-1]], axis=-1)
        # A point that is labelled in only one of the two frames just counts as a new pose.
        distance[np.isnan(poses[..., 0]) != np.isnan(poses[taken[-1], :, 0])] = least_change
        novelty = np.minimum(novelty, np.nan_to_num(distance).max(axis=1))
    return np.sort(np.array(taken, int))
