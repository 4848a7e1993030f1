"""Telling recordings apart by their content, without reading them whole."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path

_BLOCKS, _BLOCK_BYTES = 16, 2**15


def fingerprint_of(files: Sequence[Path]) -> str:
    """A digest of sizes and of evenly spread blocks. Names, dates and rights do not count."""
    digest = hashlib.sha256(str(len(files)).encode())
    for index in _spread(len(files) - 1, _BLOCKS):
        with open(files[index], "rb") as file:
            size = file.seek(0, os.SEEK_END)
            digest.update(str(size).encode())
            for start in _spread(max(size - _BLOCK_BYTES, 0), max(_BLOCKS // len(files), 2)):
                file.seek(start)
                digest.update(file.read(_BLOCK_BYTES))
    return digest.hexdigest()[:24]


def _spread(last: int, count: int) -> list[int]:
    return sorted({step * last // (count - 1) for step in range(count)}) if last >= 0 else []
