"""Opening the video, frames or pictures that the user names as a colour recording."""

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
"""Used only to search folders. A file that the user names may have any suffix."""
InputPaths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]


def existing_paths(source: InputPaths) -> list[Path]:
    """One or several paths as a list. Raises a KinesicError unless each is a file or folder."""
    paths = [Path(source)] if isinstance(source, str | os.PathLike) else list(map(Path, source))
    if not paths:
        raise KinesicError("no input was given")
    for path in paths:
        if not path.exists():
            raise KinesicError(f"{path} does not exist")
        if not (path.is_file() or path.is_dir()):
            raise KinesicError(f"{path} is neither a file nor a folder")
    return paths


def open_footage(source: InputPaths, fps: float | None, stills: bool) -> Recording[Picture]:
    """Open a video, a folder of frames, or pictures.

    Args:
        source: One video or folder, or any number of pictures.
        fps: The frame rate of a folder. A video has its own timestamps.
        stills: The pictures are unrelated. Subfolders are then searched too.
    """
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
    """The root that names are relative to, and the files that `paths` name or hold."""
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
    """Seconds for `count` frames at `fps`, or NaN for stills."""
    if fps is not None:
        if not 0 < fps <= 10_000:
            raise KinesicError("--fps must be above 0, and at most 10,000")
        return np.arange(count) / fps
    if not stills and count > 1:
        raise KinesicError("frames have no times: pass --fps, or --stills for unrelated pictures")
    return np.full(count, np.nan)
