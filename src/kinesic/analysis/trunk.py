"""The trunk as the frame of reference, which a camera's sway, pan or zoom carries along."""

import numpy as np

from kinesic.analysis.events import runs_of
from kinesic.analysis.windows import bridged, frames_in, median_of_known, running_mean
from kinesic.core.skeleton import EYES, HIPS, NOSE, SHOULDERS, neck_of

_ROLL_SECONDS = 3.0
"""A slower roll is too slow to pass for a movement."""


def trunk_of(
    time: np.ndarray, pixels: np.ndarray, breaks: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The neck's (frames, 2) and the roll's (frames,), from (frames, joints, 2)."""
    neck, roll = np.full((len(time), 2), np.nan), np.zeros(len(time))
    for run in runs_of(np.isfinite(pixels[..., 0]).any(axis=1), breaks):
        neck[run] = neck_path(time[run], pixels[run])
        roll[run] = roll_of(time[run], pixels[run], neck[run])
    return neck, roll


def neck_path(time: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """(frames, 2) over an unbroken run. While a shoulder is hidden, it follows the other joints."""
    neck = neck_of(pixels)
    if np.isnan(neck).any():
        guides = pixels[:, [*SHOULDERS, *HIPS, NOSE]]
        steps = np.diff(guides, axis=0, prepend=guides[:1])
        of_shoulders = median_of_known(steps[:, :2], 1)
        steps = np.where(np.isnan(of_shoulders), median_of_known(steps, 1), of_shoulders)
        for axis, guide in zip(neck.T, np.nancumsum(steps, axis=0).T, strict=True):
            axis[:] = guide + bridged(time, axis - guide)
    return neck


def roll_of(time: np.ndarray, pixels: np.ndarray, neck: np.ndarray) -> np.ndarray:
    """(frames,) of radians: how far the whole body has just rolled, over an unbroken run."""
    lines = [pixels[:, left] - pixels[:, right] for left, right in (SHOULDERS, EYES)]
    lines += [pixels[:, NOSE] - neck, pixels[:, HIPS].mean(axis=1) - neck]
    width = frames_in(_ROLL_SECONDS, time)
    shoulders, *others = (
        np.angle(line * running_mean(np.nan_to_num(line), width).conj())
        for line in (line[:, 0] + 1j * line[:, 1].astype(float) for line in lines)
    )
    rest = median_of_known(np.array(others), 0)
    # A shrug turns only the shoulders, and a tilt of the head only the rest.
    return np.nan_to_num(lesser(np.where(np.isnan(shoulders), rest, shoulders), rest))


def lesser(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """What two signed amounts have in common."""
    return np.where(np.abs(a) < np.abs(b), a, b) * (a * b > 0)
