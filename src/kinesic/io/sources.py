"""From what the user names to a colour recording."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

from kinesic.core.errors import KinesicError
from kinesic.core.picture import Picture
from kinesic.core.recording import Recording
from kinesic.io.frame_files import PictureFiles
from kinesic.io.pictures import PICTURE_SUFFIXES, files_in, natural_key
from kinesic.io.video import VideoFile

VIDEO_SUFFIXES = {
    ".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".ts", ".mts", ".m2ts", ".mpg", ".mpeg",
    ".wmv", ".flv", ".ogv", ".mxf", ".3gp", ".vob", ".dv",
}  # fmt: skip
"""For searching folders. A file that is named outright may be called anything."""
Source = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]


def existing_paths(source: Source) -> list[Path]:
    paths = [Path(source)] if isinstance(source, str | os.PathLike) else list(map(Path, source))
    if not paths:
        raise KinesicError("no input was given")
    for path in paths:
        if not path.exists():
            raise KinesicError(f"{path} does not exist")
        if not (path.is_file() or path.is_dir()):
            raise KinesicError(f"{path} is neither a file nor a folder")
    return paths


def open_footage(source: Source, fps: float | None, stills: bool) -> Recording[Picture]:
    paths = existing_paths(source)
    if len(paths) == 1 and paths[0].is_file() and paths[0].suffix.lower() not in PICTURE_SUFFIXES:
        if fps is not None:
            raise KinesicError("--fps is for folders of frames: a video has its own timestamps")
        return VideoFile(paths[0])
    root, files = list_frames(paths, PICTURE_SUFFIXES, nested=stills)
    return PictureFiles(root, files, frame_times(len(files), fps, stills))


def list_frames(
    paths: list[Path], suffixes: Collection[str], nested: bool
) -> tuple[Path, list[Path]]:
    """The files that `paths` name or hold, and the path that their names are relative to."""
    files = []
    for path in paths:
        found = _files_under(path, suffixes, nested) if path.is_dir() else [path]
        if not found:
            raise KinesicError(f"{path} holds no frames ({', '.join(sorted(suffixes))})")
        if found[0].suffix.lower() not in suffixes:
            raise KinesicError(f"{path} is no picture: give several pictures, or one recording")
        files += found
    return paths[0] if len(paths) == 1 else Path(), files


def _files_under(folder: Path, suffixes: Collection[str], nested: bool) -> list[Path]:
    files = files_in(folder, suffixes)
    if files or not nested:
        return files
    children = [p for p in folder.iterdir() if p.is_dir() and not p.is_symlink()]
    children.sort(key=lambda child: natural_key(child.name))
    visible = (child for child in children if not child.name.startswith("."))
    return [file for child in visible for file in _files_under(child, suffixes, nested)]


def frame_times(count: int, fps: float | None, stills: bool) -> np.ndarray:
    if fps is not None:
        if not 0 < fps <= 10_000:
            raise KinesicError("--fps must be above 0, and at most 10,000")
        return np.arange(count) / fps
    if not stills and count > 1:
        raise KinesicError("frames have no times: pass --fps, or --stills for unrelated pictures")
    return np.full(count, np.nan)
