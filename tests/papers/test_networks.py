import itertools
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import save_file
from support.commands import assert_refused, kinesic

from kinesic import KinesicError
from kinesic.body.face_crop import MARGIN, FaceCrop
from kinesic.core.warp import inside, transform_points
from kinesic.papers.grid import read_grid
from kinesic.training.engine.optimiser import optimisers_for, rate_at
from kinesic.training.engine.recipe import Regression
from kinesic.training.export.combinations import WeightedMean
from kinesic.training.tasks.papers.classic_layers import INPUT_SCALE, ClassicTrunk, ResponseNorm
from kinesic.training.tasks.registry import count_weights, task_type


def recipe_of(paper, name, scale="full"):
    return next(row.recipe for row in read_grid(paper, scale) if row.name == name)


def network_of(recipe):
    torch.manual_seed(0)
    return task_type(recipe).network_for(recipe)


@pytest.mark.parametrize(
    ("paper", "name", "weights", "shapes"),
    [
        ("gesture", "scratch", 98_868_878, [(96, 109), (96, 37), (256, 33), (256, 17), (512, 6)]),
        ("gesture", "cnn-m", 98_868_878, [(96, 109), (96, 54), (256, 26), (256, 13), (512, 6)]),
        ("head", "six-numbers", 56_892_806, [(96, 55), (96, 27), (256, 27), (256, 13), (256, 6)]),
    ],
)
def test_full_size_networks_have_the_published_shapes_and_overfit_a_batch(
    paper, name, weights, shapes
):
    recipe, seen = recipe_of(paper, name), []
    assert count_weights(recipe) == weights
    network = network_of(recipe).eval().to(memory_format=torch.channels_last)
    for layer in ("conv1", "pool1", "conv2", "pool2", "pool5"):
        network.trunk.get_submodule(layer).register_forward_hook(
            lambda _, __, out: seen.append(tuple(out.shape[1:3]))
        )
    blocks = torch.randint(0, 160, (2, 3 if paper == "gesture" else 1, 5, 5), dtype=torch.uint8)
    pixels = torch.nn.functional.interpolate(blocks, recipe.pixels).permute(0, 2, 3, 1)
    batch = {"xy": torch.rand(2, 7, 2), "label": 100 * torch.randn(2, 6)}
    (optimiser,), losses = optimisers_for(network, recipe.schedule, torch.float32), []
    for group in optimiser.param_groups:
        group["lr"] = recipe.schedule.rate
    while len(losses) < 60 and not (losses and losses[-1] < 0.03 * losses[0]):
        optimiser.zero_grad()
        (loss := network.loss(network(pixels), batch)).backward()
        optimiser.step()
        losses.append(loss.item())
    assert seen[:5] == shapes
    assert losses[-1] < 0.03 * losses[0]


@pytest.mark.parametrize(
    ("name", "steps", "drops"),
    [("scratch", 110_000, (80_000, 90_000)), ("fine-tuned", 70_000, (50_000, 60_000))],
)
def test_the_gesture_papers_schedules(name, steps, drops):
    schedule = recipe_of("gesture", name).schedule
    assert (schedule.steps, schedule.batch, schedule.optimiser) == (steps, 256, "sgd")
    rates = [rate_at(step + at, schedule) for step in drops for at in (-1, 0)]
    assert rates == pytest.approx([1e-2, 1e-3, 1e-3, 1e-4])


@pytest.mark.parametrize("paper", ["gesture", "head"])
def test_small_networks_share_one_budget(paper):
    recipes = [row.recipe for row in read_grid(paper, "small")]
    budgets = {
        (r.schedule.steps, r.schedule.batch) for r in recipes if r.regression.layers != "forest"
    }
    assert len(budgets) == 1


@pytest.mark.parametrize("name", ["ridge", "last-layer", "fine-tuned"])
def test_imagenet_rows_subtract_the_videos_mean(name):
    assert recipe_of("gesture", name).video.mean == "video"


def test_imagenet_weights_reach_every_row_that_hu_fine_tuned():
    grid = read_grid("head", "full", weights=Path("alexnet.safetensors"))
    scratch = {row.name for row in grid if not row.recipe.regression.pretrained}
    others = {"mean", "forest", "forest-then-network", "shipped"}
    assert scratch - others == {"alexnet", "seed-1", "seed-2", "rgb-d"}
    assert {row.recipe.regression.layers for row in grid if row.name not in others} == {"alexnet"}


def test_the_full_head_run_holds_nobody_out_of_training():
    assert {row.recipe.data[0].hold_out for row in read_grid("head", "full")} == {0}


def test_response_norm_is_pytorchs_on_undivided_values():
    features = torch.rand(2, 16, 5, 5) * 4
    theirs = torch.nn.LocalResponseNorm(5)(features * INPUT_SCALE) / INPUT_SCALE
    assert torch.allclose(ResponseNorm(16)(features), theirs, atol=1e-5)


def test_a_users_weights_give_the_features_that_they_gave_on_bytes(tmp_path):
    shape = Regression(layers="cnn-s", width=0.1, hidden=16, pretrained="mine.safetensors")
    theirs, ours = (ClassicTrunk(shape, 3, 96).eval() for _ in range(2))
    theirs.norm1 = torch.nn.LocalResponseNorm(5)
    for name, values in theirs.named_parameters():
        values.data += 9 * torch.randn_like(values) * ("bias" in name)
    save_file(theirs.state_dict(), tmp_path / "mine.safetensors")
    ours.load_pretrained(tmp_path)
    pixels = torch.randn(1, 3, 96, 96) * 50
    assert torch.allclose(ours(pixels / INPUT_SCALE) * INPUT_SCALE, theirs(pixels), atol=1e-2)
    with pytest.raises(KinesicError, match="does not hold"):
        ClassicTrunk(shape.model_copy(update={"layers": "alexnet"}), 3, 99).load_pretrained(
            tmp_path
        )


def test_ridge_regression_matches_scikit_learn():
    from sklearn.linear_model import Ridge

    recipe = recipe_of("gesture", "ridge", "small")
    network, features, xy = network_of(recipe), torch.rand(600, 512), torch.rand(600, 7, 2)
    with torch.no_grad():
        for step, part in enumerate(torch.arange(600).split(200)):
            network.solve((features[part],), {"xy": xy[part]}, step)
    theirs = Ridge(600 * recipe.schedule.weight_decay).fit(features, xy.flatten(1) - 0.5)
    assert np.allclose(network.last.weight.detach(), theirs.coef_, atol=1e-3)


def test_the_combination_finds_each_joints_weight():
    rng, alpha = np.random.default_rng(0), np.linspace(0, 1, 7)[:, None]
    first, second = rng.random((2, 50, 7, 2))
    combination = WeightedMean(2)
    truth = {"xy": alpha * first + (1 - alpha) * second}
    combination.fit([torch.tensor(first), torch.tensor(second)], truth, None)
    assert np.allclose(combination.shares[0], alpha[:, 0], atol=1e-4)


@given(st.integers(0, 10**6))
def test_the_learnt_crop_is_the_smallest_that_holds_every_joint(seed):
    rng = np.random.default_rng(seed)
    faces = rng.uniform((0, 0, 20), (300, 300, 40), (5, 3))
    poses = faces[:, None, :2] + rng.normal((0, 60), rng.uniform(20, 90, 2), (5, 7, 2))
    crop = FaceCrop.holding(224, faces, poses)

    def holds(crop):
        shifts = itertools.product((-MARGIN, MARGIN), repeat=2)
        return all(
            inside(transform_points(np.linalg.inv(crop.view(face, shift)), xy), crop.size).all()
            for shift in shifts
            for face, xy in zip(faces, poses, strict=True)
        )

    assert holds(replace(crop, factor=crop.factor * 1.0001))
    assert not holds(replace(crop, factor=crop.factor * 0.99))


def test_listing_needs_no_data_and_training_does(tmp_path):
    listed = kinesic("reproduce", "gesture", "--list", "--scale", "full", cwd=tmp_path).stdout
    assert ["scratch", "98,868,878"] in [line.split()[:2] for line in listed.splitlines()]
    assert_refused(kinesic("reproduce", "head", "--data", ".", cwd=tmp_path), "BIWI")
    assert not list(tmp_path.iterdir())
