import numpy as np
import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.commands import assert_refused, kinesic
from support.tables import event_table, frame_table
from support.tracks import STANDING, bodies, heads, standing

from kinesic.analysis.events import runs_of
from kinesic.analysis.gesture_space import zones_of
from kinesic.analysis.measures import events_of
from kinesic.analysis.motion import motions_in
from kinesic.analysis.scale import body_scale
from kinesic.core.rotation import from_angles
from kinesic.synth.gesture_clip import minimum_jerk

LEFT, RIGHT = 7, 8


def reach(time, start, seconds):
    return minimum_jerk(np.clip((time - start) / seconds, 0, 1))


@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1))
def test_runs_cover_the_flags_and_stop_at_breaks(pairs):
    flags, breaks = np.array(pairs).T
    runs = runs_of(flags, breaks)
    assert [at for run in runs for at in range(len(flags))[run]] == np.flatnonzero(flags).tolist()
    assert not any(breaks[run][1:].any() for run in runs)
    assert all(run.start == 0 or breaks[run.start] or not flags[run.start - 1] for run in runs)


@pytest.mark.parametrize(("rate", "width"), [(25, 40), (60, 300), (None, 100)])
def test_a_circle_has_its_known_derivatives_at_any_rate_and_size(rate, width):
    steps = np.full(200, 1 / rate) if rate else np.random.default_rng(0).uniform(0.01, 0.03, 200)
    time, xy, spin = np.cumsum(steps), standing(200, width), 4.0
    xy[:, LEFT] += 0.5 * width * np.column_stack([np.cos(spin * time), np.sin(spin * time)])
    frames = frame_table(bodies(time, xy))[30:-30]
    for order, name in enumerate(("speed", "acceleration", "jerk"), 1):
        np.testing.assert_allclose(frames[f"left_wrist_{name}"], 0.5 * spin**order, rtol=0.08)
    assert frames.right_wrist_speed.max() == 0
    np.testing.assert_allclose(frames.shoulder_width, width, rtol=1e-4)


def test_a_head_turning_steadily_has_that_angular_speed_under_any_camera():
    time = np.arange(60) / 30
    tracks = heads(time, np.outer(time, (40, 0, 0)), tilt=from_angles(10, 30, 20))
    frames = frame_table(tracks)[10:-10]
    np.testing.assert_allclose(frames.angular_speed, 40, rtol=0.01)
    assert frames.angular_acceleration.max() < 1
    assert frames.linear_speed.max() == 0


@pytest.mark.parametrize("degrees", [0, 30, 50, 70, 88])
def test_the_scale_holds_side_on(degrees):
    turned = STANDING * (np.cos(np.radians(degrees)), 1) * 80
    assert body_scale(turned[None]) == pytest.approx(80, rel=0.1)


def test_each_shot_has_its_own_scale_and_a_cut_is_no_movement():
    xy = np.concatenate([standing(50, 60), standing(50, 150)])
    tracks = bodies(np.arange(100) / 25, xy, shot=np.arange(100) // 50)
    frames = frame_table(tracks)
    np.testing.assert_allclose(frames.shoulder_width, np.repeat([60, 150], 50), rtol=1e-4)
    assert frames.filter(like="speed").max().max() == 0


@pytest.mark.parametrize("gap", ["empty", "filled", "dropped", "none"])
def test_a_jump_across_a_gap_is_no_movement(gap):
    time, xy, filled = np.arange(100) / 25, standing(100), np.zeros((100, 11), bool)
    xy[:, LEFT, 1] -= 120 * np.clip((np.arange(100) - 47) / (1 if gap == "none" else 5), 0, 1)
    filled[48:52, LEFT] = gap == "filled"
    if gap == "empty":
        xy[48:52, LEFT] = np.nan
    kept = np.r_[:46, 54:100] if gap == "dropped" else np.arange(100)
    tracks = bodies(time[kept], xy[kept], filled=filled[kept])
    assert frame_table(tracks).left_wrist_speed.max() < 1e-6
    assert "movement" not in set(event_table(tracks).label)


@pytest.mark.parametrize("rate", [25, 60])
def test_events_have_their_known_measures(rate):
    time = np.arange(7 * rate) / rate
    xy = standing(len(time))
    xy[:, [LEFT, RIGHT], 1] -= 100 * (reach(time, 1, 0.6) - reach(time, 5, 0.6))[:, None]
    xy[:, LEFT, 0] -= 30 * (reach(time, 3, 0.35) + reach(time, 3.3, 0.35))
    events = event_table(bodies(time, xy))
    left = events[events.tier == "left_hand"].reset_index()
    assert left.label.tolist() == ["movement", "hold", "movement", "hold", "movement"]
    np.testing.assert_allclose(left.start, [1, 1.6, 3, 3.65, 5], atol=0.08)
    np.testing.assert_allclose(left["size"][[0, 2]], [1, 0.6], atol=0.03)
    assert left.peak_speed[0] == pytest.approx(1.875 / 0.6, rel=0.06)
    assert left.sub_movements[[0, 2]].tolist() == [1, 2]
    np.testing.assert_allclose(left.symmetry[[0, 2]], [1, 0], atol=1e-3)
    assert left.zone[3] == "centre-centre"
    np.testing.assert_allclose(events[events.tier == "rest"].end, [1, 7], atol=0.08)


def test_zones_are_named_from_the_persons_own_side():
    places = np.array([[0, 0.5], [0.4, 0.2], [0.7, 0.5], [-0.7, -0.5], [0, 2], [np.nan, 0]])
    assert zones_of(places, np.ones(6, bool)).tolist() == [
        "centre-centre", "centre", "periphery left", "periphery upper right",
        "extreme periphery lower", "",
    ]  # fmt: skip
    assert zones_of(places[2:3], np.zeros(1, bool)).tolist() == ["periphery right"]


def test_a_head_nods_and_shakes_but_a_glance_is_neither():
    time = np.arange(300) / 30
    pitch = 12 * (reach(time, 1, 0.25) - reach(time, 1.25, 0.25))
    yaw = 12 * (reach(time, 3, 0.25) - 2 * reach(time, 3.25, 0.25) + reach(time, 3.5, 0.25))
    yaw += 50 * (reach(time, 6, 0.4) - reach(time, 6.5, 0.4))
    tracks = heads(time, np.column_stack([yaw, pitch, 0 * yaw]), tilt=from_angles(20, 25, 60))
    events = events_of(motions_in(tracks)[0])
    assert [event.label for event in events] == ["nod", "shake"]
    np.testing.assert_allclose([[e.start, e.end] for e in events], [[1, 1.5], [3, 3.75]], atol=0.08)


@pytest.mark.parametrize("frames", [1, 2, 40])
def test_the_command_copes_with_nobody(tmp_path, frames):
    bodies(np.arange(frames) / 25, standing(frames) * np.nan).save(tmp_path / "a.csv")
    result = kinesic("measure", "a.csv", cwd=tmp_path)
    note, *written = result.stderr.splitlines()
    assert "--recording" in note
    assert written == ["Wrote a-measures.csv", "Wrote a-events.csv"]
    assert pandas.read_csv(tmp_path / "a-measures.csv").nose_speed.isna().all()
    assert pandas.read_csv(tmp_path / "a-events.csv").label.tolist() == ["lost"]
    assert_refused(kinesic("measure", "a.csv", "-o", "a.csv", "--overwrite", cwd=tmp_path), "input")
