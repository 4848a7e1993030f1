import numpy as np
import pytest
from support.signals import assert_events, plateau, turning, with_channel
from support.signer import plain_face
from support.tracks import standing

from kinesic.analysis.nods import NodThresholds, nod_events
from kinesic.core.face import FACE, FACE_ROTATION
from kinesic.core.rotation import from_angle_rows, from_angles
from kinesic.core.skeleton import EYES, NOSE, SHOULDERS

TIME = np.arange(300) / 25
YAW, PITCH, ROLL = np.eye(3)


def bobs(time, start, count, hertz=2.5):
    phase = np.clip((time - start) * hertz, 0, count)
    return (1 - np.cos(2 * np.pi * phase)) / 2


def check(tracks, expected, thresholds=None, within=0.08):
    return assert_events(nod_events, thresholds or NodThresholds(), tracks, expected, within)


@pytest.mark.parametrize("rate", [15, 25, 60])
@pytest.mark.parametrize("camera", [(0, 0, 0), (50, -20, 5)])
def test_nods_shakes_and_tilts_from_any_camera(rate, camera):
    time = np.arange(12 * rate) / rate
    angles = np.outer(8 * bobs(time, 1, 3), PITCH) + np.outer(14 * bobs(time, 4, 2), YAW)
    angles += np.outer(-16 * plateau(time, 7, 9, 0.3), ROLL)
    angles += np.random.default_rng(0).normal(0, 0.2, angles.shape)
    rotation = from_angles(*camera) @ from_angle_rows(angles)
    tracks = with_channel(turning(time, angles), FACE_ROTATION, rotation)
    expected = [("nods", "nod", 1, 2.2), ("shakes", "shake", 4, 4.8), ("tilts", "tilt", 7, 9)]
    check(tracks, expected, within=0.14)


def test_a_torso_that_turns_under_a_still_head_has_no_shake():
    xy = standing(len(TIME))
    swing = np.sin(2 * np.pi * 2 * TIME) * plateau(TIME, 2, 4)
    xy[:, SHOULDERS, 0] -= 6 * swing[:, None]
    xy[:, [NOSE, *EYES], 0] += 4 * swing[:, None]
    check(turning(TIME, np.zeros((len(TIME), 3)), xy), [])
    # The nose alone is fooled, and is still used for a face that was never measured.
    check(
        turning(TIME, np.full((len(TIME), 3), np.nan), xy), [("shakes", "shake", 2, 4)], None, 0.2
    )


def test_leaning_with_the_whole_trunk_is_no_tilt():
    lean = 15 * plateau(TIME, 3, 5, 0.5)
    points = (standing(len(TIME)) @ (1, 1j) - 320 - 260j) * np.exp(1j * np.radians(lean))[:, None]
    check(turning(TIME, np.outer(lean, ROLL), np.stack([points.real, points.imag], -1)), [])


def test_a_bowed_head_that_looks_aside_has_no_tilt():
    check(turning(TIME, np.outer(50 * plateau(TIME, 3, 5, 0.5), YAW) + 25 * PITCH), [])


def test_strokes_on_two_sides_of_a_cut_are_no_nod():
    angles = np.outer(10 * bobs(TIME, 2, 1), PITCH)
    check(turning(TIME, angles), [("nods", "nod", 2, 2.4)])
    check(turning(TIME, angles, shot=1 * (TIME > 2.2)), [])


def test_small_strokes_count_when_they_are_repeated():
    angles = np.outer(3 * bobs(TIME, 2, 1) + 3 * bobs(TIME, 6, 3, hertz=3), PITCH)
    check(turning(TIME, angles), [("nods", "nod", 6, 7)])


def test_a_small_face_needs_a_larger_nod():
    tracks = turning(TIME, np.outer(7 * bobs(TIME, 2, 1) + 16 * bobs(TIME, 6, 1), PITCH))
    both = [("nods", "nod", 2, 2.4), ("nods", "nod", 6, 6.4)]
    for scale, expected in ((2, both), (0.5, both[1:])):
        points = np.tile(scale * plain_face(), (len(TIME), 1, 1))
        check(with_channel(tracks, FACE, points), expected)


def test_a_jittery_still_head_has_no_event():
    time = np.arange(3000) / 25
    check(turning(time, np.random.default_rng(0).normal(0, 0.5, (len(time), 3))), [])


def test_a_small_nod_needs_a_lower_threshold_and_is_less_sure_than_a_large_one():
    tracks = turning(TIME, np.outer(2 * bobs(TIME, 2, 1) + 12 * bobs(TIME, 6, 1), PITCH))
    both = [("nods", "nod", 2, 2.4), ("nods", "nod", 6, 6.4)]
    check(tracks, both[1:])
    lower = NodThresholds(least_stroke_degrees=1, least_degrees_a_second=4)
    small, large = check(tracks, both, lower)
    assert small.confidence < large.confidence
