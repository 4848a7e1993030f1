"""Picture files, alone and in folders."""

import re
from collections.abc import Collection
from pathlib import Path

import cv2
import numpy as np

from kinesic.core.errors import KinesicError

PICTURE_SUFFIXES = {".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff", ".avif", ".ppm"}


def read_picture(path: Path, mode: int = cv2.IMREAD_COLOR_RGB) -> np.ndarray:
    """Read (height, width, 3) RGB bytes, upright by EXIF; or use another of OpenCV's modes."""
    try:
        picture = cv2.imdecode(np.fromfile(path, np.uint8), mode)
    except (cv2.error, OSError):
        picture = None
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
        if path.suffix.lower() in suffixes and not path.name.startswith(".") and path.is_file()
    ]
    return sorted(found, key=lambda path: (natural_key(path.stem), path.name))


def natural_key(name: str) -> list[str | int]:
    """A sort key that ignores case and compares runs of digits as numbers."""
    parts = re.split(r"([0-9]+)", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]
