"""Building tracks from a file that says less than they hold."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from kinesic.core.errors import KinesicError
from kinesic.core.recording import Recording
from kinesic.core.skeleton import JOINTS
from kinesic.core.warp import Size
from kinesic.io.sources import frame_times
from kinesic.results.base import About, Piece, Timeline
from kinesic.results.body import BodyTracks

MOST_FRAMES = 20_000_000


@dataclass(frozen=True)
class Known:
    """What the user or the recording can tell."""

    recording: Path | None = None
    fps: float | None = None
    look_at: Callable[[Path], Recording[Any]] | None = None
    """Opens the recording, which only some formats need."""

    def __post_init__(self) -> None:
        frame_times(1, self.fps, stills=True)

    @cached_property
    def opened(self) -> Recording[Any] | None:
        return self.look_at(self.recording) if self.look_at and self.recording else None

    def about(self, path: Path, size: Size = (0, 0)) -> About:
        return About(str((self.recording or path).absolute()), size, "")

    def times_of(self, frames: np.ndarray, path: Path) -> np.ndarray:
        if self.fps is not None:
            return frames / self.fps
        if self.opened is None or np.isnan(self.opened.times[0]):
            raise KinesicError(f"{path} has no times: pass --fps, or its --recording")
        if frames.max() >= len(self.opened.times):
            raise KinesicError(f"{path} has more frames than {self.recording}")
        return self.opened.times[frames]


def joint_named(name: str) -> int | None:
    """Our joint for a name such as LEFT_WRIST, LWrist or wrist_l."""
    letters = re.sub("[^a-z]", "", name.casefold())
    for at, joint in enumerate(JOINTS):
        side, _, part = joint.rpartition("_")
        if letters in (side + part, side[:1] + part, part + side, part + side[:1]):
            return at
    return None


def our_joints(points: np.ndarray, names: Sequence[str], path: Path) -> np.ndarray:
    """From (..., points, 3) of x, y and confidence to our joints, NaN where there is none."""
    places = [joint_named(name) for name in names]
    if all(place is None for place in places):
        raise KinesicError(f"{path} names none of our joints, such as left_wrist")
    joints = np.full((*points.shape[:-2], len(JOINTS), 3), np.nan, np.float32)
    for own, place in reversed(list(enumerate(places))):
        if place is not None:
            joints[..., place, :] = points[..., own, :]
    joints[~(np.isfinite(joints).all(axis=-1) & (joints[..., 2] > 0))] = np.nan
    return joints


def bodies_from(
    frames: np.ndarray, time: np.ndarray, joints: np.ndarray, about: About
) -> BodyTracks:
    """`joints` is (frames, people, joints, 3)."""
    pieces = []
    for person in range(joints.shape[1]):
        seen = np.flatnonzero(np.isfinite(joints[:, person, :, 0]).any(axis=1))
        own = joints[seen, person]
        fields = {"xy": own[..., :2], "confidence": own[..., 2].clip(0, 1)}
        pieces.append(Piece(person, seen, fields | {"filled": np.zeros(own.shape[:2], bool)}))
    timeline = Timeline(frames, time.round(6), np.zeros(len(frames), int))
    return BodyTracks.from_pieces(timeline, pieces, 0, about)
