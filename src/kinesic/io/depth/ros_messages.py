"""The pixels and intrinsics in ROS messages, and in RealSense's dialects of them."""

import struct
from typing import Any

import cv2
import numpy as np

from kinesic.core.camera import Camera
from kinesic.io.depth.intrinsics import camera_of_matrix, rectified_camera
from kinesic.io.depth.rvl import decode_rvl

ENCODINGS = {"16UC1": "u2", "mono16": "u2", "Z16": "u2", "32FC1": "f4"}
_COMPRESSION_HEADER = struct.Struct("<iff")
_PNG = b"\x89PNG"


def is_depth(message: Any) -> bool:
    """Whether an `Image` or `CompressedImage` message holds depth."""
    if hasattr(message, "encoding"):
        return message.encoding in ENCODINGS
    return (
        message.format.partition(";")[0].strip() in ENCODINGS or "compressedDepth" in message.format
    )


def pixels_of(message: Any) -> np.ndarray:
    """An image message's stored values (height, width). Raises ValueError if it is damaged."""
    if hasattr(message, "encoding"):
        dtype = np.dtype((">" if message.is_bigendian else "<") + ENCODINGS[message.encoding])
        rows = message.data.reshape(message.height, message.step)
        return np.ascontiguousarray(rows[:, : message.width * dtype.itemsize]).view(dtype)
    header = 0 if message.data[:4].tobytes() == _PNG else _COMPRESSION_HEADER.size
    packed = message.data[header:]
    is_rvl = message.format.rstrip().endswith("rvl")
    stored = decode_rvl(packed) if is_rvl else cv2.imdecode(packed, cv2.IMREAD_UNCHANGED)
    if stored is None:
        raise ValueError("not a PNG picture")
    if header and message.format.startswith("32FC1"):
        # Floats are stored as quantised inverse depth.
        _, scale, offset = _COMPRESSION_HEADER.unpack_from(message.data)
        with np.errstate(divide="ignore"):
            return np.where(stored > 0, scale / (stored.astype(np.float32) - offset), 0)
    return stored


def stamp_of(message: Any) -> int:
    """A message's timestamp in nanoseconds."""
    return message.header.stamp.sec * 10**9 + message.header.stamp.nanosec


def camera_of(message: Any, rectified: bool) -> Camera | None:
    """The camera in a `CameraInfo` message, or None if it is uncalibrated."""
    matrix, terms = (message.k, message.d) if hasattr(message, "k") else (message.K, message.D)
    if not matrix.any():
        return None
    matrix = np.append(matrix[:8], 1.0)  # RealSense leaves the last entry at 0.
    if rectified:
        projection = message.p if hasattr(message, "p") else message.P
        return rectified_camera(projection, matrix, message.width, message.height)
    return camera_of_matrix(matrix, terms, message.width, message.height, message.distortion_model)
