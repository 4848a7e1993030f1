"""DeepLabCut's CSV of predictions."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, zip_longest
from pathlib import Path

import numpy as np

from kinesic.core.blocks import GrowingArray, blocks_of_cells
from kinesic.core.errors import KinesicError
from kinesic.core.series import points_among
from kinesic.io.read_table import read_table_blocks
from kinesic.io.table import Column, write_table_blocks
from kinesic.results.formats.hints import ReadHints
from kinesic.results.formats.points import match_names, matched_series, points_in_rows
from kinesic.results.formats.poses import Poses
from kinesic.results.formats.ticks import exported_numbers
from kinesic.results.slots import Slots, slots_for
from kinesic.results.tracks import MOST_FRAMES, Tracks

_COORDS = ("x", "y", "likelihood")
_CELLS_AT_ONCE = 1 << 21


def write(tracks: Tracks, path: Path) -> None:
    slots, points = slots_for(tracks), points_among(tracks.series.values())
    names = [name for channel, _ in points for name in channel.skeleton.names]
    cells = [("kinesic", slot, n) for slot in slots.names for n in names for _ in _COORDS]
    above = list(zip(("scorer", "individuals", "bodyparts"), *cells, strict=True))
    if len(slots.names) == 1:
        del above[1]
    write_table_blocks(path, _column_blocks(tracks, slots, len(cells)), above)


def _column_blocks(tracks: Tracks, slots: Slots, columns: int) -> Iterator[list[Column]]:
    """Readers ignore the index, so every frame from the recording's first has a row."""
    numbers = exported_numbers(tracks)
    for block in blocks_of_cells(int(numbers[-1]) + 1, columns, _CELLS_AT_ONCE):
        frames = np.searchsorted(numbers, [block.start, block.stop])
        rows = np.arange(*np.searchsorted(tracks.row_frame, frames))
        table = np.full((block.stop - block.start, len(slots.names)), -1)
        table[numbers[tracks.row_frame[rows]] - block.start, slots.of_row[rows]] = rows
        values = points_in_rows(tracks, table).reshape(len(table), -1)
        yield [Column("coords", np.r_[block])] + [
            Column(_COORDS[index % 3], column, 3 if index % 3 == 2 else 2)
            for index, column in enumerate(values.T)
        ]


def is_deeplabcut(path: Path) -> bool:
    with open(path, "rb") as file:
        return re.search(rb"(?i)[\r\n]\W*bodyparts\b", file.read(1 << 20)) is not None


def read(path: Path, hints: ReadHints) -> Tracks:
    table = next(tables := read_table_blocks(path, ["coords", *_COORDS]))
    parts = table.row_above("bodyparts")
    people = table.row_above("individuals") or [""] * len(table.names)
    headings = list(zip_longest(people, parts, table.names, fillvalue=""))[1 : len(table.names)]
    names = ["frame", *(" ".join(heading).strip() for heading in headings)]
    keys = [heading for heading in headings if heading[2] in _COORDS]
    if len(set(keys)) != len(keys) or not all(part for _, part, _ in keys):
        raise KinesicError(f"{path}: each column needs a body part and a coordinate of its own")
    wanted = ["frame", *(" ".join(key).strip() for key in keys)]
    column_of = {key: index for index, key in enumerate(keys, 1)}
    people, parts = (list(dict.fromkeys(key[at] for key in keys)) for at in (0, 1))
    # A column that is absent is taken from two that are added: NaN, and a likelihood of 1.
    absent = {"x": -2, "y": -2, "likelihood": -1}
    order = [column_of.get((p, j, c), absent[c]) for p in people for j in parts for c in _COORDS]
    matches = {c: found for c in hints.point_channels if (found := match_names(c, parts))}
    poses, numbers, has_points, count = Poses(has_slots=True), GrowingArray(), GrowingArray(), 0
    for block in chain([table], tables):
        columns = replace(block, names=names).columns(wanted)
        frames = columns[0]
        cells = np.array([*columns, frames * np.nan, np.ones(len(frames))], np.float32)
        points = cells[order].T.reshape(len(frames) * len(people), len(parts), 3)
        series = [matched_series(c, m, points[..., :2], points[..., 2]) for c, m in matches.items()]
        poses.add(*np.divmod(count * len(people) + np.arange(len(points)), len(people)), series)
        numbers.append(frames)
        has_points.append(np.isfinite(cells[order[::3]]).sum(axis=0) > 0)
        count += len(frames)
    frames = numbers.take()
    if not (count and (np.diff(frames, prepend=-1) >= 1).all() and frames[-1] <= MOST_FRAMES):
        raise KinesicError(f"{path}: its first column must hold rising frame numbers")
    timeline = hints.timeline_of(frames.astype(int), has_points.take(), path)
    return poses.tracks(timeline, hints.metadata(path), path)
