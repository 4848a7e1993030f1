"""NumPy archives with a JSON header. Reading one never unpickles."""

import io
import json
import math
import zipfile
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from kinesic.core.errors import KinesicError

Packed = tuple[dict[str, Any], dict[str, np.ndarray]]
"""A header, and arrays."""

_HEADER_NAME = "kinesic"
_MAX_COMPRESSION = 200


def write_archive(
    target: Path | BinaryIO, header: dict[str, Any], arrays: dict[str, np.ndarray]
) -> None:
    """Write an uncompressed `.npz` file. The same content always gives the same bytes."""
    text = np.frombuffer(json.dumps(header).encode(), np.uint8)
    with zipfile.ZipFile(target, "w") as archive:
        for name, values in {_HEADER_NAME: text, **arrays}.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, values, allow_pickle=False)


def read_archive(source: Path | bytes) -> Packed:
    """Read the header and arrays that `write_archive` wrote. Anything else is a KinesicError."""
    size = len(source) if isinstance(source, bytes) else source.stat().st_size
    try:
        with zipfile.ZipFile(
            io.BytesIO(source) if isinstance(source, bytes) else source
        ) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MAX_COMPRESSION * size:
                raise ValueError("its members are implausibly large")
            arrays = {
                m.filename.removesuffix(".npy"): _read_array(archive, m) for m in archive.infolist()
            }
        return json.loads(arrays.pop(_HEADER_NAME).tobytes()), arrays
    except Exception as error:  # The readers of ZIP, NumPy and JSON raise a dozen kinds.
        name = source if isinstance(source, Path) else "this"
        raise KinesicError(f"{name} is not a .npz file that kinesic wrote") from error


def _read_array(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> np.ndarray:
    with archive.open(member) as file:
        np.lib.format.read_magic(file)
        shape, _, dtype = np.lib.format.read_array_header_1_0(file)
        if math.prod(shape) * dtype.itemsize > member.file_size:
            raise ValueError("an array's shape exceeds its data")
        file.seek(0)
        return np.load(file, allow_pickle=False)
