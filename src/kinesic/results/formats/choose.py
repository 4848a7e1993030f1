"""Which format a file is in, or is to be written in."""

import importlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from kinesic.core.errors import KinesicError, needs_extra
from kinesic.io.atomic import atomic_folder, atomic_output, check_folder, check_output
from kinesic.results.base import Tracks
from kinesic.results.formats.known import Known

_OPENPOSE_FILES = r"[^/]*\d{12}_keypoints\.json"


@dataclass(frozen=True)
class Format:
    module: str
    suffix: str
    """Empty for a folder."""
    kinds: tuple[str, ...] = ("body", "head")
    needs_times: bool = False

    @property
    def code(self) -> Any:
        return importlib.import_module(f"{__package__}.{self.module}")


FORMATS = {
    "csv": Format("table", ".csv"),
    "npz": Format("npz", ".npz"),
    "parquet": Format("parquet", ".parquet"),
    "pose": Format("pose", ".pose", ("body",), needs_times=True),
    "coco": Format("coco", ".json", ("body",)),
    "openpose": Format("openpose", "", ("body",)),
    "deeplabcut": Format("deeplabcut", ".csv", ("body",)),
    "openface": Format("openface", ".csv", ("head",)),
}
SUFFIXES = tuple(dict.fromkeys(form.suffix for form in FORMATS.values() if form.suffix))


def format_named(name: str, kind: str) -> Format:
    if (form := FORMATS.get(name.lower())) is None:
        raise KinesicError(f"there is no format {name!r}: choose from {', '.join(FORMATS)}")
    if kind not in form.kinds:
        raise KinesicError(f"the format {name} does not hold {kind} tracks")
    if form.module == "parquet":
        with needs_extra("parquet"):
            import pyarrow  # noqa: F401
    return form


def checked_format(
    path: Path, name: str | None, kind: str, overwrite: bool, inputs: Iterable[Path] = ()
) -> Format:
    """The format that was named, or else the first with the path's suffix, if it can be written."""
    if name is None:
        suffix = path.suffix.lower() or None
        name = next((name for name, form in FORMATS.items() if form.suffix == suffix), None)
    if name is None:
        raise KinesicError(
            f"cannot write {path}: end its name in {', '.join(SUFFIXES)}, or pass --format"
        )
    form = format_named(name, kind)
    if form.suffix:
        check_output(path, overwrite, inputs)
    else:
        check_folder(path, overwrite, _OPENPOSE_FILES)
    return form


def write_tracks(
    tracks: Tracks, path: Path, name: str | None, overwrite: bool, inputs: Iterable[Path] = ()
) -> None:
    inputs = [Path(tracks.about.source), *inputs]
    form = checked_format(path, name, tracks.kind, overwrite, inputs)
    if form.needs_times and np.isnan(tracks.time[0]):
        raise KinesicError(f"cannot write {path}: that format needs frames that have times")
    if form.suffix:
        output = atomic_output(path, overwrite, inputs)
    else:
        output = atomic_folder(path, overwrite, _OPENPOSE_FILES, inputs)
    with output as partial:
        form.code.write(tracks, partial)


def holds_tracks(path: Path) -> bool:
    if path.is_dir():
        return any(path.glob("*_keypoints.json"))
    return path.suffix.lower() in (*SUFFIXES, ".tsv", ".txt")


def read_tracks(path: Path, known: Known) -> Tracks:
    suffix = path.suffix.lower()
    if not holds_tracks(path) or suffix == ".json":
        raise KinesicError(
            f"{path} holds no tracks: expected .csv, .npz, .parquet, .pose or OpenPose's folder"
        )
    if path.is_dir():
        name = "openpose"
    elif suffix in (".csv", ".tsv", ".txt"):
        name = "deeplabcut" if FORMATS["deeplabcut"].code.is_deeplabcut(path) else "csv"
    else:
        name = suffix[1:]
    return FORMATS[name].code.read(path, known)
