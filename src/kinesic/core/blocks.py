"""Processing long arrays a few thousand rows at a time, so that temporaries stay small."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import numpy as np

_ROWS, _CELLS = 4096, 1 << 19
_AHEAD = 2
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def blocks(count: int, rows: int = _ROWS) -> Iterator[slice]:
    return (slice(first, min(first + rows, count)) for first in range(0, count, rows))


def blocks_of_cells(count: int, columns: int, cells: int = _CELLS) -> Iterator[slice]:
    """The wider a table is, the fewer rows each has."""
    return blocks(count, max(cells // columns, 1))


def by_blocks(work: Callable[..., np.ndarray], *arrays: np.ndarray) -> np.ndarray:
    """`work(*arrays)`, for work that takes each row alone."""
    like = work(*(array[:0] for array in arrays))
    result = np.empty((len(arrays[0]), *like.shape[1:]), like.dtype)
    for rows in blocks(len(result)):
        result[rows] = work(*(array[rows] for array in arrays))
    return result


def worked_ahead(work: Callable[[_Item], _Result], items: Iterable[_Item]) -> Iterator[_Result]:
    """Like `map`, on two threads that keep just ahead of the caller."""
    with ThreadPoolExecutor(_AHEAD) as pool:
        begun: deque[Future[_Result]] = deque()
        for item in items:
            begun.append(pool.submit(work, item))
            if len(begun) > _AHEAD:
                yield begun.popleft().result()
        yield from (future.result() for future in begun)


class GrowingArray:
    """Blocks of rows end to end. It grows in place, so that joining them needs no copy."""

    def __init__(self) -> None:
        self._bytes, self._like = bytearray(), np.zeros(0)

    def append(self, rows: np.ndarray) -> None:
        self._like = np.empty((0, *rows.shape[1:]), rows.dtype)
        self._bytes += np.ascontiguousarray(rows).reshape(-1).data

    def take(self) -> np.ndarray:
        """All the rows, which it then lets go of."""
        joined, self._bytes = self._bytes, bytearray()
        return np.frombuffer(joined, self._like.dtype).reshape(-1, *self._like.shape[1:])
