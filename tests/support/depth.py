"""Depth recordings of a rendered sitter, in other people's formats."""

import functools
import itertools
import json
import struct

import cv2
import numpy as np

from kinesic.core.rotation import angle_between
from kinesic.synth.head_clip import CAMERA, HeadClip, record

RATE = 15
LENS = {key: getattr(CAMERA, key) for key in ("fx", "fy", "cx", "cy")}
SITTER = HeadClip()


@functools.cache
def sitter_frames():
    rng = np.random.default_rng(1)
    return [record([SITTER.scene(number / RATE)], rng).values for number in range(6 * RATE)]


def write_folder(folder, frames, lens=LENS):
    folder.mkdir(exist_ok=True)
    if lens:
        (folder / "intrinsics.json").write_text(json.dumps(lens))
    for number, frame in enumerate(frames):
        cv2.imwrite(str(folder / f"{number}.png"), frame)
    return folder


def biwi_bytes(depth):
    flat = depth.ravel()
    edges = np.flatnonzero(np.diff(flat > 0, prepend=False, append=False)).reshape(-1, 2)
    parts, done = [struct.pack("<ii", *depth.shape[::-1])], 0
    for start, stop in [*edges, (len(flat), len(flat))]:
        parts += [struct.pack("<ii", start - done, stop - start), flat[start:stop].astype("<i2")]
        done = stop
    return b"".join(map(bytes, parts))


def pose_errors(tracks, truth, person=0):
    """Degrees and millimetres, for true 4x4 poses."""
    truth = np.array(truth)
    return (
        angle_between(tracks.rotation[:, person], truth[:, :3, :3]),
        np.linalg.norm(tracks.position[:, person] - truth[:, :3, 3], axis=1),
    )


def rvl_bytes(depth):
    """ROS's RVL, written the slow and obvious way."""
    numbers, previous, rest = [], 0, depth.ravel().tolist()
    while rest:
        zeros = len(list(itertools.takewhile(lambda value: value == 0, rest)))
        readings = list(itertools.takewhile(bool, rest[zeros:]))
        numbers += [zeros, len(readings)]
        for value in readings:
            step, previous = value - previous, value
            numbers.append(2 * step if step >= 0 else -2 * step - 1)
        rest = rest[zeros + len(readings) :]
    digits = ""
    for number in numbers:
        *lower, highest = map(int, f"{number:o}"[::-1])
        digits += "".join(f"{digit + 8:x}" for digit in lower) + str(highest)
    words = [int(digits[at : at + 8].ljust(8, "0"), 16) for at in range(0, len(digits), 8)]
    return np.array([*depth.shape[::-1], *words], "<u4").view(np.uint8)
