"""Processing long arrays a few thousand rows at a time, so that temporaries stay small."""

from collections.abc import Callable, Iterator

import numpy as np

_ROWS = 4096


def blocks(count: int, rows: int = _ROWS) -> Iterator[slice]:
    return (slice(first, min(first + rows, count)) for first in range(0, count, rows))


def by_blocks(work: Callable[..., np.ndarray], *arrays: np.ndarray) -> np.ndarray:
    """`work(*arrays)`, for work that takes each row alone."""
    like = work(*(array[:0] for array in arrays))
    result = np.empty((len(arrays[0]), *like.shape[1:]), like.dtype)
    for rows in blocks(len(result)):
        result[rows] = work(*(array[rows] for array in arrays))
    return result
