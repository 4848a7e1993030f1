"""From data to models with one command, and going on from earlier weights."""

import numpy as np
import pytest
import torch
from support.commands import assert_refused, kinesic

from kinesic import KinesicError
from kinesic.models.model import WEIGHTS, Model
from kinesic.training.engine.checkpoint import Checkpoint
from kinesic.training.engine.loop import predictions, train
from kinesic.training.engine.recipe import NetworkShape, Recipe, Schedule, TrainingSet
from kinesic.training.engine.warm_start import take_weights
from kinesic.training.export.onnx_file import quantised, with_card
from kinesic.training.tasks.registry import task_for

TEACHER = """
name = "teacher"
task = "body-pose"
pixels = 64
network = { channels = [8, 16, 16, 16], blocks = [0, 1, 0], head = 16 }
schedule = { steps = 2, batch = 4 }
data = [{ drawn_figures = 12, hold_out = 0.3, bystanders = false }]
"""
PUPIL = """
base = "teacher.toml"
name = "pupil"
teacher = "teacher"
start_from = "teacher.onnx"
"""
PLAN = """
examples = 256
stage = [
    { recipe = "teacher.toml", export = "teacher.onnx" },
    { recipe = "pupil.toml", export = "pupil.onnx" },
    { recipe = "pupil.toml", ensemble = ["teacher.onnx", "pupil.onnx"], export = "both.onnx" },
]
"""


@pytest.mark.slow
def test_a_plan_makes_every_model_and_goes_on_where_it_stopped(tmp_path):
    for name, text in (("teacher", TEACHER), ("pupil", PUPIL), ("all", PLAN)):
        (tmp_path / f"{name}.toml").write_text(text)
    first = kinesic("train", "all.toml", cwd=tmp_path)
    assert first.returncode == 0, first.stderr
    both = tmp_path / "runs/all/both.onnx"
    assert "2. pupil: weight on nose" in Model.open("body-pose", both).card.figures
    both.unlink()
    assert "Step" not in kinesic("train", "all.toml", cwd=tmp_path).stderr
    assert both.is_file()
    (tmp_path / "all.toml").write_text(PLAN.replace(', export = "both.onnx"', ""))
    assert_refused(kinesic("train", "all.toml", cwd=tmp_path), "needs `export`")


def started_from_onnx(task_name, folder):
    """The answers of the shipped model, and of a network that has taken its weights."""
    shipped = Checkpoint.read(WEIGHTS / f"{task_name}.safetensors").recipe
    task = task_for(shipped.for_fine_tuning(data=[TrainingSet(drawn_figures=8)]), folder)
    network, pixels = task.network(), task.batch([], 8, held_out=True)["pixels"]
    take_weights(network, WEIGHTS / f"{task_name}.onnx", lambda: torch.from_numpy(pixels))
    return Model.open(task_name)(pixels)[network.outputs[0]], predictions(network, pixels)[0]


def test_a_network_that_starts_from_an_exported_model_gives_its_answers(tmp_path):
    apart = np.abs(np.subtract(*started_from_onnx("body-pose", tmp_path)))
    assert np.median(apart[..., :2]) < 0.3
    assert np.median(apart[..., 2]) < 0.02
    exported, taken = started_from_onnx("body-finder", tmp_path)
    assert np.corrcoef(exported[:, 0].ravel(), taken[:, 0].ravel())[0, 1] > 0.98
    with pytest.raises(KinesicError, match="does not exist"):
        take_weights(torch.nn.Identity(), tmp_path / "lost.onnx", lambda: torch.zeros(1))


@pytest.mark.slow
def test_a_finder_starts_from_timms_mobilenet_and_quantises(tmp_path):
    name = "timm/mobilenetv4_conv_small.e2400_r224_in1k"
    shape = NetworkShape(mobilenet=True, pretrained=name, channels=(32, 64, 96, 128), head=16)
    schedule, data = Schedule(steps=2, batch=4), [TrainingSet(drawn_figures=8)]
    recipe = Recipe(
        name="", task="body-finder", pixels=64, network=shape, schedule=schedule, data=data
    )
    list(train(recipe, tmp_path, tmp_path / "run", check_examples=0))
    task = task_for(recipe, tmp_path)
    Checkpoint.read(tmp_path / "run").restore(network := task.network().eval(), [])
    assert network.trunk.pretrained.bn1.num_batches_tracked > 1000
    model = Model(with_card(quantised(network, task), Model.open("body-finder").card))
    pixels = task.batch([], 8, held_out=True)["pixels"]
    exact, rounded = predictions(network, pixels)[0][:, 3], model(pixels)["map"][:, 3]
    assert np.corrcoef(exact.ravel(), rounded.ravel())[0, 1] > 0.8
