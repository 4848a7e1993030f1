"""Recordings that keep each frame in a file of its own."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from kinesic.core.errors import KinesicError
from kinesic.core.picture import Picture, Plane, letterbox
from kinesic.core.recording import Fault, Frame, ImageT, Recording, Span
from kinesic.io.exposure import Exposure
from kinesic.io.pictures import read_at_full_depth, read_picture

CHUNK_FRAMES = 100


def chunks_of_frames(times: np.ndarray, span: Span) -> list[range]:
    """Chunks for a recording whose every frame can be read alone."""
    chunks = (
        range(first, min(first + CHUNK_FRAMES, len(times)))
        for first in range(0, len(times), CHUNK_FRAMES)
    )
    return [chunk for chunk in chunks if span.holds(times[chunk.start : chunk.stop]).any()]


class FrameFiles(Recording[ImageT]):
    """A recording with one file for each of `times`. Its size is that of the first readable one."""

    reads_single_frames = True

    def __init__(self, path: Path, files: Sequence[Path], times: np.ndarray) -> None:
        self.files = files
        super().__init__(path, (0, 0), times)
        errors = []
        for file in files:
            try:
                self.size = self.read(file).size
                return
            except KinesicError as error:
                errors.append(error)
        raise errors[0]

    @abstractmethod
    def read(self, file: Path) -> ImageT:
        """Read one frame. `self.size` is (0, 0) until the first has been read."""

    def chunks(self, span: Span) -> list[range]:
        return chunks_of_frames(self.times, span)

    def frames(self, chunk: range, faults: list[Fault]) -> Iterator[Frame[ImageT]]:
        for number in chunk:
            file, time, image = self.files[number], float(self.times[number]), None
            try:
                image = self.read(file)
            except KinesicError as error:
                faults.append(Fault(time, str(error)))
            name = file.relative_to(self.path) if file.is_relative_to(self.path) else file
            yield Frame(time, image, name.as_posix() if name.name else file.name)

    def input_files(self) -> list[Path]:
        return list(self.files)


class PictureFiles(FrameFiles[Picture]):
    """Colour frames, letterboxed to the first one's size; or stills, if `times` are NaN."""

    _exposure: Exposure | None = None

    def read(self, file: Path) -> Picture:
        if np.isnan(self.times[0]):
            return Picture.from_rgb(read_picture(file))
        pixels, is_first = read_at_full_depth(file), self.size == (0, 0)
        if pixels.dtype != np.uint8:
            exposure = self._exposure or Exposure.of(pixels)
            if is_first:
                self._exposure = exposure
            pixels = exposure.rgb(pixels)
        picture = Picture.from_rgb(pixels)
        if is_first or self.size == picture.size:
            return picture
        return Picture(self.size, [Plane(pixels, letterbox(self.size, picture.size))])
