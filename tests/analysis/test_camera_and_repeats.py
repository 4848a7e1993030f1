"""How a performance was filmed and stored changes none of its measures."""

import numpy as np
import pytest
from support.tables import event_table, frame_table
from support.tracks import bodies, heads, performed, standing

from kinesic.analysis.measures import events_of
from kinesic.analysis.motion import Motion
from kinesic.core.skeleton import HIPS, SHOULDERS, WRISTS
from kinesic.evaluate.events import matched
from kinesic.synth.performance import WIDTH, Performance

PERFORMANCE = Performance(1, 30)
TIME = np.arange(750) / 25


def wave(hertz, phase=0.0):
    return np.sin(2 * np.pi * hertz * TIME + phase)


def ramp(start, end):
    return np.clip((TIME - start) / (end - start), 0, 1)


CAMERAS = {
    "sway": (20 * wave(0.9) + 15j * wave(1.3, 1), np.exp(0.05j * wave(1.1, 2))),
    "pan": (2000 * ramp(2, 28) * (1 + 0.5j), 1 + 0 * TIME),
    "fast zoom": (0 * TIME, 2.5 ** (ramp(8, 9.5) - ramp(20, 22))),
    "slow zoom": (0 * TIME, 2 ** ramp(0, 30)),
}
"""As complex numbers: the picture's shift in pixels, and the factor that zooms and rolls it."""


def filmed(xy, camera):
    shift, factor = CAMERAS[camera]
    points = (xy @ (1, 1j) - (300 + 200j)) * factor[:, None] + shift[:, None]
    return np.stack([points.real, points.imag], axis=-1)


def labels(tracks):
    return [event.label for event in events_of(Motion(tracks, 0))]


@pytest.mark.parametrize("camera", CAMERAS)
def test_a_moving_camera_makes_no_gesture_and_no_nod(camera):
    xy = filmed(standing(len(TIME)), camera)
    xy[100:140, SHOULDERS[0]] = xy[300:310, SHOULDERS] = np.nan
    assert labels(bodies(TIME, xy)) == ["rest"]


@pytest.mark.parametrize("camera", CAMERAS)
def test_a_moving_camera_hides_no_gesture_and_no_nod(camera):
    found = events_of(Motion(bodies(TIME, filmed(performed(PERFORMANCE, 25).xy[:, 0], camera)), 0))
    assert matched(PERFORMANCE.events, found) == len(found) == len(PERFORMANCE.events)


@pytest.mark.parametrize("camera", ["fast zoom", "slow zoom"])
def test_the_scale_follows_a_zoom_that_loses_the_hips(camera):
    xy, zoom = filmed(performed(PERFORMANCE, 25).xy[:, 0], camera), CAMERAS[camera][1]
    xy[np.ix_(zoom > 1.5, HIPS)] = np.nan
    widths = frame_table(bodies(TIME, xy)).shoulder_width
    np.testing.assert_allclose(widths, WIDTH * zoom, rtol=0.05)


def test_turning_side_on_is_no_zoom():
    xy = standing(len(TIME))
    xy[..., 0] *= 1 - 0.7 * ramp(20, 22)[:, None]
    np.testing.assert_allclose(frame_table(bodies(TIME, xy)).shoulder_width, 100, 0.01)


def test_leaning_over_hands_that_lie_still_is_no_gesture():
    xy = standing(len(TIME))
    xy[..., 0] += 50 * (ramp(5, 5.5) - ramp(9, 9.5))[:, None]
    xy[:, WRISTS] = xy[0, WRISTS]
    assert labels(bodies(TIME, xy)) == ["rest"]


RATES = [(10, 25), (10, 30), (10, 60), (12.5, 25), (12.5, 30), (24, 25), (24, 30), (24, 60)]


def stored(true_rate, rate, seconds):
    """The stored frames' times, and the true frame that each shows."""
    time = np.arange(round(seconds * rate)) / rate
    return time, np.floor(time * true_rate + 1e-6).astype(int)


@pytest.mark.parametrize(("noise", "tolerance"), [(0.01, 0.02), (0, 0.12)])
@pytest.mark.parametrize(("true_rate", "rate"), RATES)
def test_repeated_frames_give_the_events_of_the_true_rate(true_rate, rate, noise, tolerance):
    """Without noise, the exact holds hide the pattern of repeats for most of the time."""
    exact, (time, shown) = performed(PERFORMANCE, true_rate), stored(true_rate, rate, 30)
    slow = bodies(exact.time, np.random.default_rng(0).normal(exact.xy[:, 0], noise))
    expected, found = (
        event_table(tracks).sort_values(["tier", "start"])
        for tracks in (slow, bodies(time, slow.xy[shown, 0]))
    )
    assert found.label.tolist() == expected.label.tolist()
    np.testing.assert_allclose(found.start, expected.start, atol=1 / true_rate + 1 / rate)
    moves = (expected.label == "movement").to_numpy()
    np.testing.assert_allclose(found.peak_speed[moves], expected.peak_speed[moves], tolerance)
    assert found.duration[moves].sum() == pytest.approx(expected.duration[moves].sum(), rel=0.06)


@pytest.mark.parametrize(("true_rate", "rate"), RATES)
def test_a_steady_turn_with_repeated_frames_has_a_steady_speed_in_every_row(true_rate, rate):
    time, shown = stored(true_rate, rate, 8)
    frames = frame_table(heads(time, np.outer(shown / true_rate - 4, (20, 0, 0))))
    assert frames.frame.tolist() == list(range(len(time)))
    np.testing.assert_allclose(frames.angular_speed, 20, rtol=0.03)


@pytest.mark.parametrize("repeats", [1, 3])
def test_a_short_exact_hold_stays_a_hold(repeats):
    steps = np.repeat([0, 1, 0, 1, 0], np.array([60, 30, 15, 30, 60]) // repeats)
    xy = standing(195)
    xy[:, WRISTS[0], 1] -= np.repeat(1.5 * repeats * np.cumsum(steps), repeats)
    events = event_table(bodies(np.arange(195) / 60, xy))
    assert events[events.tier == "left_hand"].label.tolist()[:3] == ["movement", "hold", "movement"]
