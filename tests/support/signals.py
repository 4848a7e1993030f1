"""Tracks whose hands, head and expression follow given curves."""

import numpy as np

from kinesic.analysis.motion import Motion
from kinesic.core.face import EXPRESSION, FACE_ROTATION
from kinesic.core.hand import HANDS
from kinesic.core.rotation import from_angle_rows
from kinesic.core.series import Series
from kinesic.core.skeleton import WRISTS
from kinesic.synth.gesture_clip import minimum_jerk
from support.tracks import bodies, standing

_PIXELS_A_MILLIMETRE = 100 / 360


def plateau(time, start, end, ramp=0.1):
    """0, but 1 for a while. It is at a half at `start` and at `end`."""
    rise, fall = (minimum_jerk(np.clip((time - at) / ramp + 0.5, 0, 1)) for at in (start, end))
    return rise - fall


def with_channel(tracks, channel, values):
    values = np.asarray(values, np.float32)
    first = values.reshape(len(values), *channel.confidence_shape, -1)[..., 0]
    return tracks.with_series([Series.measured(channel, values, 0.9 + 0 * first)])


def turning(time, angles, xy=None, shot=None):
    """A body whose head has these yaws, pitches and rolls."""
    tracks = bodies(time, standing(len(time)) if xy is None else xy, shot=shot)
    return with_channel(tracks, FACE_ROTATION, from_angle_rows(np.asarray(angles, float)))


def signing(time, left=np.nan, right=np.nan):
    """A still body whose wrists carry hands of the rig, of (21, 3) or (frames, 21, 3)."""
    tracks = bodies(time, xy := standing(len(time)))
    for channel, wrist, points in zip(HANDS.values(), WRISTS, (left, right), strict=True):
        base = np.pad(xy[:, [wrist]], [(0, 0), (0, 0), (0, 1)]) + np.zeros((21, 1))
        tracks = with_channel(tracks, channel, base + _PIXELS_A_MILLIMETRE * np.asarray(points))
    return tracks


def expressive(time, shot=None, **signals):
    """A still head. `eyes` and `brows` stand for both sides."""
    for both, label in (("eyes", "eye_closure"), ("brows", "brow_raise")):
        if both in signals:
            signals |= dict.fromkeys((f"left_{label}", f"right_{label}"), signals[both])
    values = np.column_stack([signals.get(label, 0) + 0 * time for label in EXPRESSION.labels])
    values[np.isnan(values).any(axis=1)] = np.nan
    return with_channel(turning(time, np.zeros((len(time), 3)), shot=shot), EXPRESSION, values)


def assert_events(find, thresholds, tracks, expected, within=0.08):
    """`expected` has the tier, label, start and end of every event, in order of time."""
    found = sorted(find(Motion(tracks, 0), thresholds), key=lambda event: event.start)
    assert [(event.tier, event.label) for event in found] == [row[:2] for row in expected]
    for event, (*_, start, end) in zip(found, expected, strict=True):
        np.testing.assert_allclose((event.start, event.end), (start, end), atol=within)
        assert 0 < event.confidence <= 1
        assert event.start <= event.peak_time < event.end
    return found
