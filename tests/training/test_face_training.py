import numpy as np
import pytest
import torch
from support.faces import face_shape, write_face_set

from kinesic.core.picture import Picture
from kinesic.core.skeleton import EYES, JOINTS, NOSE, SHOULDERS
from kinesic.datasets.labelled import one_person
from kinesic.io.pictures import read_picture
from kinesic.models.model import Model
from kinesic.parts.face.framing import framing_of_points
from kinesic.parts.face.reader import FaceReader
from kinesic.training.engine.loop import train
from kinesic.training.engine.recipe import Recipe
from kinesic.training.export import onnx_file
from kinesic.training.tasks.face.subjects import of_bodies
from kinesic.training.tasks.registry import task_for

RECIPE = Recipe(
    name="tiny",
    task="face",
    pixels=64,
    span=1.4,
    network={"channels": (8, 8, 16, 16), "blocks": (0, 0, 0), "head": 8},
    schedule={"steps": 3, "batch": 4},
    data=[{"path": "drawn"}],
)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faces")
    return folder, write_face_set(folder / "drawn")


def test_labels_stay_true_of_each_other_when_a_crop_is_turned_or_mirrored(data):
    batch = task_for(RECIPE, data[0]).batch([0], 120)
    shape, sides = face_shape()[48:] - face_shape()[48:].mean(axis=0), []
    for row in np.flatnonzero(batch["present"] == 1):
        lips, rotation = batch["points"][row, 48:, :2], batch["rotation"][row]
        lips, expected = lips - lips.mean(axis=0), (shape @ rotation.T)[:, :2]
        assert lips / np.linalg.norm(lips) == pytest.approx(
            expected / np.linalg.norm(expected), abs=1e-3
        )
        assert np.linalg.det(rotation) == pytest.approx(1, abs=1e-4)
        if batch["uncovered"][row, 0]:
            xy = batch["points"][row, :, :2]
            sides.append(left_is_closed := np.allclose(xy[43], xy[47], atol=0.01))
            assert batch["signals"][row, :2] == pytest.approx([1, 0] if left_is_closed else [0, 1])
    assert 0.3 < np.mean(sides) < 0.7
    absent = batch["present"] == 0
    assert absent.any()
    assert np.isnan(batch["rotation"][absent]).all()


def test_the_back_of_a_head_is_no_face(tmp_path):
    xy = np.full((len(JOINTS), 2), np.nan)
    xy[SHOULDERS] = (70, 100), (130, 100)
    (back,) = of_bodies(one_person(tmp_path, "a", xy))
    assert not back.present
    assert back.framing[:2] == pytest.approx((100, 69), abs=1)
    xy[SHOULDERS] = xy[SHOULDERS[::-1]]
    assert list(of_bodies(one_person(tmp_path, "a", xy))) == []
    xy[NOSE], xy[EYES] = (100, 68), [(106, 61), (94, 61)]
    assert [subject.present for subject in of_bodies(one_person(tmp_path, "a", xy))] == [True]


def test_a_trained_network_is_exported_and_read(data, tmp_path, monkeypatch):
    folder, labels = data
    losses = [report.loss for report in train(RECIPE, folder, tmp_path / "run", check_examples=4)]
    assert torch.tensor(losses).isfinite().all()
    # Figures of a network that has learnt nothing are noise.
    monkeypatch.setattr(onnx_file, "MOST_POINTS_LOST", 100)
    onnx_file.export(tmp_path / "run", folder, tmp_path / "face.onnx", examples=8)
    reader = FaceReader(Model.open("face", tmp_path / "face.onnx"))
    picture = Picture.from_rgb(read_picture(labels[0].source))
    face = reader.search(picture, framing_of_points(labels[0].points))
    assert face.points.shape == (68, 2)
    assert face.rotation @ face.rotation.T == pytest.approx(np.eye(3), abs=1e-3)
    assert not ((face.signals < 0) | (face.signals > 1)).any()
