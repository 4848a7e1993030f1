"""A stage: one pass over a recording, whose chunks can each be done alone, anywhere."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, Protocol

import numpy as np

from kinesic.core.recording import Fault, Frame, ImageT, Recording, Span
from kinesic.io.archive import Packed

_SAME_TIME_SECONDS = 1e-6


def whole(recording: Recording[ImageT]) -> Recording[ImageT]:
    return recording


class Stage(NamedTuple):
    """It is pickled to reach a cluster, with all that its functions refer to."""

    name: str
    work: Callable[[range, Iterator[Frame[Any]], list[Fault]], Packed]
    """Takes a chunk, its frames, and the list that their faults go into as they are read."""
    prepare: Callable[[Recording[Any]], Recording[Any]] = whole
    """Gives the recording that `work` reads, such as one whose frames carry their neighbours."""

    def key(self, recording: Recording[Any], chunk: range) -> str:
        return f"{self.name} {recording.path} {chunk.start} {chunk.stop}"

    def run_chunk(
        self,
        prepared: Recording[Any],
        chunk: range,
        span: Span,
        on_frame: Callable[[], None] = lambda: None,
    ) -> Packed:
        faults: list[Fault] = []

        def frames_in_span() -> Iterator[Frame[Any]]:
            for frame in prepared.frames(chunk, faults):
                if frame.time > span.end + 1:
                    return
                if span.holds(frame.time):
                    yield frame
                    on_frame()

        return self.work(chunk, frames_in_span(), faults)


class Store(Protocol):
    """Keeps the results of chunks, so that they need not be worked out again."""

    def get(self, key: str) -> Packed | None: ...

    def put(self, key: str, result: Packed) -> None: ...


Spread = Callable[[Stage, Recording[Any], Store, Callable[[int, int], None] | None], None]
"""Has a stage's missing chunks worked out elsewhere, and puts them into the store."""


def indexed_images(
    time: np.ndarray, chunk: range, frames: Iterator[Frame[ImageT]]
) -> Iterator[tuple[int, ImageT]]:
    """For a later stage: a chunk's images, with their indices in a timeline of these times."""
    index = -1
    for count, frame in enumerate(frames):
        if np.isnan(frame.time):
            found = chunk.start + count
        else:
            # Frames that share a time keep their order.
            found = max(int(np.searchsorted(time, frame.time - _SAME_TIME_SECONDS)), index + 1)
        if found < len(time) and not time[found] > frame.time + _SAME_TIME_SECONDS:
            index = found
            if frame.image is not None:
                yield index, frame.image
