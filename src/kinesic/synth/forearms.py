"""Longer and shorter forearms for a person in a picture.

The sets have few people, so a network learns how long an arm is, and puts a wrist there even
where the picture shows only sleeve.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from kinesic.core.skeleton import ELBOWS, WRISTS

_SIGMA_WIDTHS = 0.5
"""The standard deviation of the area that moves with a hand, in shoulder widths."""


@dataclass(frozen=True)
class HandPull:
    """A smooth warp that carries each hand along its forearm, and a little aside."""

    hands: np.ndarray
    """(hands, 2): where they end up, in pixels."""
    shifts: np.ndarray
    """(hands, 2): how far they move."""
    reach: float
    """The standard deviation of the warp's Gaussian, in pixels."""

    @classmethod
    def random(cls, rng: np.random.Generator, xy: np.ndarray, width: float) -> "HandPull":
        """A warp for the joints `xy` (joints, 2), NaN where unseen, and a shoulder `width`."""
        forearms = xy[WRISTS] - xy[ELBOWS]
        # A foreshortened forearm is stretched less.
        along = forearms / np.hypot(*forearms.T).clip(0.5 * width)[:, None]
        longer = rng.normal(0.07, 0.16, (2, 1)).clip(-0.2, 0.38)
        shifts = width * (longer * along + rng.normal(0, 0.04, (2, 2)))
        hands = xy[WRISTS] + 0.2 * width * along + shifts
        # Reduce the shifts of hands that overlap: their sum would fold the picture.
        overlap = np.exp(-np.square((hands[0] - hands[1]) / (2 * _SIGMA_WIDTHS * width)).sum())
        shifts /= 1 + np.nan_to_num(overlap)
        seen = np.isfinite(hands[:, 0])
        return cls(hands[seen], shifts[seen], _SIGMA_WIDTHS * width)

    def of_points(self, points: np.ndarray) -> np.ndarray:
        """Where `points` (n, 2) end up. This inverts the backward map by iteration."""
        moved = points
        for _ in range(8):
            moved = points + self._gaussian(moved[:, None] - self.hands).prod(axis=-1) @ self.shifts
        return moved

    def of_pictures(self, *pictures: np.ndarray) -> list[np.ndarray]:
        """Warp pictures of one size."""
        height, width = pictures[0].shape[:2]
        columns, rows = np.arange(width)[None], np.arange(height)[:, None]
        across = self._gaussian(columns - self.hands[:, :1])
        down = self._gaussian(rows - self.hands[:, 1])
        x, y = (
            (grid - (down * shift) @ across).astype(np.float32)
            for grid, shift in zip((columns, rows), self.shifts.T, strict=True)
        )
        return [
            cv2.remap(picture, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
            for picture in pictures
        ]

    def _gaussian(self, distance: np.ndarray) -> np.ndarray:
        return np.exp(-np.square(distance / self.reach) / 2)
