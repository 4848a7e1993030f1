"""Which joints are reported, and how far a pose's wrists are in doubt."""

import numpy as np

from kinesic.body.reader import Poses
from kinesic.core.skeleton import WRISTS
from kinesic.core.warp import Size, inside

LEAST_VISIBILITY = 0.5
_LEAST_WRIST_VISIBILITY, _LEAST_AT_THE_EDGE, _EDGE_WIDTHS = 0.75, 0.9, 0.2
_ONE_HAND_WIDTHS = 0.1
_LEAST_CONFIDENCE_IF_EMPTY = 0.3


def seen_joints(poses: Poses, size: Size) -> np.ndarray:
    """(rows, joints), in a frame of this size."""
    seen = inside(poses.xy, size) & (poses.visible >= LEAST_VISIBILITY)
    least = np.where(_at_the_edge(poses, size), _LEAST_AT_THE_EDGE, _LEAST_WRIST_VISIBILITY)
    seen[:, WRISTS] &= poses.visible[:, WRISTS] >= least
    seen[:, WRISTS] &= ~_on_the_other_hand(poses, seen[:, WRISTS])
    return seen


def doubt_of(poses: Poses, size: Size) -> np.ndarray:
    """For each row, the higher of its wrists' chances of being wrong, or wrongly left empty.

    An empty wrist at the edge does not count: hands rest there for minutes, and no network can
    tell more of them. Nor does one that is too unlikely for a second network to bring it back.
    """
    seen, confidence = seen_joints(poses, size)[:, WRISTS], poses.confidence[:, WRISTS]
    may_be_missed = (confidence > _LEAST_CONFIDENCE_IF_EMPTY) & ~_at_the_edge(poses, size)
    return np.where(seen, 1 - confidence, confidence * may_be_missed).max(axis=1)


def _at_the_edge(poses: Poses, size: Size) -> np.ndarray:
    """For each wrist. A cut-off forearm's end looks like one, most of all at the frame's edge."""
    wrists = poses.xy[:, WRISTS]
    room = np.minimum(wrists, np.subtract(size, wrists)).min(axis=-1)
    return room < _EDGE_WIDTHS * poses.widths[:, None]


def _on_the_other_hand(poses: Poses, seen: np.ndarray) -> np.ndarray:
    """Of two wrists in one place, the less confident."""
    apart = np.linalg.norm(poses.xy[:, WRISTS[0]] - poses.xy[:, WRISTS[1]], axis=1)
    shared = seen.all(axis=1) & (apart < _ONE_HAND_WIDTHS * poses.widths)
    return shared[:, None] & (poses.confidence[:, WRISTS].argmin(axis=1)[:, None] == (0, 1))
