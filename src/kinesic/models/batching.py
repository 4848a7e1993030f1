"""Gathering the crops of many threads into one batch, for a device that likes large ones."""

import threading
from concurrent.futures import Future
from dataclasses import dataclass, field

import numpy as np

from kinesic.models.runner import Outputs, Runner

MOST_CROPS = 256


@dataclass(eq=False)
class _Call:
    pixels: np.ndarray
    answer: Future[Outputs] = field(default_factory=Future)


class BatchingRunner:
    """Calls queue up while the device is busy. The next thread to get it serves all that wait.

    So nobody waits for a timer, and a lone caller is as fast as without the queue.
    """

    def __init__(self, runner: Runner) -> None:
        self._runner, self._changed = runner, threading.Condition()
        self._waiting: list[_Call] = []
        self._is_busy = False

    def __call__(self, pixels: np.ndarray) -> Outputs:
        call = _Call(pixels)
        with self._changed:
            self._waiting.append(call)
            self._changed.wait_for(lambda: call.answer.done() or not self._is_busy)
            if call.answer.done():
                return call.answer.result()
            self._is_busy, batch = True, self._take_with(call)
        try:
            self._serve(batch)
        except BaseException as error:
            for served in batch:
                served.answer.set_exception(error)
        with self._changed:
            self._is_busy = False
            self._changed.notify_all()
        return call.answer.result()

    def _take_with(self, first: _Call) -> list[_Call]:
        batch, crops = [first], len(first.pixels)
        for call in self._waiting:
            fits = call.pixels.shape[1:] == first.pixels.shape[1:]
            if call is not first and fits and crops + len(call.pixels) <= MOST_CROPS:
                batch.append(call)
                crops += len(call.pixels)
        self._waiting = [call for call in self._waiting if call not in batch]
        return batch

    def _serve(self, batch: list[_Call]) -> None:
        outputs, start = self._runner(np.concatenate([call.pixels for call in batch])), 0
        for call in batch:
            rows = slice(start, start := start + len(call.pixels))
            call.answer.set_result({name: values[rows] for name, values in outputs.items()})
