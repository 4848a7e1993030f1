"""What a body's joints say about who is the main person, and who is nobody."""

from functools import partial

import numpy as np

from kinesic.core.blocks import by_blocks
from kinesic.core.skeleton import ELBOWS, EYES, NOSE, WRISTS
from kinesic.tracking.chunks import Sightings
from kinesic.tracking.estimator import Estimates
from kinesic.tracking.people import Cues

_LIVELY_STEP_WIDTHS = 0.1
"""Of both wrists together, from one frame to the next."""
_FROZEN_FACE_WIDTHS, _FROZEN_ARM_WIDTHS = 0.05, 0.1
"""A photo's joints stray too, whenever its box moves."""
_SWAY_SECONDS, _LEAST_SWAY_WIDTHS = 0.35, 0.003
"""The stillest heads in the training clips sway by 0.004."""
_SURE = 0.7
_MOST_SAMPLES = 1000


def cues_of(sightings: Sightings) -> Cues:
    estimates = sightings.estimates
    moved = np.zeros(len(estimates.values), np.float32)
    moved[1:] = by_blocks(_wrist_steps, estimates.values[:-1], estimates.values[1:])
    same_tracklet = np.diff(sightings.tracklet, prepend=-1) == 0
    liveliness = same_tracklet * np.clip(moved / estimates.boxes[:, 2] / _LIVELY_STEP_WIDTHS, 0, 1)
    lag = max(round(_SWAY_SECONDS * sightings.timeline.rate), 1)
    return Cues(liveliness, estimates.presence > 0.5, partial(_is_frozen, estimates, lag))


def _is_frozen(estimates: Estimates, lag: int, rows: np.ndarray) -> bool:
    """`lag` is in frames."""
    step = 1 + len(rows) // _MOST_SAMPLES
    rows, later = rows[:-lag:step], rows[lag::step]
    if not len(rows):
        return False
    joints, width = estimates.values[rows], np.median(estimates.boxes[rows, 2])
    shifts = (estimates.values[later] - joints)[:, [NOSE, *EYES], :2].mean(axis=1)
    if np.mean(np.hypot(*shifts.T) < _LEAST_SWAY_WIDTHS * width) < 0.8:
        return False
    face = _spread(joints[:, [NOSE, *EYES]])
    arms = np.fmax.reduce([_spread(joints[:, [joint]]) for joint in ELBOWS + WRISTS])
    return bool(face < _FROZEN_FACE_WIDTHS * width and not arms > _FROZEN_ARM_WIDTHS * width)


def _spread(joints: np.ndarray) -> float:
    """How far the centre of (frames, joints, 3) strays while they are sure. NaN if seldom so."""
    centres = joints[(joints[..., 2] >= _SURE).all(axis=1), :, :2].mean(axis=1)
    if len(centres) < len(joints) / 2:
        return np.nan
    return float(np.percentile(np.hypot(*(centres - np.median(centres, axis=0)).T), 95))


def _wrist_steps(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    return np.nansum(np.abs(after[:, WRISTS, :2] - before[:, WRISTS, :2]), axis=(1, 2))
