"""Video files as recordings."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from kinesic.core.picture import Picture
from kinesic.core.recording import Fault, Frame, Recording, Span, check_frame_size
from kinesic.io.chunked_decoder import ChunkedDecoder
from kinesic.io.containers import open_container
from kinesic.io.streams import footage_stream
from kinesic.io.video_picture import Display


class VideoFile(Recording[Picture]):
    """A file's footage, with its frames as a player shows them."""

    def __init__(self, path: Path) -> None:
        with open_container(path) as container:
            stream = footage_stream(container, path)
            self.decoder = ChunkedDecoder(path, stream.index)
            self.display = Display(self.decoder.first_frame, stream)
        check_frame_size(self.display.size, path)
        super().__init__(path, self.display.size, self.decoder.times, self.decoder.faults)

    def chunks(self, span: Span) -> list[range]:
        return self.decoder.chunks(span)

    def work_chunks(self, span: Span) -> list[range]:
        return self.decoder.divided_chunks(span)

    def times_in(self, chunk: range) -> np.ndarray:
        return self.decoder.times_in(chunk)

    def frames(self, chunk: range, faults: list[Fault]) -> Iterator[Frame[Picture]]:
        for time, frame in self.decoder.frames(chunk, faults):
            yield Frame(time, self.display.picture(frame))

    def number_of_first(self, times: np.ndarray) -> int:
        # Some interlaced streams have one packet for each field, and so two for each frame.
        packets = np.count_nonzero((self.times >= times[0]) & (self.times <= times[-1]))
        return super().number_of_first(times) // (2 if packets >= 1.5 * len(times) else 1)

    @property
    def sound_origin(self) -> float:
        return self.decoder.origin

    @property
    def media_offset(self) -> float:
        return self.decoder.media_offset

    def close(self) -> None:
        self.decoder.close()
