"""Repeated frames, flashes, captions, dissolves and turned cameras."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from support.clips import ACTOR, RATE, SIZE, demo_pictures, encode, frames_of

import kinesic
from kinesic.body.estimate import BodyEstimator
from kinesic.core.rotation import angle_between, from_angles
from kinesic.core.skeleton import SEVEN
from kinesic.synth.figure import Look
from kinesic.synth.gesture_clip import render
from kinesic.synth.patterns import random_pattern


def shots(tmp_path, pictures):
    return kinesic.track_body(encode(tmp_path / "a.mp4", pictures)).shot


@pytest.fixture(scope="module")
def signer(shared):
    return frames_of(shared / "video/val/intel04.mkv", 90)


@pytest.mark.parametrize("copies", [2, 6])
def test_repeated_frames_are_tracked_once_and_are_no_cuts(signer, tmp_path, monkeypatch, copies):
    true, asked, estimate = signer[15::3], [], BodyEstimator.estimate
    slow = kinesic.track_body(encode(tmp_path / "slow.mp4", true, times=np.arange(len(true)) / 10))
    monkeypatch.setattr(
        BodyEstimator, "estimate", lambda own, a, b: asked.append(len(a)) or estimate(own, a, b)
    )
    pictures = [picture for picture in true for _ in range(copies)]
    times = np.arange(len(pictures)) / (10 * copies)
    padded = kinesic.track_body(encode(tmp_path / "padded.mp4", pictures, times=times))
    assert padded.shot.max() == 0
    assert sum(asked) < 1.5 * len(true)
    xy = padded.xy[:, 0, SEVEN].reshape(len(true), copies, -1, 2)
    assert np.mean(np.nan_to_num(xy) == np.nan_to_num(xy[:, :1])) > 0.9
    assert np.nanmedian(np.abs(xy - slow.xy[:, :1, SEVEN])) < 1


@pytest.mark.parametrize("flash", [[70], [110, 60, 25], [20, 60, 110]])
def test_a_flash_is_no_cut_even_where_a_chunk_begins(tmp_path, flash):
    pictures = list(demo_pictures()[:120])
    for start in (30, 4 * RATE):
        for at, levels in enumerate(flash, start):
            pictures[at] = cv2.add(pictures[at], (levels,) * 3)
    assert shots(tmp_path, pictures).max() == 0


def test_a_caption_is_no_cut(tmp_path):
    pictures = [picture.copy() for picture in demo_pictures()[:60]]
    for picture in pictures[20:40]:
        picture[-55:-10, 20:-20] = 0
    assert shots(tmp_path, pictures).max() == 0


@pytest.mark.parametrize("frames", [8, 20, 45])
def test_a_dissolve_is_one_cut_at_its_middle(tmp_path, frames):
    rng, other = (
        np.random.default_rng(3),
        replace(ACTOR, neck=(340, 110), look=Look(shirt=(200, 30, 30))),
    )
    rooms = [cv2.blur(random_pattern(rng, SIZE), (9, 9)) for _ in range(2)]
    shares = np.clip((np.arange(90) - 45) / frames + 0.5, 0, 1)
    pictures = [
        cv2.addWeighted(
            render([ACTOR], n / RATE, rooms[0]),
            1 - share,
            render([other], n / RATE, rooms[1]),
            share,
            0,
        )
        for n, share in enumerate(shares)
    ]
    (cut,) = np.flatnonzero(np.diff(shots(tmp_path, pictures))) + 1
    assert abs(cut - 45) <= frames / 4


def test_a_pan_and_a_change_of_light_are_no_dissolve(signer, tmp_path):
    pan = [picture[:, 2 * n : 2 * n + 440] for n, picture in enumerate(signer)]
    assert shots(tmp_path, pan).max() == 0
    dusk = [cv2.convertScaleAbs(own, alpha=1 - n / 150) for n, own in enumerate(signer)]
    assert shots(tmp_path, dusk).max() == 0


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_turned_footage_is_reported_in_its_own_coordinates(signer, tmp_path, turns):
    upright = kinesic.track_body(encode(tmp_path / "a.mp4", signer[:40])).xy[:, 0, SEVEN]
    pictures = [np.ascontiguousarray(np.rot90(picture, turns)) for picture in signer[:40]]
    xy = kinesic.track_body(encode(tmp_path / "b.mp4", pictures)).xy[:, 0, SEVEN]
    height, width = pictures[0].shape[:2]
    for _ in range(turns):
        xy, height, width = np.stack([height - 1 - xy[..., 1], xy[..., 0]], axis=-1), width, height
    shoulders = np.median(np.linalg.norm(upright[:, 1] - upright[:, 2], axis=-1))
    misses = np.linalg.norm(xy - upright, axis=-1)[np.isfinite(upright[..., 0])] / shoulders
    assert np.mean(misses < 0.1) > 0.95


@pytest.mark.parametrize("turns", [1, 2])
def test_a_turned_depth_camera_sees_the_same_head_rolled(shared, tmp_path, turns):
    files = sorted((shared / "depth/biwi_heads/11").glob("*depth.png"))[:150]
    poses = []
    for count, centre in ((0, (320, 240)), (turns, {1: (240, 319), 2: (319, 239)}[turns])):
        (folder := tmp_path / str(count)).mkdir()
        for file in files:
            depth = cv2.imread(str(file), cv2.IMREAD_UNCHANGED)
            cv2.imwrite(str(folder / file.name), np.rot90(depth, count))
        poses.append(kinesic.track_head(folder, intrinsics=(575.8, 575.8, *centre), fps=30))
    roll = from_angles(0, 0, -90 * turns)
    assert angle_between(poses[1].rotation[:, 0], roll @ poses[0].rotation[:, 0]).mean() < 1.5
    assert np.abs(poses[1].position - poses[0].position @ roll.T).mean() < 2
