import numpy as np
import pytest
from support.faces import write_face_set

from kinesic import KinesicError
from kinesic.core.rotation import from_angles, to_angles
from kinesic.datasets.faces import read_faces
from kinesic.datasets.landmarks import pictures_of
from kinesic.evaluate.face_report import face_plot, face_table
from kinesic.evaluate.face_score import (
    FaceScore,
    FoundFaces,
    closed_eyes_caught,
    read_found_faces,
)

COLUMNS = [f"face_{number}_{axis}" for number in range(68) for axis in "xy"]


@pytest.fixture
def labels(tmp_path):
    write_face_set(tmp_path, 4)
    return read_faces(tmp_path)


def found(label, spans=0.0, shift=0.0, offset=(0, 0, 0)):
    points = (
        label.points + spans * np.linalg.norm(label.points[45] - label.points[36]) * np.r_[0, 1]
    )
    rotation = from_angles(*label.angles) @ from_angles(*offset)
    return FoundFaces(points[None] + shift, rotation[None], np.zeros(1))


def test_a_set_is_read_as_it_was_written(tmp_path):
    for written, read in zip(write_face_set(tmp_path), read_faces(tmp_path), strict=True):
        assert read[:2] == written[:2]
        for name in ("points", "angles", "signals"):
            assert getattr(read, name) == pytest.approx(getattr(written, name), abs=1e-3)


def test_a_missed_face_is_wrong_and_a_neighbour_is_no_answer(labels):
    pairs = zip(found(labels[0], shift=90), found(labels[0], 0.04), strict=True)
    both = FoundFaces(*map(np.concatenate, pairs))
    answers = [both, found(labels[1], 0.06), found(labels[2], shift=90), found(labels[3]).at([])]
    score = FaceScore.of(labels, answers)
    assert score.missed.tolist() == [False, False, True, True]
    assert (score.points_within(0.05), score.points_within(0.1)) == (25, 50)
    assert score.rotations_within(10) == 50
    assert "4 faces, 2 missed" in face_table(score)
    assert len(face_plot(score).axes) == 3


def test_a_constant_offset_of_the_heads_frame_is_no_error(labels):
    score = FaceScore.of(labels, [found(label, offset=(0, 12, 0)) for label in labels])
    assert score.rotation_errors == pytest.approx(0, abs=1e-3)
    assert score.poses.geodesic == pytest.approx(12)


def test_closed_eyes_are_caught_above_the_open_ones_quantile():
    of_open = np.append(np.linspace(0, 0.5, 101), np.nan)
    assert closed_eyes_caught(np.array([0.47, 0.48, 0.9, np.nan]), of_open) == 50


@pytest.mark.parametrize("separator", [",", ";"])
def test_another_tools_table_may_lack_angles(labels, tmp_path, separator):
    table, angles = tmp_path / "other.csv", ["head_yaw", "head_pitch", "head_roll"]
    rows = [["file", *COLUMNS, *angles]]
    rows += [
        [x.source.name, *x.points.ravel(), *to_angles(found(x).rotation[0])] for x in labels[1:]
    ]
    for width, within in ((None, 75), (-3, 0)):
        table.write_text("\n".join(separator.join(map(str, row[:width])) for row in rows))
        score = FaceScore.of(labels, read_found_faces(table, pictures_of(labels)))
        assert (score.points_within(0.001), score.rotations_within(0.01)) == (75, within)
    table.write_text("file,nose_x,nose_y\n0.png,1,2\n")
    with pytest.raises(KinesicError, match="face_0_x"):
        read_found_faces(table, pictures_of(labels))
