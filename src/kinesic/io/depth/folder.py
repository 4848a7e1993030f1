"""Folders of depth frames: 16-bit PNG or TIFF, .npy, and BIWI's .bin."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tokenize import TokenError

import cv2
import numpy as np

from kinesic.core.depth import DepthImage
from kinesic.core.errors import KinesicError
from kinesic.io.depth.biwi import read_biwi_depth
from kinesic.io.depth.calibration import Calibration
from kinesic.io.depth.infrared import infrared_error
from kinesic.io.depth.intrinsics import camera_in_folder, names_rectified
from kinesic.io.frame_files import FrameFiles
from kinesic.io.pictures import files_in, read_picture
from kinesic.io.sources import frame_times, list_frames
from kinesic.io.streams import names_infrared

DEPTH_SUFFIXES = {".png", ".tif", ".tiff", ".pgm", ".npy", ".bin"}
BIWI_RATE = 30.0
_BIWI_NAME = re.compile(r"frame_(\d+)_depth", re.IGNORECASE)
_SECONDS_NAME = re.compile(r"\d{9,10}\.\d+")
_TUM_UNIT_MM = 0.2


def depth_folder_of(path: Path) -> Path:
    """The `depth` folder of a TUM sequence's top folder. Any other path is left as it is."""
    return path / "depth" if (path / "depth.txt").is_file() and (path / "depth").is_dir() else path


def read_depth_file(path: Path) -> np.ndarray:
    """Read one frame's stored values, without scaling or validating them."""
    suffix = path.suffix.lower()
    try:
        if suffix == ".bin":
            return read_biwi_depth(path)
        if suffix == ".npy":
            # Memory-map first, so that a damaged header cannot allocate more than the file holds.
            return np.array(np.load(path, mmap_mode="r", allow_pickle=False))
    except (ValueError, EOFError, OSError, SyntaxError, TypeError, TokenError) as error:
        raise KinesicError(f"{path} is not a readable array") from error
    return read_picture(path, cv2.IMREAD_UNCHANGED)


class DepthFiles(FrameFiles[DepthImage]):
    """Depth frames in files. Each folder may have intrinsics of its own."""

    def __init__(
        self, path: Path, files: Sequence[Path], times: np.ndarray, calibration: Calibration
    ) -> None:
        self._calibrations = {
            folder: _calibration_in(folder, calibration)
            for folder in dict.fromkeys(file.parent for file in files)
        }
        super().__init__(path, files, times)

    @classmethod
    def open(
        cls, paths: list[Path], calibration: Calibration, fps: float | None, stills: bool
    ) -> "DepthFiles":
        """Open a folder or single frames. Times come from their names, or else from `fps`."""
        folders = [depth_folder_of(path) for path in paths]
        # Beside depth frames, subfolders hold their colour pictures and masks.
        has_own = all(path.is_file() or files_in(path, DEPTH_SUFFIXES) for path in folders)
        root, files = list_frames(folders, DEPTH_SUFFIXES, nested=stills and not has_own)
        root = paths[0] if len(paths) == 1 else root
        # Colour frames, masks and poses often lie in the same folder.
        files = [file for file in files if "depth" in file.name.lower() or file in paths] or files
        if not (files := [file for file in files if not names_infrared(file.stem)]):
            raise infrared_error(paths[0])
        times = None if stills else _times_in_names(files, fps)
        if times is None:
            return cls(root, files, frame_times(len(files), fps, stills), calibration)
        order = np.argsort(times, kind="stable")
        return cls(root, [files[index] for index in order], times[order] - times.min(), calibration)

    def read(self, file: Path) -> DepthImage:
        image = self._calibrations[file.parent].image(read_depth_file(file), file)
        expected = image.camera.size if np.isnan(self.times[0]) else self.size
        if self.size != (0, 0) and expected not in (None, image.size):
            raise KinesicError(f"{file} has another size than the frames before it")
        return replace(image, file=file)


def _calibration_in(folder: Path, given: Calibration) -> Calibration:
    # TUM's recordings list their `depth` folder in a text file beside it.
    top = folder.absolute().parent
    is_tum = (top / "depth.txt").is_file() and any(
        _SECONDS_NAME.fullmatch(path.stem) for path in folder.iterdir()
    )
    camera = given.camera or camera_in_folder(folder, names_rectified(folder.absolute().name))
    if camera is None and is_tum:
        camera = camera_in_folder(top)
    return given.with_defaults(camera, _TUM_UNIT_MM if is_tum else None)


def _times_in_names(files: list[Path], fps: float | None) -> np.ndarray | None:
    """Seconds from BIWI's frame numbers, or from the timestamps in TUM's and ROS's names."""
    numbers = [_BIWI_NAME.fullmatch(file.stem) for file in files]
    if all(numbers):
        step = frame_times(2, BIWI_RATE if fps is None else fps, False)[1]
        return np.array([int(match[1]) for match in numbers if match]) * step
    if fps is None and all(_SECONDS_NAME.fullmatch(file.stem) for file in files):
        return np.array([float(file.stem) for file in files])
    return None
