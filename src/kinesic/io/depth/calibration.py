"""Turning a source's stored values into validated depth images."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kinesic.core.camera import Camera
from kinesic.core.depth import DepthImage
from kinesic.core.errors import KinesicError
from kinesic.core.recording import check_frame_size
from kinesic.core.warp import Size
from kinesic.io.depth.infrared import infrared_error, looks_like_infrared
from kinesic.io.depth.intrinsics import HOW_TO_PASS

_HOW_TO_SCALE = (
    "pass --depth-unit with the millimetres in one stored unit "
    "(1 for millimetres, 1000 for metres, 0.2 for TUM, 0.25 for the L515)"
)
_PLAUSIBLE_NEAREST_MM = (60.0, 6000.0)
"""Bounds on the 5th percentile of a frame's depths."""
_MAX_FOV_DEGREES, _MIN_FOV_DEGREES = 150.0, 8.0


@dataclass(frozen=True)
class Calibration:
    """What is needed to read stored values as points in space."""

    camera: Camera | None = None
    unit: float | None = None
    """Millimetres in one stored unit. None means 1 for integers and 1000 for floats."""

    def __post_init__(self) -> None:
        if self.unit is not None and not 0 < self.unit < np.inf:
            raise KinesicError("--depth-unit must be above 0")

    def with_defaults(self, camera: Camera | None, unit: float | None = None) -> "Calibration":
        """Fill in from the recording whatever the user did not pass."""
        return Calibration(self.camera or camera, self.unit or unit)

    def image(self, stored: np.ndarray, source: Path | str) -> DepthImage:
        """Validate one stored frame (height, width). `source` names it in errors."""
        if self.camera is None:
            raise KinesicError(f"{source} comes without intrinsics: {HOW_TO_PASS}")
        stored = stored[..., 0] if stored.ndim == 3 and stored.shape[2] == 1 else stored
        if stored.ndim != 2 or stored.dtype.itemsize == 1 or stored.dtype.kind not in "iuf":
            raise not_depth(source)
        check_frame_size(stored.shape[::-1], source)
        if not stored.size or max(stored.shape) >= 2**15:
            raise KinesicError(f"{source} has a frame of {stored.shape[1]} x {stored.shape[0]}")
        unit = self.unit or (1000.0 if stored.dtype.kind == "f" else 1.0)
        if stored.dtype.kind == "u" and stored.dtype.itemsize == 2:
            values = np.ascontiguousarray(stored, np.uint16)
        else:
            values = np.where((stored > 0) & (stored < 1e9), stored, 0).astype(np.float32, "C")
        return DepthImage(values, self.camera, unit, unit_is_assumed=self.unit is None)


def not_depth(source: Path | str) -> KinesicError:
    """The error for a source that holds ordinary pictures."""
    return KinesicError(
        f"{source} is 8-bit or colour, which has lost the distances: "
        "pass the 16-bit or float depth that the camera recorded"
    )


def check_sense(images: list[DepthImage], source: Path | str) -> None:
    """Raise a KinesicError if the intrinsics or the depth unit are implausible for `images`."""
    check_camera(images[0].camera, images[0].size, source)
    samples = [image.millimetres((80, 60)) for image in images]
    nearest = [np.percentile(depth[depth > 0], 5) for depth in samples if depth.any()]
    low, high = _PLAUSIBLE_NEAREST_MM
    if nearest and not any(low <= distance <= high for distance in nearest):
        if looks_like_infrared(images):
            raise KinesicError(f"{infrared_error(source)}. If it is depth, {_HOW_TO_SCALE}")
        raise KinesicError(
            f"the nearest things in {source} would be {nearest[0] / 1000:.4g} m away: "
            + _HOW_TO_SCALE
        )


def check_camera(camera: Camera, size: Size, source: Path | str) -> None:
    """Raise a KinesicError if the intrinsics are implausible for frames of this size."""
    width, height = size
    fov = np.degrees(2 * np.arctan(np.array([width / camera.fx, height / camera.fy]) / 2))
    centred = 0.3 < camera.cx / width < 0.7 and 0.3 < camera.cy / height < 0.7
    if camera.size not in (None, (width, height)):
        stated = " x ".join(map(str, camera.size or ()))
        raise KinesicError(
            f"{source} has frames of {width} x {height}, but intrinsics for {stated}: {HOW_TO_PASS}"
        )
    if fov.max() > _MAX_FOV_DEGREES or fov.min() < _MIN_FOV_DEGREES or not (centred or camera.size):
        raise KinesicError(
            f"the intrinsics do not fit the {width} x {height} frames of {source}, "
            f"in pixels: {HOW_TO_PASS}"
        )
