"""The result of tracking bodies."""

from functools import cached_property
from typing import ClassVar

import numpy as np

from kinesic.core.skeleton import JOINTS
from kinesic.io.table import Column
from kinesic.results.base import Field, Tracks


class BodyTracks(Tracks):
    """Arrays run over frames, people and joints. What was not seen is NaN."""

    kind = "body"
    joints = JOINTS
    layout: ClassVar = {
        "xy": Field((len(JOINTS), 2)),
        "confidence": Field((len(JOINTS),)),
        "filled": Field((len(JOINTS),), is_flag=True),
    }

    @cached_property
    def xy(self) -> np.ndarray:
        """Pixels, as (frames, people, joints, 2)."""
        return self._dense("xy")

    def _measured_columns(self) -> list[Column]:
        xy, confidence = self.row_fields["xy"], self.row_fields["confidence"]
        return [
            column
            for at, joint in enumerate(JOINTS)
            for column in (
                Column(f"{joint}_x", xy[:, at, 0], 2),
                Column(f"{joint}_y", xy[:, at, 1], 2),
                Column(f"{joint}_conf", confidence[:, at], 3),
            )
        ]

    def _flag_columns(self) -> list[Column]:
        filled = self.row_fields["filled"]
        return [Column(f"{joint}_filled", filled[:, at]) for at, joint in enumerate(JOINTS)]
