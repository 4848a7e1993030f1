"""Reading a source on a thread of its own, and keeping only its newest frame."""

import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Any, Self

Frames = Generator[tuple[float, Any], None, None]
"""Seconds since the first frame, and the image."""


@dataclass(frozen=True)
class Arrival:
    number: int
    time: float
    image: Any
    arrived: float


class Newest:
    def __init__(self, frames: Callable[[], Frames]) -> None:
        self.dropped = 0
        self._change = threading.Condition()
        self._waiting: Arrival | None = None
        self._is_over = False
        self._error: Exception | None = None
        self._reader = threading.Thread(target=self._read, args=(frames,), daemon=True)

    def _read(self, frames: Callable[[], Frames]) -> None:
        try:
            with closing(frames()) as source:
                for number, (seconds, image) in enumerate(source):
                    with self._change:
                        if self._is_over:
                            return
                        self.dropped += self._waiting is not None
                        self._waiting = Arrival(number, seconds, image, time.perf_counter())
                        self._change.notify()
        except Exception as error:
            self._error = error
        finally:
            with self._change:
                self._is_over = True
                self._change.notify()

    def __iter__(self) -> Iterator[Arrival]:
        while True:
            with self._change:
                self._change.wait_for(lambda: self._waiting or self._is_over)
                arrival, self._waiting = self._waiting, None
            if arrival is None:
                break
            yield arrival
        if self._error:
            raise self._error

    def __enter__(self) -> Self:
        self._reader.start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._change:
            self._is_over = True
        self._reader.join(2)
