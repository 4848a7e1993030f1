"""What goes with a joint: its mirror, and the points that hang on it, as a hand on its wrist."""

import itertools

import numpy as np

from kinesic.core.channels import BODY, Points
from kinesic.core.series import points_among
from kinesic.core.skeleton import RIGHT_WITHIN
from kinesic.results.corrections.locate import widths_of
from kinesic.results.tracks import Tracks

_NUDGE_WIDTHS = 0.05


def other_sides(tracks: Tracks, body_only: bool = False) -> dict[str, str]:
    """Each point's mirror. A channel that hangs on a joint goes with that on its mirror.

    A face has sides of its own, which stay right when those of the body are wrong. `body_only`
    leaves out such channels.
    """
    channels = [channel for channel, _ in points_among(tracks.series.values())]
    pairs = [
        (channel.skeleton.names[left], channel.skeleton.names[right])
        for channel in channels
        for left, right in channel.skeleton.mirror_pairs
        if channel.anchor is None and (channel.name == BODY.name or not body_only)
    ]
    for left, right in itertools.product(channels, repeat=2):
        if (left.anchor, right.anchor) in pairs and left.value_shape == right.value_shape:
            pairs += zip(left.skeleton.names, right.skeleton.names, strict=True)
    return dict(pairs) | {right: left for left, right in pairs}


def hanging_on(tracks: Tracks, joint: str) -> list[Points]:
    return [own for own, _ in points_among(tracks.series.values()) if own.anchor == joint]


def is_left_behind(
    points: np.ndarray, before: np.ndarray, after: np.ndarray, poses: np.ndarray
) -> np.ndarray:
    """Whether (rows, points, axes) no longer hang on a joint that went from `before` to `after`.

    They were measured around the old place. Moved along, they would be a shape that nobody saw.
    """
    is_seen = np.isfinite(points[..., 0])
    root = points[np.arange(len(points)), is_seen.argmax(axis=1), :2]
    old, new = (np.linalg.norm(root - joint, axis=1) for joint in (before, after))
    widths = np.nan_to_num(widths_of(poses))
    allowed = np.fmax(RIGHT_WITHIN * widths, old + _NUDGE_WIDTHS * widths)
    return is_seen.any(axis=1) & ~(new <= allowed)
