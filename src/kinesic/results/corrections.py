"""What a user has corrected by hand, kept in a file of its own.

An edit stores its result and not its action, so applying it twice does no harm, and it still holds
when the recording is tracked again.
"""

import itertools
import json
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from kinesic.core.errors import KinesicError
from kinesic.core.series import Series, points_among
from kinesic.core.skeleton import JOINTS
from kinesic.core.version import check_version
from kinesic.io.atomic import atomic_output
from kinesic.results.tracks import Tracks

TracksT = TypeVar("TracksT", bound=Tracks)
VERSION = 2
"""Only for files that name other points than the body's. The rest are written as version 1."""
MOVE, SWAP = "move", "swap"
_SAME_TIME_SECONDS = 0.002
_XY, _CONFIDENCE, _FILLED, _DEPTH = slice(0, 2), 2, 3, 4


class Edit(NamedTuple):
    action: str
    person: int
    frames: np.ndarray
    times: np.ndarray
    joints: list[str]
    """The names of points, of any channel."""
    values: np.ndarray
    """(frames, joints, 4 or 5): x, y, confidence, 1 if filled in, and z. NaN empties a joint."""


def corrections_beside(path: Path) -> Path:
    path = path.absolute()
    return path.with_name(f"{path.name if path.is_dir() else path.stem}.corrections.json")


def corrections_for(*paths: Path) -> Path | None:
    """The first file of corrections that lies beside one of these tracks or recordings."""
    return next((file for file in map(corrections_beside, paths) if file.is_file()), None)


def points_by_name(tracks: Tracks) -> dict[str, Series]:
    """Every point of every channel, over all rows. They share the memory of the tracks."""
    return {
        name: series[:, index]
        for channel, series in points_among(tracks.series.values())
        for index, name in enumerate(channel.skeleton.names)
    }


def moved(
    tracks: Tracks, person: int, frame_index: int, joint: str, xy: tuple[float, float] | None
) -> Edit:
    values = np.array([[[np.nan] * 3 + [0] if xy is None else [*xy, 1, 0]]], float)
    frames, times = tracks.frame[[frame_index]], tracks.time[[frame_index]]
    return Edit(MOVE, person, frames, times, [joint], values)


def swapped(tracks: Tracks, person: int, first: int, last: int) -> Edit:
    """Left and right exchanged, from one index of the timeline to another."""
    index, points, other_side = tracks.row_frame, points_by_name(tracks), _other_sides(tracks)
    rows = np.flatnonzero((tracks.row_person == person) & (index >= first) & (index <= last))
    joints = [name for name in points if name in other_side]
    axes = max((points[name].values.shape[1] for name in joints), default=2)
    values = np.full((len(rows), len(joints), 2 + axes), np.nan)
    for name, cells in zip(joints, values.swapaxes(0, 1), strict=True):
        other = points[other_side[name]][rows]
        numbers = [other.values[:, _XY], other.confidence, other.filled, other.values[:, 2:]]
        cells[:, : 2 + other.values.shape[1]] = np.column_stack(numbers)
    frames, times = tracks.frame[index[rows]], tracks.time[index[rows]]
    return Edit(SWAP, person, frames, times, joints, values.round(3))


def _other_sides(tracks: Tracks) -> dict[str, str]:
    """Each point's mirror. A channel that hangs on a joint goes with that on its mirror."""
    channels = [channel for channel, _ in points_among(tracks.series.values())]
    pairs = [
        (channel.skeleton.names[left], channel.skeleton.names[right])
        for channel in channels
        for left, right in channel.skeleton.mirror_pairs
        if channel.anchor is None
    ]
    for left, right in itertools.product(channels, repeat=2):
        if (left.anchor, right.anchor) in pairs and left.value_shape == right.value_shape:
            pairs += zip(left.skeleton.names, right.skeleton.names, strict=True)
    return dict(pairs) | {right: left for left, right in pairs}


def corrected(tracks: TracksT, edits: list[Edit]) -> TracksT:
    """Edits of frames, people and points that the tracks leave out are passed over."""
    tracks = tracks.with_series(series.copy() for _, series in points_among(tracks.series.values()))
    points, stride = points_by_name(tracks), tracks.people[-1] + 1
    keys = tracks.frame[tracks.row_frame] * stride + tracks.row_person
    for edit in edits if points else ():
        wanted = edit.frames * stride + edit.person
        rows = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
        held = (keys[rows] == wanted) & (edit.person < stride)
        rows, times = rows[held], edit.times[held]
        if (np.abs(tracks.time[tracks.row_frame[rows]] - times) > _SAME_TIME_SECONDS).any():
            raise KinesicError("the corrections were made on a recording with other frame times")
        for name, cells in zip(edit.joints, edit.values[held].swapaxes(0, 1), strict=True):
            if name in points:
                _set_point(points[name], rows, cells)
    return tracks


def _set_point(point: Series, rows: np.ndarray, cells: np.ndarray) -> None:
    point.values[rows, _XY], point.confidence[rows] = cells[:, _XY], cells[:, _CONFIDENCE]
    point.filled[rows] = cells[:, _FILLED] > 0
    if point.values.shape[1] == 3:
        # A point that was dragged in the picture keeps its depth.
        depth = cells[:, _DEPTH] if cells.shape[1] > _DEPTH else point.values[rows, 2]
        point.values[rows, 2] = np.where(np.isnan(cells[:, 0]), np.nan, np.nan_to_num(depth))


def as_json(values: np.ndarray, decimals: int) -> Any:
    return np.where(np.isnan(values), np.array(None), values.round(decimals)).tolist()


def write_corrections(path: Path, edits: list[Edit]) -> None:
    lines = [
        json.dumps(
            {
                "action": edit.action,
                "person": edit.person,
                "frames": edit.frames.tolist(),
                "times": as_json(edit.times, 6),
                "joints": edit.joints,
                "values": as_json(edit.values, 3),
            }
        )
        for edit in edits
    ]
    version = 1 if _names_only_the_body(edits) else VERSION
    with atomic_output(path, overwrite=True) as partial:
        partial.write_text(f'{{"version": {version}, "edits": [\n' + ",\n".join(lines) + "\n]}\n")


def read_corrections(path: Path) -> list[Edit]:
    try:
        stored = json.loads(path.read_bytes())
        check_version(stored["version"], VERSION, path)
        edits = list(map(_edit, stored["edits"]))
        if stored["version"] == 1 and not _names_only_the_body(edits):
            raise ValueError("it names an unknown joint")
        return edits
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
        raise KinesicError(f"{path} is not a file of kinesic's corrections") from error


def _names_only_the_body(edits: list[Edit]) -> bool:
    return all(joint in JOINTS for edit in edits for joint in edit.joints)


def _edit(fields: dict[str, Any]) -> Edit:
    frames = np.array(fields["frames"], int).ravel()
    joints = list(map(str, fields["joints"]))
    times = np.array(fields["times"], float).reshape(len(frames))
    values = np.array(fields["values"], float).reshape(len(frames), len(joints), -1)
    if fields["person"] < 0 or values.shape[2] not in (4, 5):
        raise ValueError("it has a bad person or a bad count of values")
    return Edit(str(fields["action"]), int(fields["person"]), frames, times, joints, values)
