"""Real recordings in which people were once invented or lost, or their wrists misplaced."""

import csv
import subprocess

import cv2
import numpy as np
import pytest
from support.clips import encode, frames_of
from support.commands import needs

import kinesic
from kinesic.core.skeleton import JOINTS, NOSE, SHOULDERS, WRISTS

RIGHT_SHOULDER, RIGHT_WRIST = JOINTS.index("right_shoulder"), JOINTS.index("right_wrist")


@pytest.fixture(scope="module")
def cases(shared):
    return shared / "cases"


def still_wrong(case, how):
    return pytest.param(case, marks=pytest.mark.xfail(reason=f"the shipped weights miss {how}"))


def is_found(tracks):
    """As (frames, people)."""
    return np.isfinite(tracks.xy[..., 0]).any(axis=-1)


def test_a_microphone_is_nobody_and_a_photo_is_no_company(cases):
    tracks = kinesic.track_body(cases / "microphone.mp4")
    assert tracks.people.tolist() == [0]
    assert (tracks.xy[:, 0, NOSE, 0] > 700).all()
    everyone = kinesic.track_body(cases / "microphone.mp4", people="all")
    assert everyone.people.tolist() == [0, 1]
    assert np.nanmax(everyone.xy[:, 1, NOSE], axis=0).tolist() < [300, 300]


def test_a_photo_counts_if_it_is_all_there_is(cases, tmp_path):
    photo = [frame[:, :560] for frame in frames_of(cases / "microphone.mp4", 40)]
    assert is_found(kinesic.track_body(encode(tmp_path / "a.mp4", photo))).all()


def test_clasped_hands_are_no_second_person(cases):
    tracks = kinesic.track_body(cases / "clasped_hands.mp4", people="all")
    assert tracks.people.tolist() == [0]
    assert is_found(tracks).all()


@pytest.mark.parametrize("model", ["default", "accurate"])
def test_a_wrist_is_not_put_in_the_hair(cases, model):
    tracks = kinesic.track_body(cases / "hair.mp4", model=model)
    assert tracks.people.tolist() == [0]
    assert (tracks.xy[:, 0, RIGHT_WRIST, 1] > tracks.xy[:, 0, RIGHT_SHOULDER, 1]).all()


def test_a_driver_is_found_at_night_with_no_shoulders_on_his_face(cases):
    tracks = kinesic.track_body(cases / "night_driver.mp4")
    assert tracks.people.tolist() == [0]
    assert is_found(tracks).mean() >= 0.95
    xy, face_radius = tracks.xy[:, 0], 130
    assert not (np.linalg.norm(xy[:, SHOULDERS] - xy[:, [NOSE]], axis=-1) < face_radius).any()


@pytest.mark.xfail(reason="the shipped weights miss the woman in the first eight frames")
def test_people_in_profile_and_from_behind_are_found(cases):
    tracks = kinesic.track_body(cases / "profile.mp4")
    assert tracks.people.tolist() == [0, 1]
    assert is_found(tracks).all()


@pytest.mark.parametrize(
    "number", [0, 1, still_wrong(2, "the right wrist"), still_wrong(3, "the left wrist"), 4, 5]
)
def test_outstretched_arms_keep_their_wrists(cases, number):
    with open(cases / "arms_out/labels.csv", newline="") as file:
        row = list(csv.DictReader(file))[number]
    labels = [[float(row[f"{JOINTS[at]}_{axis}"]) for axis in "xy"] for at in WRISTS]
    wrists = kinesic.track_body(cases / "arms_out" / row["file"], stills=True).xy[0, 0, WRISTS]
    assert (np.linalg.norm(wrists - labels, axis=1) <= 0.2 * float(row["shoulder_width"])).all()


@pytest.mark.parametrize("trial", [21, 25])
def test_a_standing_person_who_crosses_her_arms_is_one_person_with_two_hands(cases, trial):
    tracks = kinesic.track_body(cases / f"gestures/trial_{trial}.mp4", people="all", raw=True)
    assert tracks.people.tolist() == [0]
    assert is_found(tracks).all()
    xy = tracks.xy[:, 0]
    width = np.median(np.ptp(xy[:, SHOULDERS, 0], axis=1))
    assert not (np.linalg.norm(np.diff(xy[:, WRISTS], axis=1), axis=-1) < 0.05 * width).any()


def test_people_who_cross_keep_their_numbers(shared, cases, tmp_path):
    needs("ffmpeg")
    subprocess.run(["sh", cases / "make/crossing.sh", shared], cwd=tmp_path, check=True)
    tracks = kinesic.track_body(tmp_path / "crossing.mp4", people="all")
    assert len(tracks.people) == 2
    x, y = tracks.xy[[10, 140], :, NOSE].transpose(2, 0, 1)
    before, after = (x > 440) & (x < 560) & (y < 170)
    assert before.sum() == 1
    assert before.tolist() == after.tolist()


def test_a_track_ends_in_a_dissolve_to_a_page_of_text(shared, tmp_path):
    frames = frames_of(shared / "video/val/intel01.mkv", 50)
    page = np.full_like(frames[0], 235)
    for line in range(12):
        cv2.putText(
            page, "The quick brown fox jumps over", (30, 36 * line + 40), 0, 1, (20,) * 3, 2
        )
    shares = np.clip((np.arange(90) - 20) / 25, 0, 1)
    pictures = [
        cv2.addWeighted(frames[min(n, 49)], 1 - s, page, s, 0) for n, s in enumerate(shares)
    ]
    found = is_found(kinesic.track_body(encode(tmp_path / "a.mp4", pictures), people="all"))
    assert found[:25, 0].all()
    assert not found[45:].any()


def test_a_region_makes_the_interpreter_person_0_beside_a_presenter(shared, tmp_path):
    presenter = frames_of(shared / "video/val/intel01.mkv", 50)
    interpreter = frames_of(shared / "video/val/green_screen.mp4", 50)
    pictures = [
        np.hstack(
            [large, np.pad(cv2.resize(small[:, 365:915], (200, 262)), ((218, 0), (0, 0), (0, 0)))]
        )
        for large, small in zip(presenter, interpreter, strict=True)
    ]
    clip = encode(tmp_path / "a.mp4", pictures)
    assert (kinesic.track_body(clip).xy[:, 0, NOSE, 0] < 640).all()
    for stills in (False, True):
        noses = kinesic.track_body(clip, region=(0.75, 0.4, 1, 1), stills=stills).xy[..., NOSE, 0]
        assert (noses[:, 0] > 640).all()
        assert (noses[:, 1] < 640).all()
