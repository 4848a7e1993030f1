"""BIWI's colour pictures, and their registration to its depth frames."""

import functools
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from kinesic.core.camera import Camera
from kinesic.core.errors import KinesicError
from kinesic.core.rotation import rigid
from kinesic.io.depth.intrinsics import numbers_in, read_intrinsics
from kinesic.io.pictures import read_picture


@dataclass(frozen=True)
class ColourCamera:
    """A colour camera beside a depth camera."""

    camera: Camera
    from_depth: np.ndarray
    """(4, 4): from the depth camera's frame to the colour camera's."""

    def colours_at(self, points: np.ndarray, picture: np.ndarray) -> np.ndarray:
        """RGB at `points` (height, width, 3) of the depth camera's frame; black without depth."""
        moved = points @ self.from_depth[:3, :3].T + self.from_depth[:3, 3]
        known = (points[..., 2:] > 0) & (moved[..., 2:] > 0)
        pixels = np.where(known, self.camera.project(np.where(known, moved, 1)), -9)
        return cv2.remap(picture, pixels.astype(np.float32), None, cv2.INTER_LINEAR)


@functools.lru_cache(maxsize=8)
def read_colour_camera(path: Path) -> ColourCamera:
    """Read BIWI's `rgb.cal`: a camera matrix, distortion, a rotation and a translation."""
    camera, numbers = read_intrinsics(path), numbers_in(path.read_text(encoding="utf-8-sig"))
    if len(numbers) < 25:
        raise KinesicError(f"{path} lacks the colour camera's rotation and position")
    return ColourCamera(camera, rigid(numbers[13:22].reshape(3, 3), numbers[22:25]))


def colour_files(depth_file: Path) -> tuple[Path, Path]:
    """The picture and the calibration file that belong to a depth frame."""
    name = depth_file.stem.removesuffix("_depth")
    return depth_file.with_name(f"{name}_rgb.png"), depth_file.with_name("rgb.cal")


def has_colour(depth_file: Path) -> bool:
    """Whether a depth frame has both of its `colour_files`."""
    return all(file.is_file() for file in colour_files(depth_file))


def colours_beside(depth_file: Path | None, points: np.ndarray) -> np.ndarray:
    """`ColourCamera.colours_at`, from the colour files of a depth frame."""
    if depth_file is None or not has_colour(depth_file):
        raise KinesicError(
            "this model reads colour too: it needs BIWI's layout, "
            "with rgb.cal and an _rgb.png for each depth frame"
        )
    picture, calibration = colour_files(depth_file)
    return read_colour_camera(calibration).colours_at(points, read_picture(picture))
