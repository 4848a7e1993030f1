"""Longer and shorter forearms for a person in a picture.

The sets have few people, so a network learns how long an arm is, and puts a wrist there even
where the picture shows only sleeve.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from kinesic.core.skeleton import ELBOWS, WRISTS

_REACH = 0.5
"""Shoulder widths around a hand that move with it, as a standard deviation."""


@dataclass(frozen=True)
class HandPull:
    """A smooth warp that carries each hand along its forearm, and a little aside."""

    hands: np.ndarray
    """Where they end up, as (hands, 2)."""
    shifts: np.ndarray
    reach: float

    @classmethod
    def random(cls, rng: np.random.Generator, xy: np.ndarray, width: float) -> "HandPull":
        """`xy` is NaN for joints that are not seen."""
        forearms = xy[WRISTS] - xy[ELBOWS]
        # One that points at the camera changes little.
        along = forearms / np.hypot(*forearms.T).clip(0.5 * width)[:, None]
        longer = rng.normal(0.07, 0.16, (2, 1)).clip(-0.2, 0.38)
        shifts = width * (longer * along + rng.normal(0, 0.04, (2, 2)))
        hands = xy[WRISTS] + 0.2 * width * along + shifts
        # Two hands in one place would add up their shifts, and fold the picture.
        together = np.exp(-np.square((hands[0] - hands[1]) / (2 * _REACH * width)).sum())
        shifts /= 1 + np.nan_to_num(together)
        seen = np.isfinite(hands[:, 0])
        return cls(hands[seen], shifts[seen], _REACH * width)

    def of_points(self, points: np.ndarray) -> np.ndarray:
        """The warp says where a pixel comes from, so where one goes is found by iteration."""
        moved = points
        for _ in range(8):
            moved = points + self._share(moved[:, None] - self.hands).prod(axis=-1) @ self.shifts
        return moved

    def of_pictures(self, *pictures: np.ndarray) -> list[np.ndarray]:
        height, width = pictures[0].shape[:2]
        columns, rows = np.arange(width)[None], np.arange(height)[:, None]
        across = self._share(columns - self.hands[:, :1])
        down = self._share(rows - self.hands[:, 1])
        x, y = (
            (places - (down * shift) @ across).astype(np.float32)
            for places, shift in zip((columns, rows), self.shifts.T, strict=True)
        )
        return [
            cv2.remap(picture, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
            for picture in pictures
        ]

    def _share(self, apart: np.ndarray) -> np.ndarray:
        return np.exp(-np.square(apart / self.reach) / 2)
