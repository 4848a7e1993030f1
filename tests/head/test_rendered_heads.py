"""The shipped networks, on rendered sitters whose poses are known."""

import numpy as np
import pandas as pd
import pytest
from support.clips import read_all
from support.commands import kinesic as run
from support.depth import LENS, RATE, SITTER, pose_errors, sitter_frames, write_folder

import kinesic
from kinesic.core.channels import NOSE_TIP
from kinesic.core.rotation import angle_between, from_angles, nearest_rotation, rigid
from kinesic.synth.head_clip import CAMERA, HeadClip, record, sensor_around

TIMES = np.arange(6 * RATE) / RATE
TRUTH = np.array([SITTER.pose(time) for time in TIMES])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_folder(tmp_path_factory.mktemp("sitter"), sitter_frames())


def less_offset(tracks, truth):
    turns = truth[:, :3, :3].transpose(0, 2, 1) @ tracks.rotation[:, 0]
    return angle_between(turns, nearest_rotation(turns.mean(axis=0))).mean()


def film(folder, clips, times, sensor=None, seed=0):
    rng = np.random.default_rng(seed)
    frames = [record([clip.scene(time) for clip in clips], rng, sensor).values for time in times]
    return write_folder(folder, frames)


def test_poses_are_the_rendered_ones(folder):
    tracks = kinesic.track_head(folder, fps=RATE)
    degrees, millimetres = pose_errors(tracks, TRUTH)
    assert tracks.people.tolist() == [0]
    assert degrees.mean() < 4
    assert degrees.max() < 8
    assert millimetres.max() < 10
    assert tracks == kinesic.track_head(folder, fps=RATE, threads=1)


def test_the_accurate_model_is_more_accurate(folder):
    default, accurate = (
        less_offset(kinesic.track_head(folder, fps=RATE, model=model), TRUTH)
        for model in (None, "accurate")
    )
    assert accurate < 0.7 * default


def test_recovers_after_a_loss_and_invents_nothing_in_it(tmp_path):
    frames = list(sitter_frames()[:45])
    frames[15:30] = [record([], np.random.default_rng(0)).values] * 15
    tracks = kinesic.track_head(write_folder(tmp_path, frames), fps=RATE)
    degrees, _ = pose_errors(tracks, TRUTH[:45])
    assert tracks.people.tolist() == [0]
    assert np.flatnonzero(np.isnan(degrees)).tolist() == list(range(15, 30))
    assert np.nanmax(degrees) < 8


@pytest.mark.parametrize("zero", [True, (0, 1)])
def test_zero_makes_a_tilted_camera_not_matter(tmp_path, zero):
    tilt = from_angles(20, -25, 10)
    sensor = rigid(tilt, np.subtract(SITTER.place, tilt @ SITTER.place))
    tracks = kinesic.track_head(film(tmp_path, [SITTER], TIMES[:45], sensor), fps=RATE, zero=zero)
    degrees, millimetres = pose_errors(tracks, np.linalg.inv(TRUTH[0]) @ TRUTH[:45])
    assert degrees.mean() < 2
    assert millimetres.mean() < 4


def test_lens_distortion_is_applied(tmp_path):
    lens = kinesic.Camera(300, 300, 240, 180, (0.55, 0, 0, 0, 0, 0.89, 0.09, 0), CAMERA.size)
    sitter = HeadClip(place=(400, 0, 700))
    write_folder(
        tmp_path, [record([sitter.scene(0)], np.random.default_rng(0), camera=lens).values]
    )
    errors = [
        pose_errors(kinesic.track_head(tmp_path, intrinsics=given), [sitter.pose(0)])[1][0]
        for given in (lens, (300, 300, 240, 180))
    ]
    assert errors[0] < 10 < 30 < errors[1]


@pytest.mark.parametrize("unit", [0.2, 0.25])
def test_a_unit_that_makes_giants_is_refused(tmp_path, unit):
    write_folder(tmp_path, [sitter_frames()[0] * round(1 / unit)])
    with pytest.raises(kinesic.KinesicError, match="depth_unit="):
        kinesic.track_head(tmp_path)
    assert pose_errors(kinesic.track_head(tmp_path, depth_unit=unit), TRUTH[:1])[1] < 10


def test_two_people_keep_their_numbers(tmp_path):
    near, far = HeadClip(place=(-200, 0, 900)), HeadClip(seed=8, place=(330, -30, 1250))
    tracks = kinesic.track_head(film(tmp_path, [near, far], TIMES[15:45]), fps=RATE)
    for person, clip in enumerate((near, far)):
        assert pose_errors(tracks, [clip.pose(t) for t in TIMES[15:45]], person)[1].max() < 15


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    """Two sensors, 45 degrees to each side. The second starts later, and out of step."""
    sitter = HeadClip(widest_yaw=88, headrest=False)
    sensors = [sensor_around(sitter.place, degrees) for degrees in (45, -45)]
    folders = []
    for sensor, times in zip(sensors, (TIMES, TIMES[3:] + 0.02), strict=True):
        folders.append(film(tmp_path_factory.mktemp("rig"), [sitter], times, sensor))
    return folders, np.array(sensors), np.array([sitter.pose(time) for time in TIMES])


def test_two_sensors_beat_one_and_cover_a_head_turned_away(rig):
    folders, sensors, truth = rig
    one = pose_errors(kinesic.track_head(folders[0], fps=RATE, extrinsics=sensors[:1]), truth)[0]
    fused = kinesic.track_head(folders, fps=RATE, extrinsics=sensors, offsets=[0, 0.22])
    both = pose_errors(fused, truth)[0]
    assert fused.people.tolist() == [0]
    assert np.isnan(one).sum() > 3
    assert both.max() < 10
    assert both[~np.isnan(one)].mean() < np.nanmean(one)


def test_extrinsics_from_the_head_itself(rig):
    folders, sensors, _ = rig
    tracks = kinesic.track_head(folders, fps=RATE, offsets=[0, 0.22])
    expected = np.linalg.inv(sensors[0]) @ sensors[1]
    assert angle_between(tracks.extrinsics[1, :3, :3], expected[:3, :3]) < 3.5
    assert np.linalg.norm(tracks.extrinsics[1, :3, 3] - expected[:3, 3]) < 50


def test_the_demo_and_its_overlay(tmp_path):
    result = run("demo", "head", cwd=tmp_path)
    assert "1 person, tracked in 180 of 180 frames" in result.stderr
    table = pd.read_csv(tmp_path / "kinesic-demo/head.csv")
    angles = np.array([SITTER.angles(time) for time in table.time])
    assert np.abs(table[["yaw", "pitch", "roll"]] - angles).mean().max() < 3.5
    pose = SITTER.pose(2)
    x, y = CAMERA.project(pose[:3, :3] @ (NOSE_TIP + np.array([0, 0, -70])) + pose[:3, 3]).astype(
        int
    )
    around = read_all(tmp_path / "kinesic-demo/head-overlay.mp4")[1][60][
        y - 8 : y + 8, x - 8 : x + 8
    ]
    assert np.abs(around.astype(int) - (70, 140, 255)).max(axis=-1).min() < 70


def test_a_bad_frame_costs_one_row_and_is_reported(tmp_path):
    write_folder(tmp_path / "take", sitter_frames()[:9], lens=None)
    (tmp_path / "take/4.png").write_text("broken")
    lens = ",".join(map(str, LENS.values()))
    result = run(
        "head", "take", "--fps", RATE, "--zero", "--raw", "--intrinsics", lens, cwd=tmp_path
    )
    assert (result.returncode, "4.png" in result.stderr) == (3, True)
    assert pd.read_csv(tmp_path / "take.csv").yaw.isna().tolist() == [n == 4 for n in range(9)]


def test_errors_name_keywords_and_not_flags(folder):
    with pytest.raises(kinesic.KinesicError, match=r'^model="accurate" gathers'):
        kinesic.track_head(folder, stills=True, model="accurate")
    with pytest.raises(kinesic.KinesicError, match=r"^offsets= needs a number for each of the 2"):
        kinesic.track_head([folder, folder], fps=RATE, offsets=[0])
