"""DeepLabCut's CSV of predictions."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from kinesic.core.errors import KinesicError
from kinesic.core.series import points_among
from kinesic.io.read_table import read_table
from kinesic.io.table import Column, write_table
from kinesic.results.formats.hints import ReadHints
from kinesic.results.formats.points import match_names, matched_series, tracks_from_dense
from kinesic.results.tracks import MOST_FRAMES, Tracks

_COORDS = ("x", "y", "likelihood")


def write(tracks: Tracks, path: Path) -> None:
    """Readers ignore the index, so every frame from the recording's first has a row."""
    count, points = tracks.frame[-1] + 1, points_among(tracks.series.values())
    names = [name for channel, _ in points for name in channel.skeleton.names]
    values = np.full((count, len(tracks.people), len(names), 3), np.nan, np.float32)
    rows = tracks.frame[tracks.row_frame], np.searchsorted(tracks.people, tracks.row_person)
    values[rows] = np.concatenate([series.xy_confidence() for _, series in points], axis=1)
    cells = [("kinesic", f"person{p}", n, c) for p in tracks.people for n in names for c in _COORDS]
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


def read(path: Path, hints: ReadHints) -> Tracks:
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
    points = points.transpose(3, 0, 1, 2)
    dense = [
        matched_series(channel, matches, points[..., :2], points[..., 2])
        for channel in hints.point_channels
        if (matches := match_names(channel.skeleton.names, parts))
    ]
    return tracks_from_dense(
        frames, hints.times_of(frames, path), dense, hints.metadata(path), path
    )
