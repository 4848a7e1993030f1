"""From what the user names to a depth recording."""

from pathlib import Path

from kinesic.core.depth import DepthImage
from kinesic.core.errors import KinesicError
from kinesic.core.recording import Recording, Span
from kinesic.io.depth.bags import DepthBag, is_bag
from kinesic.io.depth.calibration import Calibration, check_sense
from kinesic.io.depth.folder import DEPTH_SUFFIXES, DepthFiles
from kinesic.io.depth.video import DepthVideo


def open_depth(
    paths: list[Path],
    calibration: Calibration,
    fps: float | None = None,
    stills: bool = False,
    topic: str | None = None,
) -> Recording[DepthImage]:
    """`paths` are one recording, or single frames."""
    path = paths[0]
    if not is_bag(path) and (path.is_dir() or path.suffix.lower() in DEPTH_SUFFIXES):
        return DepthFiles.open(paths, calibration, fps, stills)
    if fps is not None:
        raise KinesicError(f"--fps is for folders of frames: {path} has its own timestamps")
    return DepthBag(path, calibration, topic) if is_bag(path) else DepthVideo(path, calibration)


def checked_samples(recording: Recording[DepthImage]) -> list[DepthImage]:
    """The first frame with readings in the first, a middle and the last chunk, if sensible."""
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
