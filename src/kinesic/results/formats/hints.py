"""What a reader needs to know about a file that does not say it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from kinesic.core.channels import BODY, HEAD_CHANNELS, Channel, Points
from kinesic.core.errors import KinesicError
from kinesic.core.face import EXPRESSION, FACE, FACE_ROTATION
from kinesic.core.hand import HANDS
from kinesic.core.recording import Recording
from kinesic.core.warp import Size
from kinesic.io.sources import frame_times, open_footage
from kinesic.results.formats.ticks import numbers_with_lost
from kinesic.results.metadata import Metadata
from kinesic.results.timeline import Timeline

_MOST_FRAMES_SHARE = 0.8
_KNOWN = (BODY, *HEAD_CHANNELS, *HANDS.values(), FACE, FACE_ROTATION, EXPRESSION)


def peek_at(recording: Path) -> Recording[Any]:
    """Open footage only for its size and times, so that a folder of frames needs no rate."""
    with open_footage(recording, None, stills=True) as opened:
        return opened


@dataclass(frozen=True, kw_only=True)
class ReadHints:
    recording: Path | None = None
    fps: float | None = None
    part_channels: tuple[Channel, ...] = ()
    """To look for beside those of bodies, heads, hands and faces, in files that store no schema."""
    open_recording: Callable[[Path], Recording[Any]] = peek_at

    def __post_init__(self) -> None:
        frame_times(1, self.fps, stills=True)

    @property
    def channels(self) -> list[Channel]:
        return list(dict.fromkeys([*_KNOWN, *self.part_channels]))

    @property
    def point_channels(self) -> list[Points]:
        return [channel for channel in self.channels if isinstance(channel, Points)]

    @cached_property
    def opened(self) -> Recording[Any] | None:
        return self.open_recording(self.recording) if self.recording else None

    def metadata(self, path: Path, size: Size = (0, 0)) -> Metadata:
        return Metadata(str((self.recording or path).absolute()), size, "")

    def timeline_of(self, numbers: np.ndarray, is_seen: np.ndarray, path: Path) -> Timeline:
        """For a file's rising frame numbers, and whether it has anybody in each."""
        time = self.times_of(numbers, path, is_seen)
        return Timeline(numbers, time.round(6), np.zeros(len(numbers), int))

    def times_of(
        self, numbers: np.ndarray, path: Path, is_seen: np.ndarray | None = None
    ) -> np.ndarray:
        """Tools number the frames that they can decode. Ours may also keep lost ones, empty."""
        if self.fps is not None:
            return numbers / self.fps
        if self.opened is None or np.isnan(self.opened.times[0]):
            raise KinesicError(f"{path} has no times: pass --fps, or its --recording")
        times, count = self.opened.times, numbers.max() + 1
        # Decoding is slow, so a file that only ends early in a sound recording does without.
        may_be_damaged = self.opened.faults or count > _MOST_FRAMES_SHARE * len(times)
        if count != len(times) and may_be_damaged and self.opened.path.is_file():
            times = self._decoded_times
        counted = np.arange(len(times))
        if is_seen is not None and count != len(times):
            with_lost = numbers_with_lost(times)
            if np.isin(numbers[is_seen], with_lost).all():
                counted = with_lost
        if count > counted[-1] + 1:
            raise KinesicError(f"{path} has more frames than {self.recording}")
        return np.interp(numbers, counted, times)

    @cached_property
    def _decoded_times(self) -> np.ndarray:
        """After lost packets, fewer frames can be decoded than the file lists."""
        assert self.opened is not None
        with self.opened as recording:
            return np.array([frame.time for frame in recording.all_frames()])
