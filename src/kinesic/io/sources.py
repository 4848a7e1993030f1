"""Opening the video, frames or pictures that the user names as a colour recording."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

from kinesic.core.errors import KinesicError
from kinesic.core.picture import Picture
from kinesic.core.recording import Recording
from kinesic.io.fingerprint import fingerprint_of
from kinesic.io.frame_files import PictureFiles
from kinesic.io.other_files import refuse_other_files
from kinesic.io.pictures import PICTURE_SUFFIXES, UNREADABLE_SUFFIXES, files_in, natural_key
from kinesic.io.video import VideoFile

VIDEO_SUFFIXES = {
    ".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".ts", ".mts", ".m2ts", ".mpg", ".mpeg",
    ".wmv", ".flv", ".ogv", ".mxf", ".3gp", ".vob", ".dv",
}  # fmt: skip
"""Used only to search folders. A file that the user names may have any suffix."""
BAG_SUFFIXES = {".bag", ".db3", ".mcap"}
_LISTED_SUFFIXES = PICTURE_SUFFIXES | UNREADABLE_SUFFIXES | {".gif"}
"""A GIF among pictures is one of them. Alone, it is a video."""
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
        refuse_other_files(paths[0])
        if paths[0].suffix.lower() in BAG_SUFFIXES:
            raise KinesicError(f"{paths[0]} is a bag: only its depth is read, by kinesic head")
        if fps is not None:
            raise KinesicError("--fps is for folders of frames: a video has its own timestamps")
        return VideoFile(paths[0])
    root, files = list_frames(paths, _LISTED_SUFFIXES, nested=stills)
    if (
        fps is None
        and not stills
        and paths == [root]
        and root.is_dir()
        and files_in(root, VIDEO_SUFFIXES)
    ):
        raise KinesicError(
            f"{root} holds both videos and pictures: give one video, or the folder to kinesic "
            "batch; for its pictures pass --fps or --stills"
        )
    return PictureFiles(root, files, frame_times(len(files), fps, stills))


def footage_fingerprint(path: Path) -> str:
    """Of a video, or of the frames in a folder."""
    return fingerprint_of(files_in(path, _LISTED_SUFFIXES) if path.is_dir() else [path])


def recordings_named_like(path: Path, folders: bool = True) -> list[Path]:
    """What may be a recording beside `path`, and has its stem for a stem or for a name."""
    folder = path.absolute().parent
    return [
        other
        for other in (folder / name for name in os.listdir(folder) if name.startswith(path.stem))
        if path.stem in (other.stem, other.name)
        if other.suffix.lower() in VIDEO_SUFFIXES | BAG_SUFFIXES
        or (folders and other.name == path.stem and other.is_dir())
    ]


def list_frames(
    paths: list[Path], suffixes: Collection[str], nested: bool
) -> tuple[Path, list[Path]]:
    """The root that names are relative to, and the files that `paths` name or hold."""
    files = []
    for path in paths:
        found = _files_under(path, suffixes, nested) if path.is_dir() else [path]
        if not found:
            raise KinesicError(f"{path} {_why_no_frames(path, suffixes)}")
        if found[0].suffix.lower() not in suffixes:
            raise KinesicError(f"{path} is no picture: give several pictures, or one recording")
        files += found
    if len(paths) == 1:
        return paths[0], files
    # Names end up in tracks, where an absolute one would tell who the user is.
    if all(path.is_absolute() and path.anchor == paths[0].anchor for path in paths):
        return Path(os.path.commonpath(paths)), files
    return Path(), files


def _why_no_frames(folder: Path, suffixes: Collection[str]) -> str:
    if recordings := files_in(folder, VIDEO_SUFFIXES | BAG_SUFFIXES):
        return (
            f"is a folder of recordings, not of frames: give one, such as {recordings[0].name}, "
            "or give the folder to kinesic batch"
        )
    if deeper := _files_under(folder, suffixes, nested=True):
        return (
            f"has its frames in subfolders: give one, such as {deeper[0].parent}, "
            "or pass --stills for unrelated pictures"
        )
    if deeper := _files_under(folder, VIDEO_SUFFIXES | BAG_SUFFIXES, nested=True):
        return f"has its recordings in subfolders: give one, such as {deeper[0]}"
    return "holds no frames and no recording" if any(folder.iterdir()) else "is an empty folder"


def _files_under(folder: Path, suffixes: Collection[str], nested: bool) -> list[Path]:
    files = files_in(folder, suffixes)
    if not nested:
        return files
    children = [p for p in folder.iterdir() if p.is_dir() and not p.is_symlink()]
    children.sort(key=lambda child: natural_key(child.name))
    visible = (child for child in children if not child.name.startswith("."))
    return files + [file for child in visible for file in _files_under(child, suffixes, nested)]


def frame_times(count: int, fps: float | None, stills: bool) -> np.ndarray:
    """Seconds for `count` frames at `fps`, or NaN for stills."""
    if fps is not None:
        if not 0 < fps <= 10_000:
            raise KinesicError("--fps must be above 0, and at most 10,000")
        return np.arange(count) / fps
    if not stills and count > 1:
        raise KinesicError("frames have no times: pass --fps, or --stills for unrelated pictures")
    return np.full(count, np.nan)
