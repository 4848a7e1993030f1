"""Errors of head poses against the truth."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kinesic.core.rotation import angle_between, nearest_rotation, to_angles

ANGLES = ("yaw", "pitch", "roll")


@dataclass(frozen=True)
class HeadScore:
    """4x4 poses for each labelled frame. Those that were missed are NaN."""

    truth: np.ndarray
    found: np.ndarray
    recording: np.ndarray

    @cached_property
    def missed(self) -> np.ndarray:
        return np.isnan(self.found[:, 0, 0])

    @cached_property
    def true_angles(self) -> np.ndarray:
        return to_angles(self.truth[:, :3, :3])

    @cached_property
    def angle_errors(self) -> np.ndarray:
        """Signed, in yaw, pitch and roll."""
        return (to_angles(self.found[:, :3, :3]) - self.true_angles + 180) % 360 - 180

    @cached_property
    def geodesic(self) -> np.ndarray:
        return angle_between(self.found[:, :3, :3], self.truth[:, :3, :3])

    @cached_property
    def geodesic_less_offset(self) -> np.ndarray:
        """Without the one turn of the head's frame that best explains each recording's errors."""
        turns = self.truth[:, :3, :3].transpose(0, 2, 1) @ self.found[:, :3, :3]
        errors = np.full(len(turns), np.nan)
        for recording in np.unique(self.recording[~self.missed]):
            rows = (self.recording == recording) & ~self.missed
            errors[rows] = angle_between(turns[rows], nearest_rotation(turns[rows].mean(axis=0)))
        return errors

    @cached_property
    def distance(self) -> np.ndarray:
        return np.linalg.norm(self.found[:, :3, 3] - self.truth[:, :3, 3], axis=1)

    def by_yaw(self, width: int = 15) -> list[tuple[int, int, np.ndarray]]:
        """Ranges of true yaw, each with its frames."""
        low = np.floor(self.true_angles[:, 0] / width).astype(int) * width
        return [(start, start + width, low == start) for start in np.unique(low).tolist()]


def mean_of(errors: np.ndarray) -> float:
    """Over the frames that were not missed."""
    errors = errors[~np.isnan(errors)]
    return float(np.abs(errors).mean()) if len(errors) else np.nan
