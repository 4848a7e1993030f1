"""Opening the bag, video or frames that the user names as a depth recording."""

from pathlib import Path

from kinesic.core.depth import DepthImage
from kinesic.core.errors import KinesicError
from kinesic.core.recording import Recording, Span
from kinesic.io.depth.bags import DepthBag, is_bag
from kinesic.io.depth.calibration import Calibration, check_sense
from kinesic.io.depth.folder import DEPTH_SUFFIXES, DepthFiles, depth_folder_of, read_depth_file
from kinesic.io.depth.video import DepthVideo, has_depth
from kinesic.io.other_files import refuse_other_files
from kinesic.io.pictures import PICTURE_SUFFIXES, files_in
from kinesic.io.streams import names_infrared


def open_depth(
    paths: list[Path],
    calibration: Calibration,
    fps: float | None = None,
    stills: bool = False,
    topic: str | None = None,
) -> Recording[DepthImage]:
    """Open a depth recording.

    Args:
        paths: One bag, video or folder, or any number of single frames.
        calibration: What the user passed. The recording's own fills in the rest.
        fps: The frame rate of a folder.
        stills: The frames are unrelated.
        topic: The depth topic, for a bag that has several.
    """
    path = paths[0]
    refuse_other_files(path)
    if not is_bag(path) and (path.is_dir() or path.suffix.lower() in DEPTH_SUFFIXES):
        return DepthFiles.open(paths, calibration, fps, stills)
    if fps is not None:
        raise KinesicError(f"--fps is for folders of frames: {path} has its own timestamps")
    return DepthBag(path, calibration, topic) if is_bag(path) else DepthVideo(path, calibration)


def is_depth(path: Path) -> bool:
    """Whether `path` holds depth and not colour, for the commands that take both."""
    refuse_other_files(path)
    if is_bag(path):
        return True
    if not path.is_dir():
        return path.suffix.lower() not in PICTURE_SUFFIXES - {".pgm"} and has_depth(path)
    files = files_in(depth_folder_of(path), DEPTH_SUFFIXES)
    files = [file for file in files if not names_infrared(file.stem)]
    first = next(
        (file for file in files if "depth" in file.name.lower()), files[0] if files else None
    )
    return (
        first is not None and (pixels := read_depth_file(first)).ndim == 2 and pixels.itemsize > 1
    )


def checked_samples(recording: Recording[DepthImage]) -> list[DepthImage]:
    """Frames from the start, middle and end, after `check_sense` has passed them."""
    chunks = recording.chunks(Span())
    samples: list[DepthImage] = []
    for chunk in dict.fromkeys([chunks[0], chunks[len(chunks) // 2], chunks[-1]]):
        for frame in recording.frames(chunk, []):
            if frame.image is not None and (frame.image.values.any() or not samples):
                samples.append(frame.image)
                if frame.image.values.any():
                    break
    if not samples:
        raise KinesicError(f"{recording.path} has no frame that can be read")
    check_sense(samples, recording.path)
    return samples
