from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from torch.nn import functional

from kinesic import KinesicError
from kinesic.core.skeleton import SEVEN
from kinesic.models.model import WEIGHTS
from kinesic.training.engine.checkpoint import Checkpoint
from kinesic.training.engine.loop import predictions, train
from kinesic.training.engine.migration import from_version_1
from kinesic.training.engine.optimiser import optimisers_for
from kinesic.training.engine.recipe import NetworkShape, Recipe, Schedule, TrainingSet
from kinesic.training.tasks.body.pose_network import Maps, PoseNetwork
from kinesic.training.tasks.body.teacher import PoseTeacher
from kinesic.training.tasks.registry import task_for

DINO = "facebook/dinov2-small"
SHIPPED = WEIGHTS / "body-pose.safetensors"
TINY = NetworkShape(channels=(8, 16, 16, 16), blocks=(0, 1, 0), head=16, judge=True)
TRANSFORMER = NetworkShape(transformer=True, pretrained=DINO, channels=(0, 16, 16, 16), head=16)


def recipe(steps=1, **fields):
    schedule = Schedule(steps=steps, batch=4, rate=0.01)
    data = [TrainingSet(drawn_figures=8, bystanders=False)]
    usual = {"name": "tiny", "task": "body-pose", "pixels": 64, "network": TINY}
    return Recipe(**usual | fields, schedule=schedule, data=data)


def test_the_transformer_is_hugging_faces():
    ours = PoseNetwork(recipe(network=TRANSFORMER, pixels=224)).trunk.pretrained.eval()
    ours.load_pretrained(Path())
    theirs = transformers.Dinov2Model.from_pretrained(DINO).eval()
    pixels = torch.randn(1, 3, 224, 224, generator=torch.Generator().manual_seed(0))
    with torch.no_grad():
        tokens = ours(pixels).flatten(2).transpose(1, 2)
        assert torch.allclose(tokens, theirs(pixels).last_hidden_state[:, 1:], atol=1e-3)


def test_a_version_1_transformer_has_the_same_weights_under_todays_names():
    layers = {"ask": (1152, 384), "gather": (384, 384), "widen": (1536, 384), "narrow": (384, 1536)}
    shapes = {"places": (1, 26, 384), "patches.weight": (384, 3, 14, 14), "patches.bias": (384,)}
    for block in (f"blocks.{number}" for number in range(12)):
        shapes |= {f"{block}.scale{n}": (384,) for n in "12"}
        for name, shape in (layers | {"norm1": (384,), "norm2": (384,)}).items():
            shapes |= {f"{block}.{name}.weight": shape, f"{block}.{name}.bias": shape[:1]}
    old = {name: torch.rand(shape) for name, shape in shapes.items()}
    stored = {f"network/trunk.pretrained.{name}": value for name, value in old.items()}
    plan = recipe(network=TRANSFORMER)
    migrated = Checkpoint(plan, 1, from_version_1(stored, transformer=True)).part("network")
    network = PoseNetwork(plan)
    missing, unexpected = network.load_state_dict(migrated, strict=False)
    assert not unexpected
    assert not [name for name in missing if "pretrained" in name]
    layer = network.trunk.pretrained.model.encoder.layer[3]
    assert torch.equal(layer.attention.k_proj.weight, old["blocks.3.ask.weight"][384:768])
    assert torch.equal(layer.layer_scale2.lambda1, old["blocks.3.scale2"])


def test_a_transformers_first_block_learns_most_slowly(tmp_path):
    plan = recipe(network=TRANSFORMER)
    list(train(plan, tmp_path, tmp_path / "run", check_examples=0))
    before, after = PoseNetwork(plan), Checkpoint.read(tmp_path / "run").part("network")
    before.trunk.pretrained.load_pretrained(tmp_path)
    names = [f"trunk.pretrained.model.encoder.layer.{number}.mlp.fc1.weight" for number in (0, 11)]
    first, last = ((after[name] - before.state_dict()[name]).abs().max() for name in names)
    assert 0 < 5 * first < last < 0.2 * plan.schedule.rate
    optimisers = optimisers_for(before, plan.schedule, torch.float32)
    learning = [w for o in optimisers for group in o.param_groups for w in group["params"]]
    assert len(learning) == sum(w.requires_grad for w in before.parameters())


@pytest.mark.parametrize("pixels", [128, 224])
def test_guesses_are_in_the_pupils_own_pixels(tmp_path, pixels):
    batch = task_for(recipe(pixels=pixels), tmp_path).batch([0], 16, held_out=True)
    teacher = PoseTeacher(SHIPPED, torch.device("cpu"), torch.float32)
    answer = teacher(torch.from_numpy(batch["pixels"]))
    xy = (answer["guesses"] @ answer["guess_chances"][..., None])[..., 0].numpy()
    misses = ((xy - batch["xy"]) / batch["width"][:, None, None])[:, SEVEN]
    assert np.nanmedian(np.linalg.norm(misses, axis=-1)) < 0.1


def test_a_joint_in_two_places_is_taught_as_both_and_not_as_their_middle():
    network = PoseNetwork(recipe(pixels=96))
    guesses, chances = torch.tensor([[[[11.5, 75.5], [19.5, 19.5]]]]), torch.tensor([[[0.7, 0.3]]])
    heat = torch.zeros(1, 1, 144, requires_grad=True)
    places = torch.zeros(1, 1, 2, 144)
    places[0, 0] = guesses[0, 0][:, (network.centres[0] > 40).long()]
    loss = network._position_loss(Maps(heat, places, heat), guesses, chances).sum()
    loss.backward()
    wanted = (1 / 144 - heat.grad).reshape(12, 12)
    assert loss.item() == pytest.approx(np.log(144), abs=1e-3)
    shares = functional.avg_pool1d(wanted.sum(dim=0)[None], 4)[0] * 4
    assert shares.tolist() == pytest.approx([0.7, 0, 0.3], abs=0.01)
    assert wanted.sum(dim=1).argmax() == 2


def test_a_teacher_changes_what_is_learnt(tmp_path):
    found = []
    for name, teacher in (("alone", None), ("taught", str(SHIPPED))):
        plan = recipe(3, teacher=teacher)
        list(train(plan, tmp_path, tmp_path / name, check_examples=0))
        Checkpoint.read(tmp_path / name).restore(network := PoseNetwork(plan), [])
        found.append(predictions(network, np.zeros((1, 64, 64, 3), np.uint8))[0])
    assert np.isfinite(found).all()
    assert not np.allclose(*found)


def test_workers_make_the_same_batches(tmp_path, request):
    # A worker has one thread, and the teacher's sums round differently on more.
    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    torch.set_num_threads(1)
    for workers in (0, 2):
        plan = recipe(6, teacher=str(SHIPPED))
        list(train(plan, tmp_path, tmp_path / str(workers), workers=workers, check_examples=0))
    alone, helped = (Checkpoint.read(tmp_path / run).tensors for run in "02")
    assert all(torch.equal(value, helped[name]) for name, value in alone.items())


@pytest.mark.parametrize(
    ("teacher", "cause"),
    [("missing", "not a kinesic checkpoint"), (WEIGHTS / "head-pose.safetensors", "no body-pose")],
)
def test_a_wrong_teacher_is_refused(tmp_path, teacher, cause):
    with pytest.raises(KinesicError, match=cause):
        list(train(recipe(teacher=str(teacher)), tmp_path, tmp_path / "run"))
