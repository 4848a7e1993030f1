"""What a reader needs to know about a file that does not say it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from kinesic.core.channels import BODY, HEAD_CHANNELS, Channel, Points
from kinesic.core.errors import KinesicError
from kinesic.core.recording import Recording
from kinesic.core.warp import Size
from kinesic.io.sources import frame_times, open_footage
from kinesic.results.metadata import Metadata


def peek_at(recording: Path) -> Recording[Any]:
    """Open footage only for its size and times, so that a folder of frames needs no rate."""
    with open_footage(recording, None, stills=True) as opened:
        return opened


@dataclass(frozen=True, kw_only=True)
class ReadHints:
    recording: Path | None = None
    fps: float | None = None
    part_channels: tuple[Channel, ...] = ()
    """To look for beside the body's and the head's, in files that store no schema."""
    open_recording: Callable[[Path], Recording[Any]] = peek_at

    def __post_init__(self) -> None:
        frame_times(1, self.fps, stills=True)

    @property
    def channels(self) -> list[Channel]:
        return [BODY, *HEAD_CHANNELS, *self.part_channels]

    @property
    def point_channels(self) -> list[Points]:
        return [channel for channel in self.channels if isinstance(channel, Points)]

    @cached_property
    def opened(self) -> Recording[Any] | None:
        return self.open_recording(self.recording) if self.recording else None

    def metadata(self, path: Path, size: Size = (0, 0)) -> Metadata:
        return Metadata(str((self.recording or path).absolute()), size, "")

    def times_of(self, frames: np.ndarray, path: Path) -> np.ndarray:
        if self.fps is not None:
            return frames / self.fps
        if self.opened is None or np.isnan(self.opened.times[0]):
            raise KinesicError(f"{path} has no times: pass --fps, or its --recording")
        if frames.max() >= len(self.opened.times):
            raise KinesicError(f"{path} has more frames than {self.recording}")
        return self.opened.times[frames]
