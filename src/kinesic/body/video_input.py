"""What a pose network may read beside the frame itself. Training and tracking share it.

These are the inputs of Pfister et al. (2014): several frames, frames with the video's mean
subtracted, or only the foreground.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from kinesic.models.model import Model

_ZERO = 128


@dataclass(frozen=True)
class VideoInput:
    frames: int = 1
    apart: int = 1
    differences: bool = False
    mean: Literal["none", "video", "running"] = "none"
    foreground: bool = False

    @property
    def offsets(self) -> list[int]:
        """Of the other frames from the one that is estimated, nearest first."""
        steps = [side * step for step in range(1, self.frames) for side in (-1, 1)]
        return [self.apart * step for step in steps[: self.frames - 1]]

    @property
    def uses_other_frames(self) -> bool:
        return self.frames > 1 or self.mean != "none"

    def stacked(self, crops: Sequence[np.ndarray], mean: np.ndarray | None) -> np.ndarray:
        """The frame's crop and its neighbours', as one picture with three channels for each."""
        present = crops[0] if mean is None else _difference(crops[0], mean)
        base = crops[0] if self.differences else mean
        others = [crop if base is None else _difference(crop, base) for crop in crops[1:]]
        return cv2.merge([present, *others]) if others else present


class Foreground:
    """Blacks out what our default network does not take for the person."""

    def __init__(self) -> None:
        self.model = Model.open("body-pose")

    def __call__(self, crop: np.ndarray, stacked: np.ndarray) -> np.ndarray:
        side = self.model.card.preprocessing["pixels"]
        logits = self.model(cv2.resize(crop, (side, side))[None])["mask"][0]
        return stacked * (cv2.resize(logits, crop.shape[1::-1]) > 0)[..., None]


def _difference(crop: np.ndarray, other: np.ndarray) -> np.ndarray:
    return cv2.addWeighted(crop, 0.5, other, -0.5, _ZERO)
