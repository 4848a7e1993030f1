"""The shipped networks on real sensors, which they were never trained on."""

import numpy as np
import pandas as pd
from support.commands import kinesic as run

import kinesic
from kinesic.core.channels import NOSE_TIP
from kinesic.datasets.biwi import biwi_recordings
from kinesic.evaluate.head_report import evaluate_heads
from kinesic.evaluate.head_score import mean_of
from kinesic.head.estimators import open_head_estimator


def test_a_biwi_recording(shared):
    score = evaluate_heads(biwi_recordings(shared / "depth/biwi_heads"), open_head_estimator())
    assert score.missed.mean() <= 0.01
    assert mean_of(score.geodesic) <= 4
    assert mean_of(score.geodesic_less_offset) <= 2.3
    assert mean_of(score.distance) <= 9


def test_eval_on_whole_biwi_frames(shared, tmp_path):
    lines = run("eval", shared / "depth/biwi_frames", cwd=tmp_path).stdout.splitlines()
    rows = {line[:30].strip(): line[30:].strip() for line in lines}
    assert (rows["frames"], rows["missed"], rows["within 20 mm"]) == ("6", "0", "100.0%")
    assert (tmp_path / "accuracy.png").stat().st_size > 10_000


def test_nose_tips_from_a_time_of_flight_camera(shared):
    folder = shared / "depth/kinect2_heads"
    tracks = kinesic.track_head(folder, stills=True)
    labels = pd.read_csv(folder / "nose_tips.csv", index_col="file").loc[list(tracks.files)]
    nose = tracks.rotation[:, 0] @ NOSE_TIP + tracks.position[:, 0]
    labelled = (labels.to_numpy() - (256, 212)) / 365 * nose[:, 2:]
    assert np.mean(np.linalg.norm(labelled - nose[:, :2], axis=1) <= 15) >= 0.95


def test_a_mug_is_no_head(shared):
    tracks = kinesic.track_head(shared / "formats/azure_kinect_no_person.mkv")
    assert tracks.position.shape == (1, 1, 3)
    assert np.isnan(tracks.position).all()
