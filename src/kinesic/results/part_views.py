"""Hands and faces as Python users get them."""

from functools import cached_property

import numpy as np

from kinesic.core.channels import Channel
from kinesic.core.errors import KinesicError
from kinesic.core.face import EXPRESSION, FACE, FACE_ROTATION
from kinesic.core.hand import HAND_POINTS, HANDS
from kinesic.core.rotation import to_angles
from kinesic.core.series import Series
from kinesic.results.tracks import Tracks


class HandTracks:
    """Everybody's left or right hand over time. What was not seen is NaN.

    Attributes:
        points: The 21 names along the points' axis, from `hand_base` to `little_tip`.
        xy: Pixels, as (frames, people, 21, 2).
        z: Pixels from the hand's base, away from the camera, as (frames, people, 21).
        confidence: From 0 to 1, as (frames, people, 21).
        filled: True where a short gap was bridged, in the same shape.

    Example:
        >>> hand = tracks.right_hand
        >>> tip = hand.xy[:, 0, hand.points.index("index_tip")]
    """

    points = HAND_POINTS

    def __init__(self, tracks: Tracks, side: str) -> None:
        hand = _dense(tracks, HANDS[side], "hands")
        self.xy, self.confidence, self.filled = hand.values[..., :2], hand.confidence, hand.filled
        has_depth = hand.values.shape[-1] == 3
        self.z = hand.values[..., 2] if has_depth else np.full_like(hand.confidence, np.nan)


class FaceTracks:
    """Everybody's face over time. What was not seen is NaN.

    Example:
        >>> yaw, pitch, roll = tracks.face.angles[:, 0].T
        >>> is_closed = tracks.face.signals["left_eye_closure"][:, 0] > 0.5
    """

    def __init__(self, tracks: Tracks) -> None:
        self._tracks = tracks

    @cached_property
    def _points(self) -> Series:
        return _dense(self._tracks, FACE, "face")

    @property
    def xy(self) -> np.ndarray:
        """The 68 points of iBUG in pixels, as (frames, people, 68, 2)."""
        return self._points.values

    @property
    def confidence(self) -> np.ndarray:
        """From 0 to 1, as (frames, people)."""
        return self._points.mean_confidence()

    @property
    def filled(self) -> np.ndarray:
        """True where a short gap was bridged, as (frames, people)."""
        return np.asarray(self._points.filled.any(axis=-1))

    @cached_property
    def rotation(self) -> np.ndarray:
        """The head's matrices, as (frames, people, 3, 3)."""
        return _dense(self._tracks, FACE_ROTATION, "face").values

    @cached_property
    def angles(self) -> np.ndarray:
        """The head's yaw, pitch and roll in degrees, as (frames, people, 3)."""
        return to_angles(self.rotation)

    @cached_property
    def signals(self) -> dict[str, np.ndarray]:
        """By name, such as `mouth_opening`, each from 0 to 1 as (frames, people)."""
        values = _dense(self._tracks, EXPRESSION, "face").values
        return dict(zip(EXPRESSION.labels, np.moveaxis(values, -1, 0), strict=True))


def _dense(tracks: Tracks, channel: Channel, part: str) -> Series:
    if channel.name not in tracks.series:
        raise KinesicError(
            f"these tracks have no channel {channel.name}: "
            f"pass {part}=True to track_body or add_parts"
        )
    return tracks.dense(channel.name)
