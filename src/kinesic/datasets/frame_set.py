"""Recordings in BIWI's layout as the squares that Hu's networks read, in one HDF5 file."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np

from kinesic.core.errors import KinesicError
from kinesic.core.rotation import to_angles
from kinesic.core.version import check_version
from kinesic.datasets.biwi import BiwiRecording
from kinesic.head.whole_frame import whole_frame
from kinesic.io.atomic import atomic_output
from kinesic.io.depth.colour import has_colour

FRAME_SET_VERSION = 1


@dataclass(frozen=True)
class FrameSet:
    pixels: np.ndarray
    """(frames, side, side, channels): depth, and colour if every frame has it."""
    label: np.ndarray
    """x, y, z, yaw, pitch and roll."""
    person: np.ndarray

    @property
    def has_colour(self) -> bool:
        return self.pixels.shape[-1] > 1

    def inputs(self, rows: np.ndarray | slice | int, colour: bool) -> np.ndarray:
        return np.ascontiguousarray(self.pixels[rows, ..., : None if colour else 1])


def write_frame_set(
    path: Path,
    recordings: Sequence[BiwiRecording],
    pixels: int,
    progress: Callable[[int, int], None] | None = None,
) -> None:
    frames = []
    for recording in recordings:
        depth = recording.frames()
        poses = ((file, recording.pose_for(file)) for file in depth.files)
        frames += [(depth, file, pose, recording.person) for file, pose in poses]
    frames = [frame for frame in frames if np.isfinite(frame[2]).all()]
    colour = all(has_colour(file) for _, file, _, _ in frames)
    with atomic_output(path, overwrite=False) as partial, h5py.File(partial, "w") as out:
        out.attrs["version"] = FRAME_SET_VERSION
        labels = [[*pose[:3, 3], *to_angles(pose[:3, :3])] for _, _, pose, _ in frames]
        out["label"] = np.array(labels, np.float32)
        out["person"] = [person for *_, person in frames]
        data = out.create_dataset("data", (len(frames), 1 + 3 * colour, pixels, pixels), np.uint8)
        for at, (depth, file, _, _) in enumerate(frames):
            data[at] = whole_frame(depth.read(file), pixels, colour).transpose(2, 0, 1)
            if progress:
                progress(at + 1, len(frames))


def read_frame_set(path: Path) -> FrameSet:
    try:
        with h5py.File(path) as stored:
            check_version(stored.attrs["version"], FRAME_SET_VERSION, path)
            if any(values.nbytes > path.stat().st_size for values in stored.values()):
                raise ValueError("it claims more than it holds")
            pixels = stored["data"][:].transpose(0, 2, 3, 1)
            return FrameSet(pixels, stored["label"][:], stored["person"][:])
    except (OSError, KeyError, ValueError) as error:
        raise KinesicError(f"{path} is not a set that `kinesic reproduce head` wrote") from error
