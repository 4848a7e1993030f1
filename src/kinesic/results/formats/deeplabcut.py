"""DeepLabCut's CSV of predictions."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from kinesic.core.blocks import blocks
from kinesic.core.errors import KinesicError
from kinesic.core.series import points_among
from kinesic.io.read_table import read_table
from kinesic.io.table import Column, write_table
from kinesic.results.formats.hints import ReadHints
from kinesic.results.formats.points import (
    match_names,
    matched_series,
    points_in_rows,
    tracks_from_poses,
)
from kinesic.results.formats.ticks import exported_numbers
from kinesic.results.slots import slots_for
from kinesic.results.tracks import MOST_FRAMES, Tracks

_COORDS = ("x", "y", "likelihood")


def write(tracks: Tracks, path: Path) -> None:
    """Readers ignore the index, so every frame from the recording's first has a row."""
    numbers, slots = exported_numbers(tracks), slots_for(tracks)
    count, points = numbers[-1] + 1, points_among(tracks.series.values())
    names = [name for channel, _ in points for name in channel.skeleton.names]
    values = np.full((count, len(slots.names), len(names), 3), np.nan, np.float32)
    for rows in blocks(len(slots.of_row)):
        places = numbers[tracks.row_frame[rows]], slots.of_row[rows]
        values[places] = points_in_rows(tracks, np.arange(rows.start, rows.stop))
    cells = [("kinesic", slot, n, c) for slot in slots.names for n in names for c in _COORDS]
    above = list(zip(("scorer", "individuals", "bodyparts", "coords"), *cells, strict=True))
    if len(slots.names) == 1:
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
    has_points = np.isfinite(points[..., 0]).any(axis=2)
    (frame_index, person), points = np.nonzero(has_points), points[has_points]
    poses = [
        matched_series(channel, matches, points[..., :2], points[..., 2])
        for channel in hints.point_channels
        if (matches := match_names(channel.skeleton.names, parts))
    ]
    timeline = hints.timeline_of(frames, has_points.any(axis=1), path)
    return tracks_from_poses(timeline, frame_index, person, poses, hints.metadata(path), path)
