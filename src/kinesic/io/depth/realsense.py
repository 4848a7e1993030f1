"""What the RealSense SDK writes into its recordings in ways of its own."""

import sys
from typing import Any

from kinesic.core.camera import Camera
from kinesic.core.errors import KinesicError, needs_extra
from kinesic.core.recording import MAX_FRAME_PIXELS
from kinesic.io.depth.intrinsics import HOW_TO_PASS, camera_of_fields

_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_MAX_MESSAGE_BYTES = 4 * MAX_FRAME_PIXELS


def unpacked(message: bytes) -> bytes:
    """With compression on, SDK 2.58 makes each message a zstd frame, and declares it nowhere."""
    if message[:4] != _ZSTD_MAGIC:
        return message
    with needs_extra("ros"):
        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd
    try:
        return zstd.ZstdDecompressor().decompress(message, _MAX_MESSAGE_BYTES)
    except zstd.ZstdError:
        return message


def stream_of(image_topic: str) -> str:
    """The topic under which an image's intrinsics and metadata lie."""
    return image_topic.partition("/image/")[0]


def camera_of(message: Any) -> Camera:
    """The camera in a stream's `camera_info` string."""
    fields: dict[str, Any] = _fields(message)
    try:
        return camera_of_fields(fields | {"coeffs": fields.get("coeffs", "0").split(",")})
    except (KeyError, ValueError) as error:
        raise KinesicError(f"the recording's own intrinsics are damaged: {HOW_TO_PASS}") from error


def capture_time(metadata: Any) -> int | None:
    """The camera's timestamp in nanoseconds, from a frame's metadata string."""
    try:
        return round(float(_fields(metadata)["timestamp"]) * 1e6)
    except (KeyError, ValueError):
        return None


def _fields(message: Any) -> dict[str, str]:
    return dict(part.partition("=")[::2] for part in str(getattr(message, "data", "")).split(";"))
