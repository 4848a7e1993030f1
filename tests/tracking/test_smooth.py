import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinesic.body.track import series_of
from kinesic.core.channels import HEAD
from kinesic.core.rotation import angle_between, from_angles
from kinesic.core.series import Series
from kinesic.core.skeleton import WRISTS
from kinesic.synth.gesture_clip import Actor
from kinesic.tracking.cuts import find_cuts
from kinesic.tracking.smooth import fill_gaps, smoothed
from kinesic.tracking.smooth_series import smooth_series

WIDTH = 96


def performance(rate, noise=0.0):
    time = np.arange(0, 6, 1 / rate)
    truth = np.array([Actor(width=WIDTH).joints(moment) for moment in time])
    noisy = truth + np.random.default_rng(0).normal(0, noise, truth.shape)
    return time, truth, np.dstack([noisy, np.full(truth.shape[:2], 0.9)]).astype(np.float32)


@pytest.mark.parametrize("rate", [25, 60])
def test_calms_rest_and_keeps_peaks_without_lag(rate):
    time, truth, joints = performance(rate, noise=0.6)
    smooth_series(time, series_of(joints), WIDTH)
    resting = joints[time < 2, WRISTS[0], :2]
    assert np.diff(resting, axis=0).std() < 0.15 * 0.6 * 2**0.5
    speed, true_speed = (
        np.linalg.norm(np.diff(xy[:, WRISTS[1], :2], axis=0), axis=1) for xy in (joints, truth)
    )
    assert speed.max() > 0.96 * true_speed.max()
    assert np.argmax(np.correlate(speed, true_speed, "same")) == len(speed) // 2
    assert np.abs(joints[..., :2] - truth).max() < 0.04 * WIDTH


def test_repairs_one_frame_swaps():
    time, truth, joints = performance(30)
    for frame in (10, 12, 45):
        joints[frame, WRISTS] = joints[frame, WRISTS[::-1]]
    smooth_series(time, series := series_of(joints), WIDTH)
    assert np.abs(joints[..., :2] - truth).max() < 0.04 * WIDTH
    assert not series.filled.any()


@pytest.mark.parametrize(("rate", "longest"), [(25, 5), (30, 6), (60, 12)])
def test_fills_gaps_of_up_to_a_fifth_of_a_second(rate, longest):
    time = np.arange(100) / rate
    values = np.column_stack([time, 2 * time])
    values[[0, 99, *range(10, 10 + longest), *range(50, 51 + longest)]] = np.nan
    filled = fill_gaps(time, values)
    assert np.flatnonzero(filled).tolist() == list(range(10, 10 + longest))
    np.testing.assert_allclose(values[filled, 1], 2 * time[filled])
    assert np.isnan(values[:, 0]).sum() == longest + 3


@given(st.lists(st.floats(0.01, 0.08), min_size=30, max_size=60), st.floats(-30, 30))
def test_steady_motion_passes_unchanged_at_any_times(steps, speed):
    time = np.cumsum(steps)
    values = speed * time[:, None]
    inner = slice(10, -10)
    np.testing.assert_allclose(smoothed(time, values, 0.5, 20)[inner], values[inner], atol=0.1)


@given(st.lists(st.one_of(st.floats(-100, 100), st.just(np.nan)), max_size=40))
def test_smoothing_invents_nothing(numbers):
    values = np.reshape(numbers, (-1, 1))
    result = smoothed(np.arange(len(values)) / 30, values, 2, 20)
    np.testing.assert_array_equal(np.isnan(result), np.isnan(values))


def test_a_long_stretch_has_no_seams():
    rng, time = np.random.default_rng(0), np.arange(6000) / 30
    values = np.sin(time)[:, None] + rng.normal(0, 0.3, (6000, 9))
    whole = smoothed(time, values, 2, 20)
    for first in range(0, 6000, 400):
        near = slice(first, first + 500)
        alone = smoothed(time[near], values[near], 2, 20)
        np.testing.assert_allclose(whole[near][40:-40], alone[40:-40], atol=1e-5)


def test_heads_are_smoothed_through_the_profile_where_angles_jump():
    rng, time = np.random.default_rng(0), np.arange(90) / 30
    truth = np.array([from_angles(70 + 13 * moment, 0, 0) for moment in time])
    noisy = truth @ [from_angles(*rng.normal(0, 0.8, 3)) for _ in time]
    series = Series.measured(HEAD, result := noisy.copy(), np.full(90, 0.8))
    series[45:48] = Series.empty(HEAD, 3)
    smooth_series(time, series)
    assert np.flatnonzero(series.filled).tolist() == [45, 46, 47]
    assert angle_between(result, truth).mean() < 0.55 * angle_between(noisy, truth).mean()
    np.testing.assert_allclose(np.linalg.det(result), 1, atol=1e-5)


def test_cuts_stand_out_from_motion_and_from_repeated_frames():
    changes = np.resize([0.0, 0.05], 60)
    changes[[20, 23, 40]] = 0.6, 0.7, 0.2
    assert np.flatnonzero(find_cuts(changes)).tolist() == [20, 23, 40]
