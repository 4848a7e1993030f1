import numpy as np
import pytest

from kinesic.body.stillness import distinct


@pytest.mark.parametrize("channels", [3, 9])
def test_noise_is_passed_over_and_a_small_slow_change_is_not(channels):
    crops = np.random.default_rng(0).integers(98, 103, (6, 160, 160, channels), np.uint8)
    assert distinct(list(crops))[1] == [0] * 6
    for at, crop in enumerate(crops):
        crop[40:44, 80:84, -1] = 100 + 5 * at
    kept, rows = distinct(list(crops))
    assert rows == [0, 0, 0, 0, 1, 1]
    assert np.array_equal(kept, crops[[0, 4]])
