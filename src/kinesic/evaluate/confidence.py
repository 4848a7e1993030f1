"""Whether confidence means what it says."""

from dataclasses import dataclass

import numpy as np

_BINS = 10


@dataclass(frozen=True)
class Reliability:
    """One entry for each labelled joint that was not left empty."""

    confidence: np.ndarray
    right: np.ndarray

    def bins(self) -> tuple[np.ndarray, np.ndarray]:
        """The mean confidence and the share that was right, in bins of equal count."""
        parts = np.array_split(np.argsort(self.confidence, kind="stable"), _BINS)
        return tuple(
            np.array([[v[p].mean() for p in parts] for v in (self.confidence, self.right)])
        )

    @property
    def is_measurable(self) -> bool:
        return len(self.right) >= _BINS and 0 < self.right.mean() < 1

    @property
    def calibration_error(self) -> float:
        return float(np.abs(np.subtract(*self.bins())).mean())

    @property
    def auroc(self) -> float:
        """The chance that a right joint is more confident than a wrong one."""
        wrong, right = np.sort(self.confidence[~self.right]), self.confidence[self.right]
        below = np.searchsorted(wrong, right, "left") + np.searchsorted(wrong, right, "right")
        return float(below.mean() / 2 / len(wrong))
