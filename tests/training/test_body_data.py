"""What the body networks are shown: reused examples, boxes, negatives and mined mistakes."""

import json
from collections import Counter

import numpy as np
import pytest
import torch
from PIL import Image
from support.sets import write_coco

from kinesic import KinesicError
from kinesic.core.skeleton import NOSE, WRISTS
from kinesic.datasets.figures import draw_figures
from kinesic.models.model import WEIGHTS, Model
from kinesic.training.engine.batches import batches
from kinesic.training.engine.checkpoint import Checkpoint
from kinesic.training.engine.ranks import Rank
from kinesic.training.engine.recipe import Mining, Recipe, Schedule, TrainingSet
from kinesic.training.tasks.registry import task_for

FIGURES = TrainingSet(drawn_figures=8, bystanders=False)


def task_of(data, *sets, task="body-pose", reuse=1, **fields):
    schedule = Schedule(steps=60, batch=6, reuse=reuse)
    recipe = Recipe(name="", task=task, pixels=64, schedule=schedule, data=list(sets), **fields)
    return task_for(recipe, data)


def tensors(example):
    return {name: torch.from_numpy(values) for name, values in example.items()}


def edit_labels(folder, change):
    coco = json.loads((folder / "keypoints.json").read_text())
    change(coco)
    (folder / "keypoints.json").write_text(json.dumps(coco))


def test_the_teacher_answers_each_example_once_however_often_it_is_used(tmp_path):
    answered = []

    def teacher(pixels):
        answered.append(len(pixels))
        return {"pack": torch.full((len(pixels),), len(answered))}

    task, where = task_of(tmp_path, FIGURES, reuse=2), torch.device("cpu")
    stream = list(batches(task, range(60), teacher=teacher, rank=Rank(), workers=0, device=where))
    assert [len(batch["pixels"]) for batch in stream] == [6] * 60
    assert set(answered) == {3}
    uses = Counter(pack for batch in stream for pack in batch["pack"].unique().tolist())
    assert max(uses.values()) == uses[55] == 2


def test_labels_and_guesses_follow_the_picture_when_a_batch_is_varied(tmp_path):
    task = task_of(tmp_path, FIGURES)
    batch = tensors(task.batch([], 24, held_out=True))
    batch["xy"] = batch["xy"].round()
    batch["guesses"] = batch["xy"][..., None].clone()
    batch["pixels"][:] = 0
    columns, rows = batch["xy"][:, NOSE].long().T
    batch["pixels"][torch.arange(24), rows, columns] = 200
    torch.manual_seed(1)
    varied = task.varied(batch)
    brightest = varied["pixels"].sum(dim=-1).flatten(1).argmax(dim=1)
    assert torch.equal(
        torch.stack([brightest % 64, brightest // 64], 1), varied["xy"][:, NOSE].long()
    )
    assert torch.equal(varied["guesses"][..., 0], varied["xy"])
    assert (varied["xy"][:, 3, 0] > varied["xy"][:, 4, 0]).all()
    moved = (varied["xy"] - batch["xy"])[:, WRISTS[0], 1]
    assert len(moved.unique()) > 2, "some examples were mirrored, and some were not"


def test_a_mirrored_finder_tile_points_at_the_mirrored_chin(tmp_path):
    def chins(batch):
        x = torch.arange(8) * 8 + 3.5 + batch["boxes"][:, 0] * 24 * batch["boxes"][:, 2].exp()
        return (x * batch["heat"]).sum(dim=(1, 2)) / batch["heat"].sum(dim=(1, 2))

    task = task_of(tmp_path, FIGURES, task="body-finder")
    batch = tensors(task.batch([], 40, held_out=True))
    torch.manual_seed(0)
    before, after = chins(batch), chins(task.varied(batch))
    same, mirrored = (before - after).abs() < 1e-3, (before + after - 63).abs() < 1e-3
    assert (same | mirrored)[before.isfinite()].all()
    assert same.any()
    assert mirrored.any()


def test_only_the_boxes_of_unlabelled_people_are_kept_from_the_finders_loss(tmp_path):
    def unknown_share(boxes):
        edit_labels(tmp_path / "set", lambda coco: [i.update(boxes) for i in coco["images"]])
        task = task_of(tmp_path, TrainingSet(path="set"), task="body-finder")
        return np.mean(task.batch([], 60, held_out=True)["weight"] == 0)

    write_coco(tmp_path / "set", 3)
    unboxed = unknown_share({})
    half = unknown_share({"other_people": [[0, 0, 140, 280]]})
    assert unknown_share({"other_people": []}) + 0.03 < half < unboxed - 0.03


def test_a_joint_without_a_label_is_hidden_only_where_the_set_says_so(tmp_path):
    write_coco(tmp_path / "set", 3)
    edit_labels(
        tmp_path / "set", lambda c: [p["keypoints"].__setitem__(2, 0) for p in c["annotations"]]
    )
    for hidden, expected in ((False, np.nan), (True, 0)):
        task = task_of(tmp_path, TrainingSet(path="set", unlabelled_is_hidden=hidden))
        batch = task.batch([0], 30)
        np.testing.assert_equal(batch["seen"][np.isfinite(batch["width"]), NOSE], expected)


def test_false_finds_are_mined_from_pictures_without_people(tmp_path):
    """A figure in a picture that is said to be empty is as false a find as any."""
    (tmp_path / "empty").mkdir()
    (figure,) = draw_figures(1, seed=5)
    Image.fromarray(figure.source).save(tmp_path / "empty" / "a.png")
    mining = Mining(finder="body-finder.onnx")
    task = task_of(tmp_path, FIGURES, TrainingSet(path="empty", nobody=True), mining=mining)
    task.mine(lambda name: WEIGHTS / name)
    neck = figure.xy[0, 3:5].mean(axis=0)
    found = [find.box[:2] for find in task.examples.negatives.false_finds.items]
    assert np.linalg.norm(found - neck, axis=1).min() < 15
    with pytest.raises(KinesicError, match="no folder of pictures"):
        task_of(tmp_path, FIGURES, TrainingSet(path="lost", nobody=True))


def test_people_with_a_wrong_wrist_are_drawn_more_often(tmp_path):
    write_coco(tmp_path / "set", 3)
    edit_labels(tmp_path / "set", lambda c: c["annotations"][0]["keypoints"].__setitem__(28, 5))
    task = task_of(tmp_path, TrainingSet(path="set"), mining=Mining(pose="body-pose.onnx"))
    task.mine(lambda name: WEIGHTS / name)
    rng = np.random.default_rng(0)
    drawn = Counter(task.examples.pool.draw(rng).picture.source.stem for _ in range(900))
    assert drawn["0"] > 1.7 * drawn["1"]


def test_the_verifier_is_shown_people_and_others_as_the_shipped_one_knows_them(tmp_path):
    shipped = Checkpoint.read(WEIGHTS / "body-verifier.safetensors").recipe
    task = task_for(shipped.for_fine_tuning(data=[FIGURES]), tmp_path)
    batch = task.batch([0], 60)
    assert 0.25 < batch["person"].mean() < 0.65
    figures = task.figures([Model.open("body-verifier")(batch["pixels"])["person"]], batch)
    assert min(figures.values()) > 85
