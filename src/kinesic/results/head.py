"""The result of tracking heads."""

from functools import cached_property
from typing import ClassVar

import numpy as np

from kinesic.core.blocks import by_blocks
from kinesic.core.rotation import to_angles
from kinesic.io.table import Column
from kinesic.results.base import Field, Tracks


class HeadTracks(Tracks):
    """Arrays run over frames and people. What was not seen is NaN."""

    kind = "head"
    layout: ClassVar = {
        "position": Field((3,)),
        "rotation": Field((3, 3)),
        "confidence": Field(()),
        "filled": Field((), is_flag=True),
    }

    @cached_property
    def position(self) -> np.ndarray:
        """Millimetres, as (frames, people, 3)."""
        return self._dense("position")

    @cached_property
    def rotation(self) -> np.ndarray:
        """Matrices, as (frames, people, 3, 3)."""
        return self._dense("rotation")

    @cached_property
    def angles(self) -> np.ndarray:
        """Yaw, pitch and roll in degrees, as (frames, people, 3)."""
        return to_angles(self.rotation)

    @property
    def extrinsics(self) -> np.ndarray:
        """For each sensor, the 4x4 matrix from its frame to the world's."""
        return np.array(self.about.frames.get("extrinsics", np.eye(4)[None]))

    def to_first_sensor(self, person: int) -> np.ndarray:
        """The 4x4 matrix from the frame that a person's poses are in to the first sensor's."""
        zero = self.about.frames.get("zero", {}).get(str(person), np.eye(4))
        return np.linalg.inv(self.extrinsics[0]) @ zero

    def _measured_columns(self) -> list[Column]:
        position = self.row_fields["position"]
        angles = by_blocks(to_angles, self.row_fields["rotation"])
        return [
            *(Column(name, position[:, at], 2) for at, name in enumerate("xyz")),
            *(Column(name, angles[:, at], 2) for at, name in enumerate(("yaw", "pitch", "roll"))),
            Column("confidence", self.row_fields["confidence"], 3),
        ]

    def _flag_columns(self) -> list[Column]:
        return [Column("filled", self.row_fields["filled"])]
