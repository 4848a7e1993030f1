"""Our CSV, also after a spreadsheet has saved it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from kinesic.core.channels import Channel, Points, Position
from kinesic.core.errors import KinesicError
from kinesic.core.series import Series
from kinesic.io.read_table import read_table
from kinesic.io.table import Column, file_of_cell, write_table
from kinesic.results.formats.hints import ReadHints
from kinesic.results.metadata import Metadata
from kinesic.results.timeline import Timeline
from kinesic.results.tracks import MOST_FRAMES, MOST_PEOPLE, Tracks

_STATED = {"zeroed": 0, "media_offset": 6}
"""Columns of metadata, with their decimals. One that would be 0 is left out."""


def columns_of(tracks: Tracks) -> list[Column]:
    timeline, frame_index = tracks.timeline, tracks.row_frame
    columns = [
        Column("frame", timeline.frame[frame_index]),
        Column("time", timeline.time[frame_index], 6),
        Column("person", tracks.row_person),
    ]
    confidences, flags = _confidences_and_flags(tracks)
    # A shared confidence follows the first channel that has it, other than a position.
    last_value: dict[str, str] = {}
    for channel in sorted(tracks.channels, key=lambda c: isinstance(c, Position)):
        last_value = {g.confidence: g.values[-1] for g in channel.column_groups()} | last_value
    for series in tracks.series.values():
        channel = series.channel
        cells = channel.to_cells(series.values)
        for index, group in enumerate(channel.column_groups()):
            named = zip(group.values, cells[:, index].T, strict=True)
            columns += [Column(name, values, channel.decimals) for name, values in named]
            if last_value[group.confidence] == group.values[-1]:
                columns.append(Column(group.confidence, confidences[group.confidence], 3))
    if timeline.file is not None:
        columns.append(Column("file", np.array(timeline.file, object)[frame_index]))
    columns += [Column(name, values) for name, values in flags.items()]
    columns.append(Column("shot", timeline.shot[frame_index]))
    for name, value in _stated_by(tracks.metadata).items():
        if value:
            columns.append(Column(name, np.broadcast_to(value, len(frame_index)), _STATED[name]))
    return columns


def _confidences_and_flags(tracks: Tracks) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    """By their columns' names. One that channels share has the highest of their values."""
    confidences: dict[str, np.ndarray] = {}
    flags: dict[str, np.ndarray] = {}
    for series in tracks.series.values():
        channel, rows = series.channel, len(tracks.row_frame)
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


def _with_stated(metadata: Metadata, columns: Mapping[str, np.ndarray], path: Path) -> Metadata:
    stated: dict[str, Any] = {}
    for name, known in _stated_by(metadata).items():
        if name in columns and not known:
            cells = columns[name].astype(float)
            value = float(np.nan_to_num(np.fmax.reduce(cells), posinf=-1))
            if value < 0 or (cells < value).any():
                raise KinesicError(f"{path}: {name} must be the same in all rows, and 0 or more")
            stated[name] = bool(value) if name == "zeroed" else value
    return replace(metadata, **stated)


def write(tracks: Tracks, path: Path) -> None:
    write_table(path, columns_of(tracks))


def read(path: Path, hints: ReadHints) -> Tracks:
    groups = [group for channel in hints.channels for group in channel.column_groups()]
    headings = ["frame", "time", "person", *(name for group in groups for name in group.values)]
    flags = (name for group in groups for name in (group.confidence, group.filled))
    numbers = {*headings, *flags, "shot", *_STATED}
    table = read_table(path, headings)
    names = [name for name in table.names if name in numbers]
    files = list(map(file_of_cell, table.texts("file"))) if "file" in table.names else None
    columns = dict(zip(names, table.columns(names), strict=True))
    if "time" not in columns and "frame" in columns and files is None:
        columns["time"] = hints.times_of(_whole(columns, "frame", MOST_FRAMES, path), path)
    return from_columns(columns, files, hints.channels, hints.metadata(path), path)


def from_columns(
    columns: Mapping[str, np.ndarray],
    files: Sequence[str] | None,
    channels: Sequence[Channel],
    metadata: Metadata,
    path: Path,
) -> Tracks:
    """Read those of `channels` that have columns. Rows may come in any order."""
    if "frame" not in columns or not len(columns["frame"]):
        raise KinesicError(f"{path} has no rows with a frame column")
    frame, shot = (_whole(columns, name, MOST_FRAMES, path) for name in ("frame", "shot"))
    person = _whole(columns, "person", MOST_PEOPLE, path)
    order = np.lexsort((person, frame))
    frame, person = frame[order], person[order]
    if len(twice := frame[1:][(np.diff(frame) == 0) & (np.diff(person) == 0)]):
        raise KinesicError(f"{path} has two rows for one person in frame {twice[0]}")
    frames, first, row_frame = np.unique(frame, return_index=True, return_inverse=True)
    first = order[first]
    time = columns["time"][first].astype(float) if "time" in columns else frames * np.nan
    if files is None and len(wrong := np.flatnonzero(~(np.diff(time, prepend=-1) >= 0))):
        raise KinesicError(f"{path}: time is missing or runs backwards at frame {frames[wrong[0]]}")
    names = None if files is None else tuple(files[row] for row in first)
    present = _channels_among(set(columns), channels)
    if all(isinstance(channel, Position) for channel in present):
        raise KinesicError(f"{path} has neither joints such as nose_x, nor yaw, pitch and roll")
    series = {channel.name: _series(channel, columns)[order] for channel in present}
    metadata = _with_stated(metadata, columns, path)
    return Tracks(Timeline(frames, time, shot[first], names), row_frame, person, series, metadata)


def _channels_among(names: set[str], channels: Sequence[Channel]) -> list[Channel]:
    """Those that have columns. Of two with one name, the later counts."""
    present: dict[str, Channel] = {}
    for channel in channels:
        flat = [replace(channel, axes="xy")] if isinstance(channel, Points) else []
        for form in (channel, *flat):
            if any(names.issuperset(group.values) for group in form.column_groups()):
                present.pop(form.name, None)
                present[form.name] = form
                break
    return list(present.values())


def _whole(columns: Mapping[str, np.ndarray], name: str, most: int, path: Path) -> np.ndarray:
    values = columns.get(name, np.zeros(len(columns["frame"])))
    if len(wrong := values[~((values >= 0) & (values <= most) & (values == values.round()))]):
        found = "an empty cell" if np.isnan(wrong[0]) else f"{wrong[0]:g}"
        raise KinesicError(f"{path}: {name} must be a whole number up to {most:,}, not {found}")
    return values.astype(int)


def _series(channel: Channel, columns: Mapping[str, np.ndarray]) -> Series:
    rows, groups = len(columns["frame"]), channel.column_groups()

    def stacked(names: Sequence[str]) -> np.ndarray:
        absent = np.full(rows, np.nan)
        return np.stack([columns.get(name, absent) for name in names], axis=1, dtype=np.float32)

    cells = stacked([name for group in groups for name in group.values])
    cells = cells.reshape(rows, len(groups), -1)
    confidence = np.nan_to_num(stacked([group.confidence for group in groups]), nan=1)
    unseen = ~np.isfinite(cells).all(axis=-1)
    cells[unseen] = confidence[unseen] = np.nan
    filled = (stacked([group.filled for group in groups]) > 0) & ~unseen
    shape = (rows, *channel.confidence_shape)
    return Series(
        channel, channel.from_cells(cells), confidence.reshape(shape), filled.reshape(shape)
    )
