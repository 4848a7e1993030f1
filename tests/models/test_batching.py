import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinesic.models.batching import MOST_CROPS, BatchingRunner


def crops(count, value, side=2):
    return np.full((count, side, side, 1), value, np.uint8)


class BusyDevice:
    """Holds its first batch until all the other calls are in the queue."""

    def __init__(self, calls, fails=False):
        self.calls, self.fails, self.batches = calls, fails, []
        self.runner = BatchingRunner(self)

    def __call__(self, pixels):
        while not self.batches and len(self.runner._waiting) < len(self.calls):
            threading.Event().wait(0.001)
        self.batches.append(len(pixels))
        if self.fails and len(self.batches) > 1:
            raise MemoryError
        return {"value": pixels[:, 0, 0, 0]}

    def answers(self):
        with ThreadPoolExecutor(len(self.calls) + 1) as pool:
            pool.submit(self.runner, crops(1, 0))
            while not self.runner._is_busy:
                threading.Event().wait(0.001)
            return [pool.submit(self.runner, pixels) for pixels in self.calls]


@given(st.lists(st.tuples(st.integers(1, 100), st.integers(1, 2)), min_size=1, max_size=8))
def test_each_call_gets_its_own_rows(shapes):
    device = BusyDevice([crops(count, at, side) for at, (count, side) in enumerate(shapes)])
    for at, (answer, (count, _)) in enumerate(zip(device.answers(), shapes, strict=True)):
        assert answer.result()["value"].tolist() == [at] * count
    assert max(device.batches) <= MOST_CROPS


def test_calls_that_wait_share_batches():
    device = BusyDevice([crops(8, at) for at in range(40)])
    device.answers()
    assert device.batches == [1, 256, 64]


def test_a_failure_reaches_every_call_of_its_batch():
    for answer in BusyDevice([crops(8, at) for at in range(3)], fails=True).answers():
        with pytest.raises(MemoryError):
            answer.result()
