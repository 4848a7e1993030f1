"""One person in one live frame."""

from dataclasses import dataclass

import numpy as np

from kinesic.core.channels import BODY, HEAD, HEAD_POSITION
from kinesic.core.rotation import to_angles
from kinesic.core.series import Series


@dataclass(frozen=True)
class Pose:
    """A person's channels in one frame.

    Attributes:
        person: Their number, from 0.
        series: Each channel's values and confidence, by its name.
    """

    person: int
    series: dict[str, Series]


class BodyPose(Pose):
    """What `BodyTracker.update` gives for a person. A joint that is not seen is NaN."""

    @property
    def xy(self) -> np.ndarray:
        """Pixels, as (joints, 2)."""
        return self.series[BODY.name].values

    @property
    def confidence(self) -> np.ndarray:
        """From 0 to 1, as (joints,)."""
        return self.series[BODY.name].confidence


class HeadPose(Pose):
    """What `HeadTracker.update` gives for a person."""

    @property
    def position(self) -> np.ndarray:
        """Millimetres, as (3,)."""
        return self.series[HEAD_POSITION.name].values

    @property
    def rotation(self) -> np.ndarray:
        """A matrix, as (3, 3)."""
        return self.series[HEAD.name].values

    @property
    def angles(self) -> np.ndarray:
        """Yaw, pitch and roll in degrees."""
        return to_angles(self.rotation)

    @property
    def confidence(self) -> float:
        """From 0 to 1."""
        return float(self.series[HEAD.name].confidence)
