"""The nested boxes that MP4, MOV and HEIF files are made of."""

import struct
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

_HEADER = struct.Struct(">I4s")


class Box(NamedTuple):
    kind: bytes
    start: int
    """Where its content begins in the file."""
    end: int
    """Where it claims to end, which in a cut-off file lies past the file's end."""

    def content(self, file: BinaryIO) -> bytes:
        file.seek(self.start)
        return file.read(self.end - self.start)


def boxes_in(file: BinaryIO, start: int, end: int) -> Iterator[Box]:
    """The boxes that follow each other from `start` to `end`, up to the first impossible one."""
    while start + _HEADER.size <= end:
        file.seek(start)
        if len(header := file.read(_HEADER.size)) < _HEADER.size:
            return
        size, kind = _HEADER.unpack(header)
        if size == 1:
            size = int.from_bytes(file.read(8))
        box = Box(kind, file.tell(), start + size if size else end)
        if box.end < box.start:
            return
        yield box
        start = box.end
