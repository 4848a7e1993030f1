import json

import cv2
import numpy as np

from kinesic.core.face import FACE
from kinesic.core.skeleton import EYES, NOSE
from kinesic.models.finder_map import peaks_of
from kinesic.training.engine.recipe import Recipe, Schedule, TrainingSet
from kinesic.training.networks.layers import STRIDE
from kinesic.training.tasks.registry import task_for

FIGURES = TrainingSet(drawn_figures=6, bystanders=False)


def task_of(folder, *sets):
    schedule = Schedule(steps=1)
    recipe = Recipe(name="", task="face-finder", pixels=128, schedule=schedule, data=list(sets))
    return task_for(recipe, folder)


def marks_of(example):
    """The x, y and side of each face that the targets teach."""
    side = 24 * np.exp(example["boxes"][2:])
    cells = np.concatenate([example["heat"][None], example["boxes"][:2] * side, side])
    peaks = peaks_of(cells, STRIDE, 0.9)
    return np.column_stack([peaks.xy, peaks.sizes])


def test_a_portrait_is_marked_at_the_box_of_its_points(tmp_path, monkeypatch):
    """Its face is a white disc on black, with the points on the rim."""
    angles = np.linspace(0, 2 * np.pi, 68, endpoint=False)
    keypoints = np.column_stack([70 + 40 * np.cos(angles), 90 + 40 * np.sin(angles), [2] * 68])
    picture = cv2.circle(np.zeros((176, 176, 3), np.uint8), (70, 90), 40, (255,) * 3, -1)
    cv2.imwrite(str(tmp_path / "a.png"), picture)
    coco = {
        "images": [{"id": 1, "file_name": "a.png"}],
        "annotations": [{"image_id": 1, "keypoints": keypoints.ravel().tolist()}],
        "categories": [{"id": 1, "keypoints": FACE.skeleton.names}],
    }
    (tmp_path / "keypoints.json").write_text(json.dumps(coco))
    examples = task_of(tmp_path, TrainingSet(path=".", share=1000), FIGURES).examples
    examples.portrait_share = 2
    monkeypatch.setattr(examples.backgrounds, "scenery", lambda _, size: np.zeros((*size, 3), "u1"))
    monkeypatch.setattr(examples, "_lit", lambda _, pixels: pixels)
    errors = []
    for seed in range(60):
        example = examples.example(np.random.default_rng(seed), False)
        left, top, width, height = cv2.boundingRect((example["pixels"][..., 1] > 150).astype("u1"))
        disc = np.array([left + (width - 1) / 2, top + (height - 1) / 2, max(width, height)])
        errors += [np.abs(mark - disc).max() / mark[2] for mark in marks_of(example)]
    assert len(errors) > 45
    assert np.median(errors) < 0.07


def test_a_body_is_marked_at_its_face_unless_it_is_turned_away(tmp_path):
    examples = task_of(tmp_path, FIGURES).examples
    person = examples.pool.draw(np.random.default_rng(0))
    x, y, side = examples._marks(person)[0]
    assert np.abs(person.xy[[NOSE, *EYES]] - (x, y)).max() < 0.5 * side < 0.4 * person.box[2]
    person.picture.xy[..., 0] *= -1
    assert np.isnan(examples._marks(person)).all()
    tiles = [examples.example(np.random.default_rng(seed), False) for seed in range(20)]
    assert sum(len(marks_of(tile)) for tile in tiles) >= 5
