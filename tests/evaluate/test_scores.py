import numpy as np
import pytest
import scipy.stats
from support.commands import assert_refused, kinesic
from support.sets import write_coco, write_youtube_pose

from kinesic import track_body
from kinesic.core.rotation import from_angles, rigid
from kinesic.core.skeleton import JOINTS, WRISTS
from kinesic.datasets.body_sets import load_body_set
from kinesic.evaluate.body_predictions import read_predictions
from kinesic.evaluate.body_report import evaluate_bodies
from kinesic.evaluate.body_score import score_bodies
from kinesic.evaluate.confidence import Reliability
from kinesic.evaluate.head_score import HeadScore, mean_of
from kinesic.evaluate.stress import STRESSES

WIDTH = 56


def test_another_tools_csv_with_known_errors(tmp_path):
    figures = write_youtube_pose(tmp_path)
    lines = ["File;" + ";".join(f"{joint}_{axis}" for joint in JOINTS for axis in "XY")]
    for picture, figure in list(zip(load_body_set(tmp_path), figures, strict=True))[:5]:
        xy = figure.xy[0].copy()
        xy[WRISTS[0], 0] += 0.15 * WIDTH
        xy[WRISTS[1]] = np.nan
        cells = [f"{value:.2f}".replace(".", ",").replace("nan", "") for value in xy.ravel()]
        lines.append(";".join([f"D:\\set\\{picture.group}\\{picture.source.name}", *cells]))
    (tmp_path / "theirs.csv").write_text("\n".join(lines))
    score = evaluate_bodies(tmp_path, tmp_path / "theirs.csv")
    assert score.accuracy(0.2) == pytest.approx(100 * 5 * 6 / 42)
    assert score.accuracy(0.1) == pytest.approx(100 * 5 * 5 / 42)
    assert score.empty(WRISTS) == pytest.approx(100 * 7 / 12)

    (tmp_path / "bare.csv").write_text("file,nose_x,nose_y\nframe_000001.jpg,1,2\n")
    result = kinesic("eval", tmp_path, "--predictions", "bare.csv", cwd=tmp_path)
    assert_refused(result, "line 2", "fits 2 pictures")


def test_accents_match_in_either_unicode_form(tmp_path):
    (tmp_path / "a.csv").write_text("file,nose_x,nose_y\ne\u0301.JPG,1,2\n", encoding="utf-8")
    assert read_predictions(tmp_path / "a.csv", [tmp_path / "\xe9.jpg"])[0][0, 0, :2].tolist() == [
        1,
        2,
    ]


def test_only_the_first_person_counts_where_the_set_has_one_subject(tmp_path):
    figures = write_youtube_pose(tmp_path)
    joints = [np.dstack([figure.xy, np.ones((1, 11))]) for figure in figures]
    predictions = [np.concatenate([own + 200, own]) for own in joints]
    assert score_bodies(load_body_set(tmp_path), predictions, True).accuracy(0.2) == 0
    assert score_bodies(load_body_set(tmp_path), predictions, False).accuracy(0.01) == 100


def test_eval_prints_each_joint_and_plots(tmp_path):
    write_coco(tmp_path / "set")
    result = kinesic("eval", "set", cwd=tmp_path)
    rows = {line.split()[0]: line.split()[1:] for line in result.stdout.splitlines()}
    assert set(JOINTS) < set(rows)
    assert float(rows["all"][1].rstrip("%")) > 85
    assert (tmp_path / "accuracy.png").read_bytes().startswith(b"\x89PNG")
    over_input = kinesic("eval", "set", "-o", "set/images/0.png", "--overwrite", cwd=tmp_path)
    assert_refused(over_input, "is an input")


def test_head_errors_with_a_constant_offset():
    truth = np.array([rigid(from_angles(yaw, 0, 0), (0, 0, 900)) for yaw in (-40, 0, 5, 50)])
    found = truth @ rigid(from_angles(0, 3, 0), (3, 4, 0))
    found[3] = np.nan
    score = HeadScore(truth, found, np.zeros(4, int))
    assert score.missed.tolist() == [False, False, False, True]
    assert [mean_of(errors) for errors in score.angle_errors.T] == pytest.approx([0, 3, 0])
    assert mean_of(score.geodesic) == pytest.approx(3)
    assert mean_of(score.geodesic_less_offset) == pytest.approx(0, abs=1e-6)
    assert mean_of(score.distance) == pytest.approx(5)
    assert [(start, frames.sum()) for start, _, frames in score.by_yaw()] == [
        (-45, 1),
        (0, 2),
        (45, 1),
    ]


def test_calibration_error_and_auroc_of_known_confidences():
    confidence = np.repeat(np.arange(10) / 10, 10)
    right = np.tile(np.arange(10) / 10, 10) < confidence
    assert Reliability(confidence, right).calibration_error == pytest.approx(0, abs=1e-9)
    assert Reliability(confidence + 0.05, right).calibration_error == pytest.approx(0.05)
    mann_whitney = scipy.stats.mannwhitneyu(confidence[right], confidence[~right]).statistic
    assert Reliability(confidence, right).auroc == pytest.approx(mann_whitney / 45 / 55)


def test_the_stress_table_keeps_its_labels_true_and_scores_another_tool(tmp_path):
    write_coco(tmp_path / "set", 4)
    first = kinesic("eval", "set", "--stress", "--keep", "kept", cwd=tmp_path)
    assert first.returncode == 0, first.stderr
    (tmp_path / "theirs").mkdir()
    for name in STRESSES:
        track_body(tmp_path / "kept" / name, stills=True).save(tmp_path / f"theirs/{name}.csv")
    both = kinesic("eval", "set", "--stress", "--predictions", "theirs", cwd=tmp_path).stdout
    rows = {line.split()[0]: line.split()[1:] for line in both.splitlines()[1:]}
    assert list(rows) == list(STRESSES)
    assert all(row[:2] == row[2:] for row in rows.values())
    assert all(float(rows[name][0].rstrip("%")) > 70 for name in ("clean", "small", "interpreter"))
