"""HEIC photos: HEVC pictures, usually in tiles, that a HEIF file's `meta` box describes.

FFmpeg only decodes the tiles. Its demuxer does not show PyAV how they fit together or which way up
the whole is, and in version 7 it refuses some photos.
"""

import io
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np

from kinesic.core.hdr import tone_map_for
from kinesic.core.recording import MAX_FRAME_PIXELS, check_frame_size
from kinesic.io.boxes import Box, boxes_in
from kinesic.io.video_picture import rgb_of

_VERSION_AND_FLAGS = 4
_Properties = list[tuple[bytes, bytes]]
"""An item's kinds and contents, in the order in which they apply."""


def read_heif(path: Path) -> np.ndarray | None:
    """The main picture as upright RGB bytes, or None if the file is damaged or no HEIC."""
    try:
        picture = _main_picture(path)
    except (av.FFmpegError, struct.error, LookupError, ValueError, ArithmeticError, OSError):
        return None
    return np.ascontiguousarray(picture) if picture.size else None


def _main_picture(path: Path) -> np.ndarray:
    """Thumbnails, depth and gain maps are other items of the same file."""
    data = path.read_bytes()
    file = io.BytesIO(data)
    meta = {box.kind: box for box in boxes_in(file, 0, len(data))}[b"meta"]
    parts = {box.kind: box for box in boxes_in(file, meta.start + _VERSION_AND_FLAGS, meta.end)}
    main = int.from_bytes(parts[b"pitm"].content(file)[_VERSION_AND_FLAGS:])
    properties = dict(_properties(file, parts[b"iprp"]))
    width, height = struct.unpack_from(">II", dict(properties[main])[b"ispe"], _VERSION_AND_FLAGS)
    check_frame_size((width, height), path)
    extents = dict(_extents(io.BytesIO(parts[b"iloc"].content(file))))
    items = _tiles_of(main, file, parts[b"iref"]) if b"iref" in parts else []
    tiles = []
    for item in items or [main]:
        coded = b"".join(data[extent] for extent in extents[item])
        tiles.append(_decoded(coded, dict(properties[item])[b"hvcC"]))
        if len(tiles) * tiles[0].size > 6 * MAX_FRAME_PIXELS:
            raise ValueError("far more tiles than any picture needs")
    picture = _joined(tiles, width, height)
    for kind, content in properties[main]:
        picture = _transformed(picture, kind, content)
    return picture


def _decoded(coded: bytes, configuration: bytes) -> np.ndarray:
    decoder = av.CodecContext.create("hevc", "r")
    decoder.extradata, decoder.thread_count = configuration, 1
    frames = decoder.decode(av.Packet(coded)) or decoder.decode(None)
    return rgb_of(frames[0], tone_map_for(decoder.color_trc, decoder.color_primaries))


def _joined(tiles: list[np.ndarray], width: int, height: int) -> np.ndarray:
    columns = -(-width // tiles[0].shape[1])
    rows = [np.hstack(tiles[first : first + columns]) for first in range(0, len(tiles), columns)]
    picture = np.vstack(rows)[:height, :width]
    if picture.shape[:2] != (height, width):
        raise ValueError("the tiles do not cover the picture")
    return picture


def _transformed(picture: np.ndarray, kind: bytes, content: bytes) -> np.ndarray:
    if kind == b"irot":
        return np.rot90(picture, content[0] & 3)
    if kind == b"imir":
        return np.flip(picture, content[0] & 1)
    if kind == b"clap":
        fractions = struct.iter_unpack(">iI", content)
        width, height, right, down = (above / below for above, below in fractions)
        left = max(int(right + (picture.shape[1] - width) / 2), 0)
        top = max(int(down + (picture.shape[0] - height) / 2), 0)
        return picture[top : top + round(height), left : left + round(width)]
    return picture


def _extents(table: BinaryIO) -> Iterator[tuple[int, list[slice]]]:
    """For each item, the parts of the file that hold its data."""
    version, first, second = _take(table, "BxxxBB")
    (offset_bytes, length_bytes), (base_bytes, index_bytes) = divmod(first, 16), divmod(second, 16)
    number = "H" if version < 2 else "I"
    for _ in range(*_take(table, number)):
        (item,) = _take(table, number + ("4x" if version else "2x"))
        base, extents = int.from_bytes(table.read(base_bytes)), []
        for _ in range(*_take(table, "H")):
            table.read(index_bytes if version else 0)
            start = base + int.from_bytes(table.read(offset_bytes))
            length = int.from_bytes(table.read(length_bytes))
            extents.append(slice(start, start + length if length else None))
            if not length:  # It runs to the end of the file.
                break
        yield item, extents


def _tiles_of(item: int, file: BinaryIO, references: Box) -> list[int]:
    number = "H" if references.content(file)[0] == 0 else "I"
    for box in boxes_in(file, references.start + _VERSION_AND_FLAGS, references.end):
        content = io.BytesIO(box.content(file))
        source, count = _take(content, f"{number}H")
        if box.kind == b"dimg" and source == item:
            return list(_take(content, f"{count}{number}"))
    return []


def _properties(file: BinaryIO, properties: Box) -> Iterator[tuple[int, _Properties]]:
    shared, *tables = boxes_in(file, properties.start, properties.end)
    listed = [(box.kind, box.content(file)) for box in boxes_in(file, shared.start, shared.end)]
    for table in tables:
        content = io.BytesIO(table.content(file))
        version, flags, entries = _take(content, "BxxBI")
        # A place's top bit says whether the property is essential. Places count from 1.
        place, mask = ("H", 0x7FFF) if flags & 1 else ("B", 0x7F)
        for _ in range(entries):
            owner, count = _take(content, "HB" if version == 0 else "IB")
            places = [stored & mask for stored in _take(content, f"{count}{place}")]
            yield owner, [listed[at - 1] for at in places if at]


def _take(content: BinaryIO, layout: str) -> tuple[int, ...]:
    return struct.unpack(f">{layout}", content.read(struct.calcsize(f">{layout}")))
