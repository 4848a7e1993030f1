"""What the tracker needs from a kind of subject.

A box is x, y and size in pixels. All distances between boxes are counted in their size.
"""

import copy
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import ClassVar, Generic, NamedTuple, Self, TypeVar

import numpy as np

from kinesic.core.recording import Image
from kinesic.core.rows import Rows
from kinesic.models.card import log_odds

SeenT = TypeVar("SeenT", bound=Image, contravariant=True)


class Detections(NamedTuple):
    """The finder's candidates."""

    scores: np.ndarray
    """(candidates,), from 0 to 1."""
    boxes: np.ndarray
    """(candidates, 3)."""


@dataclass(frozen=True, kw_only=True)
class Thresholds:
    """When a subject is believed. Scores are the finder's, and `evidence` is in log odds."""

    least_score: float = 0.3
    """Weaker finds can confirm a subject who is followed, but not start one."""
    company_score_margin: float = 0.0
    """Added to that while somebody is followed, whose hands make most of the weak finds."""
    least_presence: float = 0.5
    """Below it, the pose network overrules however sure a finder."""
    least_evidence: float
    """For a new subject."""
    company_evidence_margin: float = 0.0
    """Added to that beside somebody who is already believed."""
    trial_evidence_margin: float = 0.0
    """Taken from it in a recording, where the whole track is judged afterwards."""
    least_evidence_to_stay: float = -np.inf
    """Below it, a subject who was believed has gone."""


@dataclass(frozen=True)
class Estimates(Rows):
    """One row for each box that was asked about."""

    values: np.ndarray
    boxes: np.ndarray
    """Where the subject turned out to be."""
    presence: np.ndarray
    """The chance that a subject is there at all."""
    quality: np.ndarray
    """How well it is seen, from 0 to 1."""

    @classmethod
    def joined(cls, parts: Sequence["Estimates"], value_shape: tuple[int, ...]) -> "Estimates":
        shapes = (value_shape, (3,), (), ())
        return cls(
            *(
                np.concatenate(
                    [np.zeros((0, *shape)), *(getattr(part, field.name) for part in parts)],
                    dtype=np.float32,
                )
                for field, shape in zip(fields(cls), shapes, strict=True)
            )
        )


class Estimator(ABC, Generic[SeenT]):
    value_shape: ClassVar[tuple[int, ...]]
    thresholds: ClassVar[Thresholds]
    quarter_turns = 0
    """How far the subjects are turned clockwise in the images."""

    def turned(self, quarter_turns: int) -> Self:
        """For footage that is turned. Boxes and values stay in the image's own coordinates."""
        turned = copy.copy(self)
        turned.quarter_turns = quarter_turns
        return turned

    @property
    def angle(self) -> float:
        return self.quarter_turns * np.pi / 2

    @abstractmethod
    def find(self, image: SeenT) -> Detections: ...

    @abstractmethod
    def estimate(self, images: Sequence[SeenT], boxes: np.ndarray) -> Estimates:
        """Look at each box in the image beside it. All images have one size."""

    def confirm(self, image: SeenT, box: np.ndarray) -> Estimates:
        """One row, for a candidate that is seen for the first time."""
        return self.estimate([image], box[None])

    @abstractmethod
    def appearance(self, image: SeenT, box: np.ndarray) -> np.ndarray:
        """A vector whose `appearance_distance` is under one for the same subject."""


def evidence(score: float, presence: np.ndarray) -> np.ndarray:
    """The finder's and the pose network's opinions, added as log odds."""
    return 1.5 * log_odds(np.array(score)) + log_odds(presence)


def appearance_distance(a: np.ndarray, b: np.ndarray) -> float:
    return float(np.sqrt(np.mean((a - b) ** 2)))


def box_change(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The larger of the shift between two boxes and the logarithm of their ratio."""
    shift = np.hypot(a[..., 0] - b[..., 0], a[..., 1] - b[..., 1]) / np.maximum(
        a[..., 2], b[..., 2]
    )
    return np.maximum(shift, np.abs(np.log(a[..., 2] / b[..., 2])))
