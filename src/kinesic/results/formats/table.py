"""Our CSV, also after a spreadsheet has saved it."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from kinesic.core.errors import KinesicError
from kinesic.core.rotation import from_angle_rows
from kinesic.core.skeleton import JOINTS
from kinesic.io.read_table import read_table
from kinesic.io.table import file_of_cell, write_table
from kinesic.results.base import MOST_PEOPLE, About, Timeline, Tracks
from kinesic.results.body import BodyTracks
from kinesic.results.formats.known import MOST_FRAMES, Known
from kinesic.results.head import HeadTracks

_POSE = ("x", "y", "z", "yaw", "pitch", "roll")
_PLACES = [f"{joint}_{axis}" for joint in JOINTS for axis in "xy"]
_PER_JOINT = [f"{joint}_{what}" for joint in JOINTS for what in ("conf", "filled")]
_NUMBERS = {
    "frame",
    "time",
    "person",
    "shot",
    "confidence",
    "filled",
    *_POSE,
    *_PLACES,
    *_PER_JOINT,
}


def write(tracks: Tracks, path: Path) -> None:
    write_table(path, tracks.columns())


def read(path: Path, known: Known) -> Tracks:
    table = read_table(path, ["frame", "time", "person", *_PLACES, *_POSE])
    names = [name for name in table.names if name in _NUMBERS]
    files = list(map(file_of_cell, table.texts("file"))) if "file" in table.names else None
    columns = dict(zip(names, table.columns(names), strict=True))
    if "time" not in columns and "frame" in columns and files is None:
        columns["time"] = known.times_of(_whole(columns, "frame", MOST_FRAMES, path), path)
    return from_columns(columns, files, known.about(path), path)


def from_columns(
    columns: Mapping[str, np.ndarray], files: Sequence[str] | None, about: About, path: Path
) -> Tracks:
    """Rows may come in any order."""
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
    kind, fields = _fields(columns, path)
    fields = {name: values[order] for name, values in fields.items()}
    return kind(Timeline(frames, time, shot[first], names), row_frame, person, fields, about)


def _whole(columns: Mapping[str, np.ndarray], name: str, most: int, path: Path) -> np.ndarray:
    values = columns.get(name, np.zeros(len(columns["frame"])))
    if len(wrong := values[~((values >= 0) & (values <= most) & (values == values.round()))]):
        found = "an empty cell" if np.isnan(wrong[0]) else f"{wrong[0]:g}"
        raise KinesicError(f"{path}: {name} must be a whole number up to {most:,}, not {found}")
    return values.astype(int)


def _fields(
    columns: Mapping[str, np.ndarray], path: Path
) -> tuple[type[Tracks], dict[str, np.ndarray]]:
    def stacked(names: Sequence[str], default: float = np.nan) -> np.ndarray:
        absent = np.full(len(columns["frame"]), default)
        return np.stack([columns.get(name, absent) for name in names], axis=1, dtype=np.float32)

    if set(_POSE) <= set(columns):
        pose, confidence = stacked(_POSE), stacked(["confidence"], 1)[:, 0]
        unseen = ~np.isfinite(pose).all(axis=1)
        pose[unseen] = np.nan
        return HeadTracks, {
            "position": pose[:, :3],
            "rotation": from_angle_rows(pose[:, 3:]).astype(np.float32),
            "confidence": np.where(unseen, np.float32("nan"), np.nan_to_num(confidence, nan=1)),
            "filled": stacked(["filled"], 0)[:, 0] > 0,
        }
    if not any(f"{joint}_x" in columns and f"{joint}_y" in columns for joint in JOINTS):
        raise KinesicError(f"{path} has neither joints such as nose_x, nor {', '.join(_POSE)}")
    xy, confidence = stacked(_PLACES).reshape(-1, len(JOINTS), 2), stacked(_PER_JOINT[::2], 1)
    unseen = ~np.isfinite(xy).all(axis=-1)
    xy[unseen] = np.nan
    return BodyTracks, {
        "xy": xy,
        "confidence": np.where(unseen, np.float32("nan"), np.nan_to_num(confidence, nan=1)),
        "filled": stacked(_PER_JOINT[1::2], 0) > 0,
    }
