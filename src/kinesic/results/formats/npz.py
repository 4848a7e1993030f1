"""Our own archive, which loses nothing. Its header holds the schema of each channel."""

from pathlib import Path
from typing import Any

import numpy as np

from kinesic.core.channels import BODY, HEAD_CHANNELS, channel_from, schema_of
from kinesic.core.errors import KinesicError
from kinesic.core.series import Series
from kinesic.core.version import check_version
from kinesic.io.archive import read_archive, write_archive
from kinesic.results.formats.hints import ReadHints
from kinesic.results.metadata import Metadata
from kinesic.results.timeline import Timeline
from kinesic.results.tracks import MOST_PEOPLE, Tracks

VERSION = 2
_VERSION_1_CHANNELS = {"body": (BODY,), "head": HEAD_CHANNELS}
_VERSION_1_VALUES = {"body": "xy", "head": "rotation", "head_position": "position"}
"""The names of arrays. They are still used where they are free, since scripts read them."""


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
        arrays |= zip(keys, (series.values, series.confidence, series.filled), strict=True)
        channels.append({"arrays": keys, "schema": schema_of(series.channel)})
    header = {"version": VERSION, "files": tracks.files, "about": tracks.metadata.to_json(path)}
    write_archive(path, header | {"channels": channels}, arrays)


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
        Series(channel_from(entry["schema"]), *(arrays[key] for key in entry["arrays"]))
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
