"""Picture files, alone and in folders."""

import re
from collections.abc import Collection
from pathlib import Path

import cv2
import numpy as np

from kinesic.core.errors import KinesicError
from kinesic.io.exposure import Exposure

PICTURE_SUFFIXES = {
    ".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".bmp", ".tif", ".tiff", ".avif", ".heic",
    ".heif", ".hif", ".jp2", ".ppm", ".pgm", ".pbm", ".pnm",
}  # fmt: skip
UNREADABLE_SUFFIXES = {
    ".jxl", ".psd", ".tga", ".exr", ".dng", ".cr2", ".cr3", ".nef", ".arw", ".raf", ".orf", ".rw2",
}  # fmt: skip
"""Pictures that get an empty row and a message. Of a raw photo, OpenCV would read the preview."""


def read_picture(path: Path, mode: int | None = None) -> np.ndarray:
    """Read (height, width, 3) upright RGB bytes; or use one of OpenCV's modes."""
    if mode is not None:
        return _readable(_decoded(path, mode), path)
    pixels = read_at_full_depth(path)
    return pixels if pixels.dtype == np.uint8 else Exposure.of(pixels).rgb(pixels)


def read_at_full_depth(path: Path) -> np.ndarray:
    """Read upright RGB bytes; or, of more than 8 bits, grey or RGB values as they are stored."""
    if path.suffix.lower() in UNREADABLE_SUFFIXES:
        raise KinesicError(f"{path} is in a format that cannot be read: export it as JPEG or PNG")
    stored = _decoded(path, cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH)
    if stored is None:
        # By content, since phones and chat programs also give HEIC photos the suffix .jpg.
        from kinesic.io.heif import read_heif

        return _readable(read_heif(path), path)
    if stored.dtype == np.uint8:
        return cv2.cvtColor(stored, cv2.COLOR_GRAY2RGB if stored.ndim == 2 else cv2.COLOR_BGR2RGB)
    return stored if stored.ndim == 2 else np.ascontiguousarray(stored[..., 2::-1])


def _decoded(path: Path, mode: int) -> np.ndarray | None:
    try:
        return cv2.imdecode(np.fromfile(path, np.uint8), mode)
    except (cv2.error, OSError):
        return None


def _readable(picture: np.ndarray | None, path: Path) -> np.ndarray:
    if picture is None:
        raise KinesicError(f"{path} is not a readable picture")
    return picture


def write_picture(path: Path, picture: np.ndarray) -> None:
    """Write an RGB or grey picture, in the format that the suffix names."""
    path.write_bytes(picture_bytes(picture, path.suffix))


def picture_bytes(picture: np.ndarray, suffix: str, quality: int = 95) -> bytes:
    """Encode an RGB or grey picture in the format of `suffix`. `quality` applies to JPEG."""
    stored = picture if picture.ndim == 2 else cv2.cvtColor(picture, cv2.COLOR_RGB2BGR)
    settings = [cv2.IMWRITE_JPEG_QUALITY, quality] if suffix == ".jpg" else []
    return cv2.imencode(suffix, stored, settings)[1].tobytes()


def files_in(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """The visible files with these suffixes, in natural order: frame2 before frame10."""
    found = [
        path
        for path in folder.iterdir()
        if path.suffix.lower() in suffixes and not path.name.startswith(".")
        # A link that leads nowhere is a picture that is missing, which reading it will report.
        if path.is_file() or not path.exists()
    ]
    return sorted(found, key=lambda path: (natural_key(path.stem), path.name))


def natural_key(name: str) -> list[str | int]:
    """A sort key that ignores case and compares runs of digits as numbers."""
    parts = re.split(r"([0-9]+)", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]
