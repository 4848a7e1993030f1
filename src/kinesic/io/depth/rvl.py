"""RVL, the run-length and variable-length code for depth in ROS's `compressedDepth`."""

import struct

import numpy as np

from kinesic.core.recording import MAX_FRAME_PIXELS

_SIZE = struct.Struct("<II")
_MORE_FOLLOW = 8
_MAX_NIBBLES = 10


def decode_rvl(data: np.ndarray) -> np.ndarray:
    """From bytes that begin with the size to (height, width) uint16. Raises ValueError."""
    if len(data) < _SIZE.size:
        raise ValueError("no size")
    width, height = _SIZE.unpack(data[: _SIZE.size].tobytes())
    if not 0 < width * height <= MAX_FRAME_PIXELS:
        raise ValueError("impossible size")
    numbers = _numbers(data[_SIZE.size :])
    starts = _run_starts(numbers, width * height)
    counts = np.column_stack([starts, starts + 1]).ravel()
    zigzag = np.delete(numbers[: counts[-1] + 1 + numbers[counts[-1]]], counts)
    steps = (zigzag >> 1) ^ -(zigzag & 1)
    depth = np.zeros(width * height, np.uint16)
    has_reading = np.repeat(np.tile([False, True], len(starts)), numbers[counts])
    depth[has_reading] = np.cumsum(steps.astype(np.uint16), dtype=np.uint16)
    return depth.reshape(height, width)


def _numbers(words: np.ndarray) -> np.ndarray:
    """Each is made of three bits from every nibble, lowest first."""
    highest_first = words.reshape(-1, 4)[:, ::-1].ravel()
    nibbles = np.column_stack([highest_first >> 4, highest_first & 15]).ravel()
    starts = np.append(0, np.flatnonzero(nibbles < _MORE_FOLLOW) + 1)[:-1]
    first = nibbles[starts]
    numbers = (first & 7).astype(np.int32)
    unfinished = np.flatnonzero(first >= _MORE_FOLLOW)
    for place in range(1, _MAX_NIBBLES):
        nibble = nibbles[starts[unfinished] + place]
        numbers[unfinished] |= (nibble & 7).astype(np.int32) << 3 * place
        unfinished = unfinished[nibble >= _MORE_FOLLOW]
    if len(unfinished):
        raise ValueError("impossible number")
    return numbers


def _run_starts(numbers: np.ndarray, pixels: int) -> np.ndarray:
    """Where each run begins: a count of zeros, a count of readings, and then those readings."""
    values, starts, at = numbers.data, [], 0
    while pixels > 0 and at + 1 < len(values):
        starts.append(at)
        pixels -= values[at] + values[at + 1]
        at += 2 + values[at + 1]
    if pixels or at > len(values):
        raise ValueError("the runs do not fill the frame")
    return np.array(starts)
