"""The shape and the orientation of a hand, from its 21 points in three dimensions."""

from collections.abc import Callable

import numpy as np

from kinesic.analysis.flexion import flexion_of
from kinesic.analysis.motion import Motion
from kinesic.core.blocks import blocks
from kinesic.core.channels import BODY
from kinesic.core.hand import BASE, CHAINS, FINGERS, HANDS, KNUCKLES, TIPS
from kinesic.core.skeleton import EYES
from kinesic.io.table import Column

SHAPE = (*(f"{finger}_flexion" for finger in FINGERS), "spread", "thumb_index_gap")
"""What `shape_of` gives: degrees, and the gap in palm lengths."""
_DIRECTIONS = np.array(["right", "left", "up", "down", "forward", "back", ""], object)
"""For each axis, backwards and forwards along it, as said by somebody who faces the camera."""
_STRAIGHT_AHEAD_WEIGHT = 0.02
"""In squared palm lengths. A finger that stands on the palm has no direction of its own."""
_MOST_VOTERS, _FACING_WEIGHT = 3000, 0.15


def shape_of(points: np.ndarray, is_right: bool) -> np.ndarray:
    """(hands, len(SHAPE)) from (hands, 21, 3). `is_right` is as pictured."""
    local = _in_own_frame(points, is_right)
    across, along, out = np.diff(local[:, CHAINS[1:, 1:]], axis=2)
    heading = _heading(across, along)
    ahead = along * np.cos(heading)[:, None] + across * np.sin(heading)[:, None]
    flexion = flexion_of(ahead + 1j * out)
    metacarpal, _, last = np.diff(local[:, CHAINS[0, 1:]], axis=1).swapaxes(0, 1)
    thumb = np.arccos(_dot(_unit(metacarpal), _unit(last)).clip(-1, 1))
    gap = np.linalg.norm(local[:, TIPS[0]] - local[:, TIPS[1]], axis=0)
    return np.column_stack([*np.degrees([thumb, *flexion, heading[0] - heading[-1]]), gap])


def orientation_of(points: np.ndarray, is_right: bool) -> np.ndarray:
    """(hands, 2, 3): unit vectors out of the palm, and from the wrist to the middle knuckle."""
    _, along, out = _axes(_from_base(points), is_right)
    return np.stack([out.T, along.T], axis=1)


def _from_base(points: np.ndarray) -> np.ndarray:
    """(3, 21, hands), in palm lengths. It is NaN for a hand that has no depth."""
    points = np.ascontiguousarray((points - points[:, [BASE]]).T)
    length = np.linalg.norm(points[:, KNUCKLES[1]], axis=0)
    return points / np.where((length > 0) & points[2].any(axis=0), length, np.nan)


def _axes(points: np.ndarray, is_right: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Across the palm towards the thumb, along it, and out of it."""
    index, along, ring, little = points[:, KNUCKLES].swapaxes(0, 1)
    across = 3 * (index - little) + along - ring  # The least-squares line through the knuckles.
    across = _unit(across - along * _dot(across, along))
    return across, along, np.cross(across, along, axis=0) * (1 if is_right else -1)


def _in_own_frame(points: np.ndarray, is_right: bool) -> np.ndarray:
    """(3, 21, hands) along `_axes`. A left and a right hand of one shape are equal in it."""
    points = _from_base(points)
    return np.stack([_dot(points, axis[:, None]) for axis in _axes(points, is_right)])


def _heading(across: np.ndarray, along: np.ndarray) -> np.ndarray:
    """Radians towards the thumb of the line that each finger's bones lie on, seen from the palm."""
    lengthwise = (along**2 - across**2).sum(axis=1) + _STRAIGHT_AHEAD_WEIGHT
    return np.arctan2(2 * (along * across).sum(axis=1), lengthwise) / 2


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def _unit(vectors: np.ndarray) -> np.ndarray:
    length = np.sqrt(_dot(vectors, vectors))
    return vectors / np.where(length > 0, length, np.nan)


def sides_in_depth(motion: Motion) -> list[str]:
    """Of the hands that the tracks hold in three dimensions."""
    held = motion.tracks.series
    return [
        side
        for side, hand in HANDS.items()
        if hand.name in held and held[hand.name].channel.value_shape == hand.value_shape
    ]


def is_mirror_image(motion: Motion) -> bool:
    """Whether the hand that is named right looks like a left one, as after `--mirrored`.

    Most files do not say. But fingers curl towards the palm, and a face has its left eye on the
    picture's right, which decides while the hands are flat.
    """
    series, rows = motion.tracks.series, motion.tracks.rows_of(motion.person)
    curls = [np.zeros(0)]
    for side in sides_in_depth(motion):
        hand = series[HANDS[side].name]
        seen = rows[np.isfinite(hand.confidence[rows, BASE])]
        local = _in_own_frame(hand.values[seen[:: 1 + len(seen) // _MOST_VOTERS]], side == "right")
        curls.append(local[2, TIPS].mean(axis=0))
    evidence = _mean_of_known(np.concatenate(curls))
    if BODY.name in series:
        left, right = series[BODY.name].values[rows[:: 1 + len(rows) // _MOST_VOTERS]][:, EYES, 0].T
        evidence += _FACING_WEIGHT * _mean_of_known(np.sign(left - right))
    return evidence < 0


def _mean_of_known(values: np.ndarray) -> float:
    return float(np.nansum(values) / max(np.isfinite(values).sum(), 1))


def _in_each_frame(
    motion: Motion, side: str, is_mirrored: bool, measure: Callable[[np.ndarray, bool], np.ndarray]
) -> np.ndarray:
    points = (motion.measured(HANDS[side].name, block) for block in blocks(len(motion.time)))
    is_right = (side == "right") != is_mirrored
    return np.concatenate([measure(part, is_right).astype(np.float32) for part in points])


def hand_shapes(motion: Motion) -> dict[str, np.ndarray]:
    """By side, (frames, len(SHAPE))."""
    is_mirrored, sides = is_mirror_image(motion), sides_in_depth(motion)
    return {side: _in_each_frame(motion, side, is_mirrored, shape_of) for side in sides}


def handshape_columns(motion: Motion) -> list[Column]:
    """Directions are those of the real hand, also in a mirror image."""
    columns, is_mirrored = [], is_mirror_image(motion)
    for side, shape in hand_shapes(motion).items():
        for name, values in zip(SHAPE, shape.T, strict=True):
            columns.append(Column(f"{side}_{name}", values, 3 if name == SHAPE[-1] else 1))
        vectors = _in_each_frame(motion, side, is_mirrored, orientation_of)
        vectors[..., 0] *= -1 if is_mirrored else 1
        for name, vector in zip(("palm", "fingers"), vectors.swapaxes(0, 1), strict=True):
            components = zip("xyz", vector.T, strict=True)
            columns += [Column(f"{side}_{name}_{axis}", values, 3) for axis, values in components]
            columns.append(Column(f"{side}_{name}_direction", direction_names(vector)))
    return columns


def direction_names(vectors: np.ndarray) -> np.ndarray:
    """The nearest of six directions to each of (count, 3), or "" for NaN."""
    axis = np.abs(vectors).argmax(axis=1)
    largest = vectors[np.arange(len(vectors)), axis]
    return _DIRECTIONS[np.where(np.isnan(largest), -1, 2 * axis + (largest > 0))]
