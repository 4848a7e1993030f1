"""DeepLabCut's CSV of predictions."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from kinesic.core.errors import KinesicError
from kinesic.core.skeleton import JOINTS
from kinesic.io.read_table import read_table
from kinesic.io.table import Column, write_table
from kinesic.results.body import BodyTracks
from kinesic.results.formats.known import MOST_FRAMES, Known, bodies_from, our_joints

_COORDS = ("x", "y", "likelihood")


def write(tracks: BodyTracks, path: Path) -> None:
    """Readers ignore the index, so every frame from the recording's first has a row."""
    count = tracks.frame[-1] + 1
    values = np.full((count, len(tracks.people), len(JOINTS), 3), np.nan, np.float32)
    values[tracks.frame, ..., :2], values[tracks.frame, ..., 2] = tracks.xy, tracks.confidence
    cells = [
        ("kinesic", f"person{p}", j, c) for p in tracks.people for j in JOINTS for c in _COORDS
    ]
    above = list(zip(("scorer", "individuals", "bodyparts", "coords"), *cells, strict=True))
    if len(tracks.people) == 1:
        del above[1]
    columns = [
        Column(name, column, 3 if name == "likelihood" else 2)
        for name, column in zip(above[-1][1:], values.reshape(count, -1).T, strict=True)
    ]
    write_table(path, [Column("coords", np.arange(count)), *columns], above[:-1])


def is_deeplabcut(path: Path) -> bool:
    with open(path, "rb") as file:
        return re.search(rb"(?i)[\r\n]\W*bodyparts\b", file.read(1 << 20)) is not None


def read(path: Path, known: Known) -> BodyTracks:
    table = read_table(path, ["coords", *_COORDS])
    parts = table.row_above("bodyparts")
    people = table.row_above("individuals") or [""] * len(table.names)
    keys = list(zip(people, parts, table.names, strict=False))[1:]
    if len(set(keys)) != len(table.names) - 1:
        raise KinesicError(f"{path}: each column needs a body part and a coordinate of its own")
    numbered = replace(table, names=["frame", *(" ".join(key).strip() for key in keys)])
    frames, *columns = numbered.columns(numbered.names)
    if not (len(frames) and (np.diff(frames, prepend=-1) >= 1).all() and frames[-1] <= MOST_FRAMES):
        raise KinesicError(f"{path}: its first column must hold rising frame numbers")
    by_key, frames = dict(zip(keys, columns, strict=True)), frames.astype(int)
    people, parts = (list(dict.fromkeys(key[at] for key in keys)) for at in (0, 1))
    absent = {
        name: np.full(len(frames), 1.0 if name == "likelihood" else np.nan) for name in _COORDS
    }
    points = np.array(
        [[[by_key.get((p, j, c), absent[c]) for c in _COORDS] for j in parts] for p in people]
    )
    joints = our_joints(points.transpose(3, 0, 1, 2), parts, path)
    return bodies_from(frames, known.times_of(frames, path), joints, known.about(path))
