import numpy as np
import pytest

from kinesic.body.stillness import select_key_crops


def crops_with(levels, channels=3):
    crops = np.random.default_rng(0).integers(98, 103, (len(levels), 160, 160, channels), np.uint8)
    crops[:, 40:44, 80:84, -1] = np.reshape(levels, (-1, 1, 1))
    return crops


@pytest.mark.parametrize("channels", [3, 9])
def test_noise_is_passed_over_and_a_small_slow_change_is_not(channels):
    assert select_key_crops(crops_with([100] * 6, channels))[0] == [0]
    kept, pairs = select_key_crops(crops_with(range(100, 136, 6), channels))
    assert kept == [0, 4]
    assert pairs.tolist() == [[0, 0]] * 4 + [[1, 1]] * 2


def test_a_steady_change_is_blended_and_a_turn_is_not():
    kept, pairs = select_key_crops(crops_with([60, 110, 160, 220, 160, 220]))
    assert kept == [0, 2, 3, 4, 5]
    assert pairs.tolist() == [[0, 0], [0, 1], [1, 1], [2, 2], [3, 3], [4, 4]]
