"""Our own archive, which loses nothing. Its header holds the schema of each channel."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from kinesic.core.blocks import blocks
from kinesic.core.channels import BODY, HEAD_CHANNELS, Channel, Points, channel_from, schema_of
from kinesic.core.errors import KinesicError
from kinesic.core.series import Series
from kinesic.core.version import check_version
from kinesic.io.archive import read_archive, write_archive
from kinesic.results.formats.hints import ReadHints
from kinesic.results.metadata import Metadata
from kinesic.results.timeline import Timeline
from kinesic.results.tracks import MOST_PEOPLE, Tracks

VERSION = 3
_VERSION_1_CHANNELS = {"body": (BODY,), "head": HEAD_CHANNELS}
_VERSION_1_VALUES = {"body": "xy", "head": "rotation", "head_position": "position"}
"""The names of arrays. They are still used where they are free, since scripts read them."""


def version_for(channels: Iterable[Channel]) -> int:
    """The oldest that can hold them, so that earlier releases read what they can."""
    shares = (c.prefix if isinstance(c, Points) else getattr(c, "shares", "") for c in channels)
    return VERSION if any(shares) else 2


def write(tracks: Tracks, path: Path) -> None:
    arrays = {"frame": tracks.frame, "time": tracks.time, "shot": tracks.shot}
    arrays |= {"row_frame": tracks.row_frame, "row_person": tracks.row_person}
    main = next((name for name in ("body", "head") if name in tracks.series), None)
    channels = []
    for name, series in tracks.series.items():
        prefix = "" if name == main else f"{name}_"
        keys = (
            _VERSION_1_VALUES.get(name, f"{name}_values"),
            f"{prefix}confidence",
            f"{prefix}filled",
        )
        arrays |= zip(keys, (series.values, *_compact(series)), strict=True)
        channels.append({"arrays": keys, "schema": schema_of(series.channel)})
    header: dict[str, Any] = {"version": version_for(tracks.channels), "files": tracks.files}
    header |= {"about": tracks.metadata.to_json(path), "channels": channels}
    write_archive(path, header, arrays)


def _compact(series: Series) -> list[np.ndarray]:
    """Confidence and filled flags. Where a face's points all have the same, one for each row."""
    arrays = [series.confidence, series.filled]
    if not (isinstance(series.channel, Points) and series.channel.prefix):
        return arrays
    return [array[:, 0] if _has_equal_columns(array) else array for array in arrays]


def _has_equal_columns(array: np.ndarray) -> bool:
    bits = array.view(f"u{array.itemsize}")
    return all((bits[rows] == bits[rows, :1]).all() for rows in blocks(len(bits)))


def _expanded(channel: Channel, values: np.ndarray, *compact: np.ndarray) -> Series:
    shape = (len(values), *channel.confidence_shape)
    arrays = (a if a.ndim >= len(shape) else a[:, None].repeat(shape[1], axis=1) for a in compact)
    return Series(channel, values, *arrays)


def read(path: Path, hints: ReadHints) -> Tracks:
    header, arrays = read_archive(path)
    try:
        check_version(header["version"], VERSION, path)
        files = None if header["files"] is None else tuple(header["files"])
        tracks = Tracks(
            timeline=Timeline(arrays["frame"], arrays["time"], arrays["shot"], files),
            row_frame=arrays["row_frame"],
            row_person=arrays["row_person"],
            series={series.channel.name: series for series in _series_in(header, arrays)},
            metadata=Metadata.from_json(header["about"], path),
        )
        _check_shapes(tracks)
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError) as error:
        raise KinesicError(f"{path} does not hold kinesic tracks") from error
    return tracks


def _series_in(header: dict[str, Any], arrays: dict[str, np.ndarray]) -> list[Series]:
    if header["version"] == 1:
        return [
            Series(
                channel,
                arrays[_VERSION_1_VALUES[channel.name]],
                arrays["confidence"],
                arrays["filled"],
            )
            for channel in _VERSION_1_CHANNELS[header["kind"]]
        ]
    return [
        _expanded(channel_from(entry["schema"]), *(arrays[key] for key in entry["arrays"]))
        for entry in header["channels"]
    ]


def _check_shapes(tracks: Tracks) -> None:
    frames, rows = tracks.frame.shape, len(tracks.row_frame)
    fits = tracks.time.shape == tracks.shot.shape == frames and tracks.row_person.shape == (rows,)
    for series in tracks.series.values():
        fits &= series.values.shape == (rows, *series.channel.value_shape)
        fits &= (
            series.confidence.shape
            == series.filled.shape
            == (rows, *series.channel.confidence_shape)
        )
    fits &= 0 <= tracks.row_frame.min() <= tracks.row_frame.max() < frames[0]
    fits &= 0 <= tracks.row_person.min() <= tracks.row_person.max() <= MOST_PEOPLE
    if not (fits and tracks.series):
        raise ValueError("the arrays do not fit together")
