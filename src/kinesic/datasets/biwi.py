"""BIWI's layout (Fanelli et al., IJCV 2013): a folder a recording, a pose file a frame."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kinesic.core.errors import KinesicError
from kinesic.core.rotation import from_angles, nearest_rotation, rigid
from kinesic.io.depth.calibration import Calibration
from kinesic.io.depth.folder import DepthFiles
from kinesic.io.depth.intrinsics import numbers_in
from kinesic.io.pictures import natural_key

_POSE_SUFFIXES = ("_pose.txt", "_pose.bin")
_RECORDED_AGAIN = {15: 3, 18: 5, 21: 2, 22: 7}


@dataclass(frozen=True)
class BiwiRecording:
    folder: Path

    @property
    def number(self) -> int:
        """In the full set, from 1 to 24; 0 for a folder with another kind of name."""
        name = self.folder.name
        return int(name) if name.isascii() and name.isdigit() else 0

    @property
    def person(self) -> int:
        """The number of their first recording."""
        return _RECORDED_AGAIN.get(self.number, self.number)

    def frames(self) -> DepthFiles:
        return DepthFiles.open([self.folder], Calibration(), None, stills=False)

    def pose_for(self, frame: Path) -> np.ndarray:
        """The true 4x4 pose; NaN if the frame has none."""
        for suffix in _POSE_SUFFIXES:
            path = frame.with_name(frame.stem.removesuffix("_depth") + suffix)
            if path.is_file():
                return read_pose(path)
        return np.full((4, 4), np.nan)


def biwi_recordings(path: Path) -> list[BiwiRecording]:
    """`path` is one recording, or holds them, as the full set's `hpdb` does."""
    for depth in ("", "*/", "*/*/"):
        files = (file for suffix in _POSE_SUFFIXES for file in path.glob(f"{depth}frame_*{suffix}"))
        folders = {file.parent for file in files}
        if folders := {folder for folder in folders if any(folder.glob("frame_*_depth.*"))}:
            return [BiwiRecording(f) for f in sorted(folders, key=lambda f: natural_key(str(f)))]
    return []


def read_pose(path: Path) -> np.ndarray:
    try:
        if path.suffix == ".bin":
            x, y, z, pitch, yaw, roll = np.fromfile(path, "<f4").tolist()
            return rigid(from_angles(yaw, pitch, roll), (x, y, z))
        rows = numbers_in(path.read_text(encoding="utf-8-sig")).reshape(4, 3)
    except ValueError as error:
        raise KinesicError(f"{path} does not hold a rotation and a position") from error
    return rigid(nearest_rotation(rows[:3]), rows[3])
