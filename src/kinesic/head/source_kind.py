"""Whether what the user names for head tracking is depth, or footage in colour or infrared."""

from collections.abc import Sequence
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path

import numpy as np

from kinesic.core.errors import KinesicError
from kinesic.head.estimators import open_head_estimator
from kinesic.head.sensors import open_sensors
from kinesic.head.units import check_unit
from kinesic.io.depth.bags import is_bag
from kinesic.io.depth.folder import DEPTH_SUFFIXES, depth_folder_of, read_depth_file
from kinesic.io.depth.infrared import has_texture
from kinesic.io.depth.intrinsics import Intrinsics
from kinesic.io.depth.sources import checked_samples
from kinesic.io.depth.video import first_depth_values, has_depth
from kinesic.io.pictures import PICTURE_SUFFIXES, UNREADABLE_SUFFIXES, files_in
from kinesic.io.sources import list_frames
from kinesic.io.streams import names_infrared

_FRAME_SUFFIXES = DEPTH_SUFFIXES | PICTURE_SUFFIXES | UNREADABLE_SUFFIXES


class _Kind(Enum):
    DEPTH = auto()
    FOOTAGE = auto()
    TEXTURED = auto()
    """16 bits of grey that look like brightness: infrared, unless they show a head as depth."""


def is_footage(
    paths: Sequence[Path], intrinsics: list[Intrinsics], fps: float | None, stills: bool
) -> bool:
    """Whatever passes the checks on depth is depth."""
    if (kind := _kind_of(paths, stills)) != _Kind.TEXTURED:
        return kind == _Kind.FOOTAGE
    with (
        suppress(KinesicError),
        open_sensors(paths, intrinsics, None, fps, stills, None) as sensors,
    ):
        check_unit(checked_samples(sensors[0]), open_head_estimator(), paths[0])
        return False
    return True


def _kind_of(paths: Sequence[Path], stills: bool) -> _Kind:
    """What cannot be read counts as depth, whose readers then say what is wrong."""
    with suppress(KinesicError, OSError):
        if any(map(is_bag, paths)):
            return _Kind.DEPTH
        if paths[0].is_dir() or paths[0].suffix.lower() in _FRAME_SUFFIXES:
            return _kind_of_frames(paths, stills)
        if not has_depth(paths[0]):
            return _Kind.FOOTAGE
        return _kind_of_values([first_depth_values(paths[0])])
    return _Kind.DEPTH


def _kind_of_frames(paths: Sequence[Path], stills: bool) -> _Kind:
    folders = [depth_folder_of(path) for path in paths]
    has_own = all(path.is_file() or files_in(path, DEPTH_SUFFIXES) for path in folders)
    _, files = list_frames(folders, _FRAME_SUFFIXES, nested=stills and not has_own)
    files = [f for f in files if f.suffix.lower() in DEPTH_SUFFIXES and not names_infrared(f.stem)]
    named = [file for file in files if "depth" in file.name.lower()]
    if not (files := named or files):
        return _Kind.FOOTAGE
    if files[0].suffix.lower() not in PICTURE_SUFFIXES:
        return _Kind.DEPTH
    frames = []
    for file in dict.fromkeys([files[0], files[len(files) // 2], files[-1]]):
        with suppress(KinesicError):
            frames.append(read_depth_file(file))
    if deep := [frame for frame in frames if frame.ndim == 2 and frame.itemsize > 1]:
        return _Kind.DEPTH if named else _kind_of_values(deep)
    return _Kind.FOOTAGE


def _kind_of_values(frames: list[np.ndarray]) -> _Kind:
    return _Kind.TEXTURED if has_texture(frames) else _Kind.DEPTH
