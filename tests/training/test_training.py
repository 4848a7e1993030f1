import itertools

import numpy as np
import pytest
import torch
from support.commands import assert_refused, kinesic
from support.sets import write_coco

from kinesic import KinesicError
from kinesic.core.channels import NOSE_TIP
from kinesic.core.skeleton import NOSE, WRISTS
from kinesic.models.model import WEIGHTS, Model
from kinesic.training.engine import loop
from kinesic.training.engine.checkpoint import Checkpoint
from kinesic.training.engine.recipe import NetworkShape, Recipe, Schedule
from kinesic.training.export.onnx_file import check_agreement, export
from kinesic.training.tasks.registry import task_for

TINY = """
name = "tiny"
task = "{task}"
pixels = 64
network = {{ channels = [8, 16, 16, 16], blocks = [0, 1, 0], head = 16 }}
[schedule]
steps = {steps}
batch = 8
rate = 0.01
checkpoint_every = {every}
reuse = {reuse}
[[data]]
{data}
credit = "drawn"
"""
FIGURES, SCENES = "drawn_figures = 12\nbystanders = false", "scenes = 12"


def tiny(folder, task="body-pose", steps=6, every=3, data=None, reuse=1):
    data = data or (FIGURES if task.startswith("body") else SCENES)
    text = TINY.format(task=task, steps=steps, every=every, data=data, reuse=reuse)
    (folder / "tiny.toml").write_text(text)
    return Recipe.read(folder / "tiny.toml")


def train(recipe, data, run, **options):
    return loop.train(recipe, data, run, check_examples=32, **options)


@pytest.mark.parametrize("reuse", [1, 2])
def test_a_resumed_run_equals_an_unbroken_one(tmp_path, reuse):
    recipe = tiny(tmp_path, reuse=reuse)
    list(train(recipe, tmp_path, tmp_path / "whole"))
    list(itertools.islice(train(recipe, tmp_path, tmp_path / "broken"), 4))
    assert [r.step for r in train(recipe, tmp_path, tmp_path / "broken")] == [4, 5, 6]
    whole, broken = (Checkpoint.read(tmp_path / run).tensors for run in ("whole", "broken"))
    assert all(torch.equal(value, broken[name]) for name, value in whole.items())
    with pytest.raises(KinesicError, match="different recipe"):
        list(train(tiny(tmp_path, steps=7), tmp_path, tmp_path / "whole"))


@pytest.mark.parametrize("task", ["body-pose", "body-finder", "head-pose", "head-finder"])
def test_every_task_learns(tmp_path, task):
    reports = list(train(tiny(tmp_path, task, steps=80, every=80), tmp_path, tmp_path / "run"))
    losses = [report.loss for report in reports]
    assert np.mean(losses[-20:]) < 0.95 * np.mean(losses[:5])
    assert reports[-1].figures


def test_a_pose_network_starts_from_timms_resnet_and_exports(tmp_path):
    shape = NetworkShape(channels=(64, 128, 256, 16), head=16, pretrained="timm/resnet18.a1_in1k")
    recipe = tiny(tmp_path, steps=2).model_copy(update={"network": shape})
    list(train(recipe, tmp_path, tmp_path / "run"))
    stored = Checkpoint.read(tmp_path / "run").part("network")
    assert stored["trunk.pretrained.bn1.num_batches_tracked"] > 1000
    export(tmp_path / "run", tmp_path, tmp_path / "large.onnx", examples=128)
    assert Model.open("body-pose", tmp_path / "large.onnx").card.figures


def test_export_of_shipped_weights_agrees_with_torch(tmp_path):
    shipped = Checkpoint.read(WEIGHTS / "body-pose.safetensors")
    data = [shipped.recipe.data[-1].model_copy(update={"drawn_figures": 40})]
    recipe = shipped.recipe.model_copy(update={"data": data * len(shipped.recipe.data)})
    Checkpoint(recipe, 1, shipped.tensors).write(tmp_path / "run.safetensors", False)
    card = export(tmp_path / "run.safetensors", tmp_path, tmp_path / "mine.onnx", examples=64)
    model, task = Model.open("body-pose", tmp_path / "mine.onnx"), task_for(recipe, tmp_path)
    assert model.card == card
    assert card.figures["joints within 0.2, int8"] > 90
    network = task.network()
    Checkpoint.read(tmp_path / "mine.safetensors").restore(network, [])
    pixels = task.batch([5], 16, held_out=True)["pixels"]
    apart = np.abs(model(pixels)["joints"] - loop.predictions(network, pixels)[0])[..., :2]
    assert np.median(apart) < 0.3


def test_a_recipe_takes_from_its_base_what_it_does_not_say(tmp_path):
    base = tiny(tmp_path)
    (tmp_path / "mine.toml").write_text('base = "tiny.toml"\nspan = 3\nschedule = { steps = 2 }')
    own = {"span": 3, "schedule": Schedule(steps=2)}
    assert Recipe.read(tmp_path / "mine.toml") == base.model_copy(update=own)
    (tmp_path / "third.toml").write_text('base = "mine.toml"')
    assert Recipe.read(tmp_path / "third.toml") == Recipe.read(tmp_path / "mine.toml")
    for name, cause in (("third.toml", "its own base"), ("lost.toml", "lost.toml")):
        (tmp_path / "third.toml").write_text(f'base = "{name}"')
        assert_refused(kinesic("train", "third.toml", cwd=tmp_path), cause)


def test_a_narrower_span_shows_the_person_larger_and_goes_into_the_card(tmp_path):
    task = task_for(tiny(tmp_path).model_copy(update={"span": 2.5, "drop": 0.6}), tmp_path)
    batch = task.batch([], 60, held_out=True)
    assert np.median(batch["width"]) == pytest.approx(64 / 2.5, rel=0.03)
    assert np.median(batch["xy"][:, 3:5, 1]) == pytest.approx(31.5 - 0.6 * 64 / 2.5, abs=1)
    assert {"span": 2.5, "drop": 0.6}.items() <= task.preprocessing().items()


def test_export_refuses_a_spoilt_model():
    check_agreement({"wrists": 90.0}, {"wrists": 89.0})
    with pytest.raises(KinesicError, match="wrists falls"):
        check_agreement({"wrists": 90.0}, {"wrists": 80.0})


def test_held_out_groups_are_never_trained_on(tmp_path):
    write_coco(tmp_path / "set")
    pool = task_for(tiny(tmp_path, data='path = "set"\nhold_out = 0.25'), tmp_path).examples.pool
    rng = np.random.default_rng(0)
    trained, held = (
        {pool.draw(rng, out).picture.group for _ in range(99)} for out in (False, True)
    )
    assert (len(trained), len(held), trained & held) == (3, 1, set())


def test_flipped_examples_keep_left_on_the_pictures_right(tmp_path):
    batch = task_for(tiny(tmp_path), tmp_path).batch([0], 200)
    xy = batch["xy"][np.isfinite(batch["width"])]
    assert (xy[:, 3, 0] > xy[:, 4, 0]).all()
    assert (xy[:, NOSE, 1] < xy[:, 3:5, 1].mean(axis=1)).all()
    assert 0.05 < np.mean(batch["seen"][:, WRISTS] == 0) < 0.5


def test_head_labels_put_the_nose_on_the_crops_surface(tmp_path):
    batch = task_for(tiny(tmp_path, "head-pose"), tmp_path).batch([0], 120, held_out=True)
    facing = (batch["present"] == 1) & (batch["rotation"][:, 2, 2] > 0.75)
    assert np.allclose(np.linalg.det(batch["rotation"][facing]), 1, atol=1e-4)
    nose = (batch["rotation"] @ NOSE_TIP + batch["shift"])[facing]
    columns, rows = np.round(nose[:, :2] * 1.06 / 4 + 31.5).astype(int).T
    surface = batch["pixels"][np.flatnonzero(facing), rows, columns, 0] - 128.0
    assert np.median(np.abs(surface - nose[:, 2])) < 6


def test_the_commands(tmp_path):
    tiny(tmp_path, steps=2)
    assert "Step 2" in kinesic("train", "tiny.toml", cwd=tmp_path).stderr
    assert (
        kinesic("export", "runs/tiny", "-o", "a.onnx", "--examples", 256, cwd=tmp_path).returncode
        == 0
    )
    assert Model.open("body-pose", tmp_path / "a.onnx").card.preprocessing["pixels"] == 64
    (tmp_path / "typo.toml").write_text(
        (tmp_path / "tiny.toml").read_text().replace("batch", "bach")
    )
    assert_refused(kinesic("train", "typo.toml", cwd=tmp_path), "schedule.bach")
