"""BIWI's run-length depth files."""

import struct
from pathlib import Path

import numpy as np

from kinesic.core.errors import KinesicError

_MAX_SIDE_PIXELS = 4096
_TWO_COUNTS = struct.Struct("<ii")


def read_biwi_depth(path: Path) -> np.ndarray:
    """Read (height, width) uint16 millimetres, with 0 for no reading."""
    data = path.read_bytes()
    try:
        width, height = _TWO_COUNTS.unpack_from(data)
        if not (0 < width <= _MAX_SIDE_PIXELS and 0 < height <= _MAX_SIDE_PIXELS):
            raise ValueError("impossible size")
        depth = np.zeros(width * height, np.int16)
        pixel, offset = 0, _TWO_COUNTS.size
        while pixel < len(depth):
            zeros, readings = _TWO_COUNTS.unpack_from(data, offset)
            if min(zeros, readings) < 0 or pixel + zeros + readings > len(depth):
                raise ValueError("impossible run")
            pixel, offset = pixel + zeros, offset + _TWO_COUNTS.size
            depth[pixel : pixel + readings] = np.frombuffer(data, "<i2", readings, offset)
            pixel, offset = pixel + readings, offset + 2 * readings
    except (struct.error, ValueError) as error:
        raise KinesicError(f"{path} is not a whole BIWI depth file") from error
    return depth.clip(0).astype(np.uint16).reshape(height, width)
