"""What every source of frames offers to the tracker."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar, Generic, Protocol, Self, TypeVar

import numpy as np

from kinesic.core.errors import KinesicError
from kinesic.core.warp import Size

MAX_FRAME_PIXELS = 2**26
"""Twice 8K video."""


class Image(Protocol):
    @property
    def size(self) -> Size: ...

    def rgb(self) -> np.ndarray:
        """New bytes of shape (height, width, 3), to show or to draw on."""

    def thumbnail(self, size: Size = ...) -> np.ndarray:
        """A few thousand bytes that change when the scene does."""


ImageT = TypeVar("ImageT", bound=Image, covariant=True)


@dataclass(frozen=True)
class Frame(Generic[ImageT]):
    time: float
    image: ImageT | None
    """None for a frame that is known to exist but cannot be read."""
    file: str | None = None


@dataclass(frozen=True)
class Fault:
    """A place where a recording is damaged."""

    time: float
    what: str


@dataclass(frozen=True)
class Span:
    """From `start` up to, but without, `end`, in seconds."""

    start: float = 0.0
    end: float = np.inf

    def holds(self, time: float | np.ndarray) -> np.ndarray:
        # The margin keeps a frame at 0.1 s from falling either way by rounding.
        return np.logical_not((time < self.start - 1e-6) | (time >= self.end - 1e-6))


@dataclass
class Recording(ABC, Generic[ImageT]):
    """Frames in chunks, each of which can be read alone, in any order and on any thread."""

    path: Path
    size: Size
    times: np.ndarray
    """Of all frames, as far as they are known without decoding. NaN for unrelated pictures."""
    faults: list[Fault] = field(default_factory=list)
    """Those that are known without decoding."""
    reads_single_frames: ClassVar[bool] = False
    """Whether any range of frames can be read as a chunk, at no cost for the others."""

    @abstractmethod
    def chunks(self, span: Span) -> list[range]: ...

    @abstractmethod
    def frames(self, chunk: range, faults: list[Fault]) -> Iterator[Frame[ImageT]]:
        """Read a chunk, and add to `faults` what is wrong with it."""

    def work_chunks(self, span: Span) -> list[range]:
        """For a stage, which reads them in order. They may be shorter than `chunks`."""
        return self.chunks(span)

    def times_in(self, chunk: range) -> np.ndarray:
        """Those of `times` that a chunk's frames have."""
        return self.times[chunk.start : chunk.stop]

    def all_frames(self, span: Span | None = None) -> Iterator[Frame[ImageT]]:
        """Read in order the whole chunks that cover `span`, without noting their faults."""
        for chunk in self.chunks(span or Span()):
            yield from self.frames(chunk, [])

    def number_of_first(self, times: np.ndarray) -> int:
        """The number of the first of the consecutive frames that were read at these times."""
        return int(np.count_nonzero(self.times < times[0] - 1e-7))

    @property
    def sound_origin(self) -> float | None:
        """The first frame's timestamp in its file, if that file may hold sound."""
        return None

    @property
    def media_offset(self) -> float:
        """The first frame's time in seconds on the clock of a player that plays the whole file."""
        return 0.0

    @property
    def clock(self) -> float | None:
        """The first frame's time on a clock that other sensors may share."""
        return None

    def input_files(self) -> list[Path]:
        return [self.path]

    def close(self) -> None:
        """Give back open files and decoders. Reading opens them again."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def check_frame_size(size: Size, path: Path | str) -> None:
    if size[0] * size[1] > MAX_FRAME_PIXELS:
        raise KinesicError(
            f"{path} has frames of {size[0]} x {size[1]}, "
            f"above the limit of {MAX_FRAME_PIXELS // 10**6} megapixels"
        )
