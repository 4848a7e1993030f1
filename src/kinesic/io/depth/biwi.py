"""BIWI's run-length depth files."""

import struct
from pathlib import Path

import numpy as np

from kinesic.core.errors import KinesicError

_LONGEST_SIDE = 4096
_TWO_COUNTS = struct.Struct("<ii")


def read_biwi_depth(path: Path) -> np.ndarray:
    data = path.read_bytes()
    try:
        width, height = _TWO_COUNTS.unpack_from(data)
        if not (0 < width <= _LONGEST_SIDE and 0 < height <= _LONGEST_SIDE):
            raise ValueError("impossible size")
        depth = np.zeros(width * height, np.int16)
        pixel, offset = 0, _TWO_COUNTS.size
        while pixel < len(depth):
            empty, full = _TWO_COUNTS.unpack_from(data, offset)
            if min(empty, full) < 0 or pixel + empty + full > len(depth):
                raise ValueError("impossible run")
            pixel, offset = pixel + empty, offset + _TWO_COUNTS.size
            depth[pixel : pixel + full] = np.frombuffer(data, "<i2", full, offset)
            pixel, offset = pixel + full, offset + 2 * full
    except (struct.error, ValueError) as error:
        raise KinesicError(f"{path} is not a whole BIWI depth file") from error
    return depth.clip(0).astype(np.uint16).reshape(height, width)
