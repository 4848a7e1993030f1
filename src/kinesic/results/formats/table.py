"""Our CSV, also after a spreadsheet has saved it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from kinesic.core.blocks import GrowingArray, blocks, worked_ahead
from kinesic.core.channels import Channel, Points, Position, Signals
from kinesic.core.errors import KinesicError
from kinesic.core.series import GrowingSeries, Series
from kinesic.io.read_table import Table, read_table_blocks
from kinesic.io.table import Column, file_of_cell, write_table_blocks
from kinesic.results.formats.hints import ReadHints
from kinesic.results.metadata import Metadata
from kinesic.results.timeline import Timeline
from kinesic.results.tracks import MOST_FRAMES, MOST_PEOPLE, Tracks

_STATED = {"zeroed": 0, "media_offset": 6}
"""Columns of metadata, with their decimals. One that would be 0 is left out."""
_WHOLE = {"frame": MOST_FRAMES, "person": MOST_PEOPLE, "shot": MOST_FRAMES}
"""Columns of whole numbers, with their highest."""
Columns = Mapping[str, np.ndarray]


def columns_of(tracks: Tracks, rows: slice = slice(None)) -> list[Column]:
    timeline, frame_index = tracks.timeline, tracks.row_frame[rows]
    held = [series[rows] for series in tracks.series.values()]
    columns = [
        Column("frame", timeline.frame[frame_index]),
        Column("time", timeline.time[frame_index], 6),
        Column("person", tracks.row_person[rows]),
    ]
    confidences, flags = _confidences_and_flags(held)
    # A shared confidence follows the first channel that has it, other than a position.
    last_value: dict[str, str] = {}
    for channel in sorted(tracks.channels, key=lambda c: isinstance(c, Position)):
        last_value = {g.confidence: g.values[-1] for g in channel.column_groups()} | last_value
    for series in held:
        channel = series.channel
        cells = channel.to_cells(series.values)
        for index, group in enumerate(channel.column_groups()):
            named = zip(group.values, cells[:, index].T, strict=True)
            columns += [Column(name, values, channel.decimals) for name, values in named]
            if last_value[group.confidence] == group.values[-1]:
                columns.append(Column(group.confidence, confidences[group.confidence], 3))
    if timeline.file is not None:
        columns.append(Column("file", np.array([timeline.file[at] for at in frame_index], object)))
    columns += [Column(name, values) for name, values in flags.items()]
    columns.append(Column("shot", timeline.shot[frame_index]))
    for name, value in _stated_by(tracks.metadata).items():
        if value:
            columns.append(Column(name, np.broadcast_to(value, len(frame_index)), _STATED[name]))
    return columns


def _confidences_and_flags(held: list[Series]) -> tuple[Columns, Columns]:
    """By their columns' names. One that channels share has the highest of their values."""
    confidences: dict[str, np.ndarray] = {}
    flags: dict[str, np.ndarray] = {}
    for series in held:
        channel, rows = series.channel, len(series.values)
        confidence, filled = series.confidence, series.filled
        if isinstance(channel, Points) and channel.prefix:
            confidence, filled = series.mean_confidence(), np.asarray(filled.any(axis=1))
        pairs = zip(confidence.reshape(rows, -1).T, filled.reshape(rows, -1).T, strict=True)
        for group, (values, flag) in zip(channel.column_groups(), pairs, strict=False):
            if group.confidence in confidences:
                values = np.fmax(values, confidences[group.confidence])
                flag = flag | flags[group.filled]
            confidences[group.confidence], flags[group.filled] = values, flag
    return confidences, flags


def _stated_by(metadata: Metadata) -> dict[str, float]:
    zeroed = metadata.zeroed or bool(metadata.frames.get("zero"))
    return {"zeroed": zeroed, "media_offset": metadata.media_offset}


def _with_stated(metadata: Metadata, extremes: Mapping[str, list[float]], path: Path) -> Metadata:
    """`extremes` has the least and the most of each column's blocks."""
    stated: dict[str, Any] = {}
    for name, known in _stated_by(metadata).items():
        if name in extremes and not known:
            cells = np.array(extremes[name])
            value = float(np.nan_to_num(np.fmax.reduce(cells), posinf=-1))
            if value < 0 or (cells < value).any():
                raise KinesicError(f"{path}: {name} must be the same in all rows, and 0 or more")
            stated[name] = bool(value) if name == "zeroed" else value
    return replace(metadata, **stated)


def write(tracks: Tracks, path: Path) -> None:
    write_table_blocks(path, (columns_of(tracks, rows) for rows in blocks(len(tracks.row_frame))))


def read(path: Path, hints: ReadHints) -> Tracks:
    tables = _column_blocks_in(path, hints.channels)
    return from_column_blocks(tables, hints.channels, hints.metadata(path), path, hints)


def _column_blocks_in(path: Path, channels: Sequence[Channel]) -> Iterator[Columns]:
    groups = [group for channel in channels for group in channel.column_groups()]
    headings = ["frame", "time", "person", *(name for group in groups for name in group.values)]
    flags = (name for group in groups for name in (group.confidence, group.filled))
    numbers = {*headings, *flags, "shot", *_STATED}

    def parsed(table: Table) -> Columns:
        names = [name for name in table.names if name in numbers]
        columns = dict(zip(names, table.columns(names), strict=True))
        if "file" in table.names:
            columns["file"] = np.array(list(map(file_of_cell, table.texts("file"))), object)
        return columns

    return worked_ahead(parsed, read_table_blocks(path, headings))


def from_column_blocks(
    tables: Iterable[Columns],
    channels: Sequence[Channel],
    metadata: Metadata,
    path: Path,
    hints: ReadHints,
) -> Tracks:
    """Read those of `channels` that have columns. Rows may come in any order."""
    index = {name: GrowingArray() for name in (*_WHOLE, "time")}
    grown: dict[Channel, GrowingSeries] = {}
    extremes: dict[str, list[float]] = {}
    files: list[str] = []
    for columns in tables:
        if "frame" not in columns or not len(columns["frame"]):
            continue
        if not grown:
            grown = {c: GrowingSeries(c) for c in _channels_among(set(columns), channels, path)}
        for channel, series in grown.items():
            series.append(_series(channel, columns))
        for name, most in _WHOLE.items():
            index[name].append(_whole(columns, name, most, path))
        index["time"].append(np.asarray(columns.get("time", []), float))
        files += columns["file"].tolist() if "file" in columns else []
        for name in _STATED.keys() & columns.keys():
            cells = columns[name].astype(float)
            extremes.setdefault(name, []).extend([np.fmin.reduce(cells), np.fmax.reduce(cells)])
    if not grown:
        raise KinesicError(f"{path} has no rows with a frame column")
    frame, person = index["frame"].take(), index["person"].take()
    order = _order_of(frame, person, path)
    is_first = np.diff(frame[order], prepend=np.int32(-1)) > 0

    def of_frames(of_rows: np.ndarray) -> np.ndarray:
        return of_rows[order][is_first]

    frame, shot = of_frames(frame).astype(int), of_frames(index["shot"].take()).astype(int)
    if len(time := index["time"].take()):
        time = of_frames(time)
    elif files:
        time = np.full(len(frame), np.nan)
    else:
        time = hints.times_of(frame, path)
    if not files and len(wrong := np.flatnonzero(~(np.diff(time, prepend=-1) >= 0))):
        raise KinesicError(f"{path}: time is missing or runs backwards at frame {frame[wrong[0]]}")
    names = tuple(of_frames(np.array(files, object))) if files else None
    held = {channel.name: series.take()[order] for channel, series in grown.items()}
    row_frame = np.cumsum(is_first, dtype=np.int64)
    row_frame -= 1
    timeline, metadata = Timeline(frame, time, shot, names), _with_stated(metadata, extremes, path)
    return Tracks(timeline, row_frame, person[order].astype(int), held, metadata)


def _order_of(frame: np.ndarray, person: np.ndarray, path: Path) -> slice | np.ndarray:
    """By frame and then by person. Rows that are in it already need no copy."""
    step = np.diff(frame)
    if ((step > 0) | ((step == 0) & (person[1:] > person[:-1]))).all():
        return slice(None)
    order = np.lexsort((person, frame))
    frame, person = frame[order], person[order]
    if len(twice := frame[1:][(np.diff(frame) == 0) & (np.diff(person) == 0)]):
        raise KinesicError(f"{path} has two rows for one person in frame {twice[0]}")
    return order


def _channels_among(names: set[str], channels: Sequence[Channel], path: Path) -> list[Channel]:
    """Those that have columns. Of two with one name, the later counts."""
    present: dict[str, Channel] = {}
    for channel in channels:
        flat = [replace(channel, axes="xy")] if isinstance(channel, Points) else []
        for form in (channel, *flat):
            if any(names.issuperset(group.values) for group in form.column_groups()):
                present.pop(form.name, None)
                present[form.name] = form
                break
    if all(isinstance(channel, Position) for channel in present.values()):
        raise KinesicError(f"{path} has neither joints such as nose_x, nor yaw, pitch and roll")
    return list(present.values())


def _whole(columns: Columns, name: str, most: int, path: Path) -> np.ndarray:
    values = columns.get(name)
    if values is None or (name == "shot" and np.isnan(values).all()):
        values = np.zeros(len(columns["frame"]))
    if len(wrong := values[~((values >= 0) & (values <= most) & (values == values.round()))]):
        found = "an empty cell" if np.isnan(wrong[0]) else f"{wrong[0]:g}"
        raise KinesicError(f"{path}: {name} must be a whole number up to {most:,}, not {found}")
    return values.astype(np.int32)


def _series(channel: Channel, columns: Columns) -> Series:
    rows, groups = len(columns["frame"]), channel.column_groups()
    absent = np.full(rows, np.nan, np.float32)

    def stacked(names: Sequence[str]) -> np.ndarray:
        """(names, rows), since columns are quick to copy into rows of their own."""
        return np.array([columns.get(name, absent) for name in names], np.float32)

    cells = stacked([name for group in groups for name in group.values])
    cells = cells.reshape(len(groups), -1, rows)
    is_number = np.isfinite(cells)
    # Signals may be missing one by one, as the eyes' are behind dark glasses.
    unseen = ~(is_number.any(axis=1) if isinstance(channel, Signals) else is_number.all(axis=1))
    np.copyto(cells, np.nan, where=unseen[:, None] | ~is_number)
    # The points of a face share their two columns.
    confidence = stacked(list(dict.fromkeys(group.confidence for group in groups)))
    confidence = np.where(unseen, np.nan, np.where(np.isfinite(confidence), confidence, 1))
    filled = stacked(list(dict.fromkeys(group.filled for group in groups))) > 0
    if len(filled) < len(groups):
        filled = filled & ~unseen
    values = channel.from_cells(cells.reshape(-1, rows).T.copy().reshape(rows, len(groups), -1))
    shape = (rows, *channel.confidence_shape)
    return Series(channel, values, confidence.T.reshape(shape), filled.T.reshape(shape))
