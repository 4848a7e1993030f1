"""Sparing a later stage the decoding of what it does not look at."""

from collections.abc import Iterator

import numpy as np

from kinesic.core.recording import Fault, Frame, ImageT, Recording, Span

_SAME_TIME_SECONDS = 1e-5


class SomeFrames(Recording[ImageT]):
    """A recording whose chunks have no pictures, unless they hold one of the `wanted` times.

    With `singly`, neither have the other frames of those chunks, where they can be passed over.
    """

    def __init__(self, whole: Recording[ImageT], wanted: np.ndarray, singly: bool = False) -> None:
        super().__init__(whole.path, whole.size, whole.times)
        self.whole, self.wanted, self.singly = whole, wanted, singly and whole.reads_single_frames

    def chunks(self, span: Span) -> list[range]:
        return self.whole.chunks(span)

    def work_chunks(self, span: Span) -> list[range]:
        return self.whole.work_chunks(span)

    def frames(self, chunk: range, faults: list[Fault]) -> Iterator[Frame[ImageT]]:
        for part in [range(at, at + 1) for at in chunk] if self.singly else [chunk]:
            times = self.whole.times_in(part)
            if len(times) and self._holds_a_wanted(times[0], times[-1]):
                yield from self.whole.frames(part, faults)
            else:
                yield from (Frame(time, None) for time in times.tolist())

    def _holds_a_wanted(self, first: float, last: float) -> bool:
        ends = first - _SAME_TIME_SECONDS, last + _SAME_TIME_SECONDS
        return bool(np.ptp(np.searchsorted(self.wanted, ends)))
