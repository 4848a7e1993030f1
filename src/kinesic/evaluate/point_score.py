"""How near the points of any skeleton lie to their labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from kinesic.evaluate.confidence import Reliability

Points = Sequence[int] | slice
_ALL = np.s_[:]


@dataclass(frozen=True)
class PointScore:
    errors: np.ndarray
    """(subjects, points) in the subject's size: infinite if empty, NaN if not labelled."""
    confidence: np.ndarray
    right_within: ClassVar[float]
    """The distance that a confidence is the chance of being within."""

    def accuracy(self, within: float, points: Points = _ALL) -> float:
        """The share of labelled points that lie within a distance, in percent."""
        errors = self._labelled(points)
        return 100 * float(np.mean(errors <= within)) if len(errors) else np.nan

    def empty(self, points: Points = _ALL) -> float:
        return 100 * float(np.mean(np.isinf(self._labelled(points))))

    def reliability(self, points: Points = _ALL) -> Reliability:
        errors, confidence = self.errors[:, points], self.confidence[:, points]
        given = np.isfinite(errors) & np.isfinite(confidence)
        return Reliability(confidence[given], errors[given] <= self.right_within)

    def table(
        self, subjects: str, rows: Mapping[str, Points], confidence: Mapping[str, Points]
    ) -> str:
        """Accuracy for each of `rows` that has labels, and then how true each `confidence` is."""
        count = f"{len(self.errors):,} {subjects}"
        lines = [f"{count:<16}{'within 0.1':>12}{'within 0.2':>12}{'empty':>9}"]
        lines += [
            f"{name:<16}{self.accuracy(0.1, points):>11.1f}%"
            f"{self.accuracy(0.2, points):>11.1f}%{self.empty(points):>8.1f}%"
            for name, points in rows.items()
            if len(self._labelled(points))
        ]
        for name, points in confidence.items():
            if (reliability := self.reliability(points)).is_measurable:
                error, auroc = reliability.calibration_error, reliability.auroc
                lines.append(f"{name}: calibration error {error:.3f}, AUROC {auroc:.3f}")
        return "\n".join(lines)

    def _labelled(self, points: Points) -> np.ndarray:
        errors = self.errors[:, points]
        return errors[~np.isnan(errors)]
