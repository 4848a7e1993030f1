"""Video files as recordings."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from kinesic.core.picture import Picture
from kinesic.core.recording import Fault, Frame, Recording, Span, check_frame_size
from kinesic.io.chunked_decoder import ChunkedDecoder
from kinesic.io.containers import open_container, video_streams
from kinesic.io.video_picture import Display


class VideoFile(Recording[Picture]):
    """A file's largest video stream, with its frames as a player shows them."""

    def __init__(self, path: Path) -> None:
        with open_container(path) as container:
            stream = max(video_streams(container, path), key=_pixel_count)
            self.decoder = ChunkedDecoder(path, stream.index)
            self.display = Display(self.decoder.first_frame, stream.sample_aspect_ratio)
        check_frame_size(self.display.size, path)
        super().__init__(path, self.display.size, self.decoder.times, self.decoder.faults)

    def chunks(self, span: Span) -> list[range]:
        return self.decoder.chunks(span)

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

    def close(self) -> None:
        self.decoder.close()


def _pixel_count(stream: object) -> int:
    context = getattr(stream, "codec_context", None)
    return context.width * context.height if context else 0
