"""Joints to score: ours, from whole pictures, or another tool's, from its CSV."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path, PureWindowsPath

import numpy as np

from kinesic.body.estimators import AnyBodyEstimator
from kinesic.body.track import track
from kinesic.core.channels import BODY, Points
from kinesic.core.errors import KinesicError
from kinesic.core.picture import Picture
from kinesic.core.recording import Recording
from kinesic.io.frame_files import PictureFiles
from kinesic.io.read_table import Table, read_table
from kinesic.results.tracks import Tracks
from kinesic.tracking.options import Options, Progress


def track_pictures(
    files: Sequence[Path], tracker: Callable[[Recording[Picture]], Tracks]
) -> Tracks:
    """A set's pictures as one recording. One that cannot be read would falsify the score."""
    tracks = tracker(PictureFiles(Path(), files, np.full(len(files), np.nan)))
    if tracks.damage:
        raise KinesicError(tracks.damage[0])
    return tracks


def run_on(
    files: Sequence[Path], estimator: AnyBodyEstimator, progress: Progress | None = None
) -> list[np.ndarray]:
    options = Options(stills=True)
    tracks = track_pictures(files, lambda pictures: track(pictures, estimator, options, progress))
    joints = tracks.series[BODY.name].xy_confidence()
    return np.split(joints, np.flatnonzero(np.diff(tracks.row_frame)) + 1)


def read_predictions(path: Path, files: Sequence[Path], channel: Points = BODY) -> list[np.ndarray]:
    names = channel.skeleton.names
    columns = [f"{name}_{axis}" for name in names for axis in ("x", "y", "conf")]
    table = read_table(path, ["file", *columns])
    xy = np.full((len(table.rows), len(columns)), np.nan)
    for at, name in enumerate(columns):
        pair = {name} if name.endswith("conf") else {f"{name[:-1]}x", f"{name[:-1]}y"}
        if pair & set(table.names):
            xy[:, at] = table.numbers(name)
    poses = xy.reshape(-1, len(names), 3)
    return [poses[rows] for rows in rows_by_picture(table, path, files)]


def rows_by_picture(table: Table, path: Path, files: Sequence[Path]) -> list[list[int]]:
    """Rows find their picture by as much of the end of its path as tells it from the others."""
    person = table.numbers("person") if "person" in table.names else np.zeros(len(table.rows))
    by_ending = defaultdict(list)
    for index, file in enumerate(files):
        parts = _parts(str(file.absolute()))
        for length in range(1, len(parts) + 1):
            by_ending[parts[-length:]].append(index)
    rows_of: list[list[int]] = [[] for _ in files]
    for row, name in enumerate(table.texts("file")):
        parts = _parts(name)
        matches = next(
            (by_ending[parts[at:]] for at in range(len(parts)) if parts[at:] in by_ending), []
        )
        where = f"{path}, line {table.rows[row][0]}: {name!r}"
        if len(matches) > 1:
            raise KinesicError(f"{where} fits {len(matches)} pictures of the set: add its folder")
        if not matches:
            raise KinesicError(f"{where} is no picture of the set")
        rows_of[matches[0]].append(row)
    return [sorted(rows, key=lambda row: person[row]) for rows in rows_of]


def _parts(name: str) -> tuple[str, ...]:
    return PureWindowsPath(unicodedata.normalize("NFC", name).casefold()).parts
