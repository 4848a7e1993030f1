"""The shipped networks on real people."""

import cv2
import numpy as np
import pytest
from support.clips import encode, frames_of

import kinesic
from kinesic.body.estimate import BodyEstimator
from kinesic.core.skeleton import NOSE, SHOULDERS, WRISTS
from kinesic.datasets.body_sets import load_body_set
from kinesic.evaluate.body_predictions import run_on
from kinesic.evaluate.body_report import evaluate_bodies
from kinesic.evaluate.body_score import files_of, people_in, score_bodies, score_first_people


def test_accuracy_on_youtube_pose(shared):
    score = evaluate_bodies(shared / "body/youtube_pose_val", BodyEstimator.open())
    assert score.accuracy(0.2) >= 95
    assert score.accuracy(0.2, WRISTS) >= 90.5
    assert score.accuracy(0.1) >= 79
    assert score.reliability(WRISTS).calibration_error <= 0.05
    assert score.reliability(WRISTS).auroc >= 0.83


def test_accuracy_on_everyday_photos(shared):
    pictures = load_body_set(shared / "body/everyday_val")
    found = run_on(files_of(pictures), BodyEstimator.open())
    score = score_first_people(pictures, found)
    assert score.accuracy(0.2) >= 66
    assert score.accuracy(0.2, WRISTS) >= 61
    alone = [own for own, photo in zip(found, pictures, strict=True) if not len(photo.other_people)]
    assert np.mean([people_in(own) > 1 for own in alone]) <= 0.04


def test_two_signers_never_swap(shared):
    tracks = kinesic.track_body(shared / "video/val/two_signers.mp4")
    assert tracks.people.tolist() == [0, 1]
    noses = tracks.xy[:, :, NOSE, 0]
    assert np.isfinite(noses).mean() > 0.98
    left, right = sorted(noses.T, key=np.nanmean)
    assert np.nanmax(left) < np.nanmin(right)


@pytest.mark.parametrize(
    "name", ["intel01.mkv", "intel04.mkv", "overlaid_signer.mp4", "one_minute.mp4"]
)
def test_one_signer_is_one_person_throughout(shared, name):
    tracks = kinesic.track_body(shared / "video/val" / name, end=15)
    assert tracks.people.tolist() == [0]
    assert np.isfinite(tracks.xy[:, 0, SHOULDERS]).mean() > 0.99


def test_an_interpreter_over_changing_footage_is_person_0(shared, tmp_path):
    folder = shared / "video/val"
    names = ("two_signers.mp4", "intel01.mkv", "one_minute.mp4", "intel03.mkv")
    footage = [
        cv2.resize(frame, (736, 414)) for name in names for frame in frames_of(folder / name, 45)
    ]
    signer = frames_of(folder / "green_screen.mp4", 90)
    for picture, frame in zip(footage, signer + signer[::-1], strict=True):
        cut_out = cv2.resize(frame[:, 365:915], (200, 262), interpolation=cv2.INTER_AREA)
        red, green, _ = cut_out.astype(int).transpose(2, 0, 1)
        picture[-262:, -200:][green < red + 25] = cut_out[green < red + 25]
    tracks = kinesic.track_body(encode(tmp_path / "news.mp4", footage))
    assert np.mean(tracks.xy[:, 0, NOSE, 0] > 590) > 0.98
    assert np.nanmin(tracks.xy[:, 0, NOSE, 0]) > 590


def test_the_accurate_model_finds_more_wrists(shared):
    pictures = load_body_set(shared / "body/youtube_pose_val")[::5]
    default, accurate = (
        score_bodies(pictures, run_on(files_of(pictures), BodyEstimator.open(pose=name)), True)
        for name in ("default", "accurate")
    )
    assert accurate.accuracy(0.2, WRISTS) > default.accuracy(0.2, WRISTS) + 2
    assert accurate.accuracy(0.1) > default.accuracy(0.1) + 2
