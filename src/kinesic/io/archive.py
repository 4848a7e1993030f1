"""NumPy archives with a JSON header. Reading one never unpickles."""

import json
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from kinesic.core.errors import KinesicError

_HEADER = "kinesic"


def write_archive(path: Path, header: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
    with open(path, "wb") as file:
        text = np.frombuffer(json.dumps(header).encode(), np.uint8)
        np.savez(file, allow_pickle=False, **{_HEADER: text}, **arrays)


def read_archive(path: Path) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    try:
        with np.load(path, allow_pickle=False) as archive:
            arrays = dict(archive)
        return json.loads(arrays.pop(_HEADER).tobytes()), arrays
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise KinesicError(f"{path} is not a .npz file that kinesic wrote") from error
