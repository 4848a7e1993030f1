"""Which format a file is in, or is to be written in."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kinesic.core.channels import Channel, Points, Rotation
from kinesic.core.errors import KinesicError, needs_extra
from kinesic.io.atomic import atomic_folder, atomic_output, check_folder, check_output
from kinesic.results.formats import (
    coco,
    deeplabcut,
    npz,
    openface,
    openpose,
    parquet,
    pose_reader,
    pose_writer,
    table,
)
from kinesic.results.formats.hints import ReadHints
from kinesic.results.tracks import Tracks

_OPENPOSE_FILES = r"[^/]*\d{12}_keypoints\.json"


class Format(NamedTuple):
    suffix: str
    """Empty for a folder."""
    write: Callable[[Tracks, Path], None]
    holds: type[Channel] = Channel
    """The kind of channel that it is for. Other channels are left out."""
    needs_times: bool = False
    parts: tuple[str, ...] = ()
    """Those that its readers expect, and that are tracked for it unless they are switched off."""


FORMATS = {
    "csv": Format(".csv", table.write),
    "npz": Format(".npz", npz.write),
    "parquet": Format(".parquet", parquet.write),
    "pose": Format(".pose", pose_writer.write, Points, needs_times=True, parts=("hands",)),
    "coco": Format(".json", coco.write, Points),
    "openpose": Format("", openpose.write, Points),
    "deeplabcut": Format(".csv", deeplabcut.write, Points),
    "openface": Format(".csv", openface.write, Rotation),
}
SUFFIXES = tuple(dict.fromkeys(form.suffix for form in FORMATS.values() if form.suffix))
_READERS = {".npz": npz.read, ".parquet": parquet.read, ".pose": pose_reader.read}


def format_named(name: str, channels: Iterable[Channel]) -> Format:
    if (form := FORMATS.get(name.lower())) is None:
        raise KinesicError(f"there is no format {name!r}: choose from {', '.join(FORMATS)}")
    if not any(isinstance(channel, form.holds) for channel in channels):
        kind = form.holds.__name__.lower()
        raise KinesicError(f"the format {name} is for {kind}, which these tracks do not hold")
    if form is FORMATS["parquet"]:
        with needs_extra("parquet"):
            import pyarrow  # noqa: F401
    return form


def parts_implied(paths: Iterable[Path], name: str | None) -> list[str]:
    """The parts to track for writing these files, or a default one, in the named format."""
    names = [name] if name else [_name_by_suffix(path) for path in paths]
    forms = (FORMATS.get((name or "").lower()) for name in names)
    return [part for form in forms if form for part in form.parts]


def _name_by_suffix(path: Path) -> str | None:
    suffix = path.suffix.lower() or None
    return next((name for name, form in FORMATS.items() if form.suffix == suffix), None)


def checked_format(
    path: Path,
    name: str | None,
    channels: Iterable[Channel],
    overwrite: bool,
    inputs: Iterable[Path] = (),
) -> Format:
    """The format that was named, or else the first with the path's suffix, if it can be written."""
    if (name := name or _name_by_suffix(path)) is None:
        raise KinesicError(
            f"cannot write {path}: end its name in {', '.join(SUFFIXES)}, or pass --format"
        )
    form = format_named(name, channels)
    if form.suffix:
        check_output(path, overwrite, inputs)
    else:
        check_folder(path, overwrite, _OPENPOSE_FILES)
    return form


def write_tracks(
    tracks: Tracks, path: Path, name: str | None, overwrite: bool, inputs: Iterable[Path] = ()
) -> None:
    inputs = [Path(tracks.metadata.source), *inputs]
    form = checked_format(path, name, tracks.channels, overwrite, inputs)
    if form.needs_times and np.isnan(tracks.time[0]):
        raise KinesicError(f"cannot write {path}: that format needs frames that have times")
    if form.suffix:
        output = atomic_output(path, overwrite, inputs)
    else:
        output = atomic_folder(path, overwrite, _OPENPOSE_FILES, inputs)
    with output as partial:
        form.write(tracks, partial)


def holds_tracks(path: Path) -> bool:
    if path.is_dir():
        return any(path.glob("*_keypoints.json"))
    return path.suffix.lower() in (*SUFFIXES, ".tsv", ".txt")


def read_tracks(path: Path, hints: ReadHints) -> Tracks:
    suffix = path.suffix.lower()
    if not holds_tracks(path) or suffix == ".json":
        raise KinesicError(
            f"{path} holds no tracks: expected .csv, .npz, .parquet, .pose or OpenPose's folder"
        )
    if path.is_dir():
        return openpose.read(path, hints)
    if suffix in _READERS:
        return _READERS[suffix](path, hints)
    return (deeplabcut if deeplabcut.is_deeplabcut(path) else table).read(path, hints)
