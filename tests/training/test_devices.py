import pickle
import subprocess
import sys
import tomllib

import cv2
import numpy as np
import onnx
import pytest
import torch
from support.clips import demo_pictures
from support.commands import assert_refused
from support.commands import kinesic as command
from support.depth import RATE, sitter_frames, write_folder
from support.isolated import isolated

import kinesic
from kinesic.models.model import WEIGHTS, Model
from kinesic.models.runtime import OnnxRunner
from kinesic.papers.grid import read_grid
from kinesic.training.devices.graph import TorchGraph
from kinesic.training.devices.runner import device_runner
from kinesic.training.engine.checkpoint import Checkpoint
from kinesic.training.engine.recipe import NetworkShape, Recipe
from kinesic.training.export.ensemble import ensemble
from kinesic.training.export.onnx_file import float_graph
from kinesic.training.tasks.registry import task_type

RECIPE = """
name = "tiny"
task = "body-pose"
pixels = 64
network = { channels = [8, 16, 16, 16], blocks = [0, 1, 0], head = 16 }
schedule = { steps = 4, batch = 8, rate = 0.01, keep_statistics = true }
data = [{ drawn_figures = 12, bystanders = false }]
"""
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")


DEVICES = ["torch-cpu", pytest.param("cuda", marks=needs_gpu)]


def assert_runs_as_in_onnx_runtime(graph, pixels, tolerance):
    """Also on PyTorch's device without data, which refuses whatever would stall or fail a GPU."""
    expected, found = OnnxRunner(graph)(pixels), TorchGraph(graph, "cpu")(pixels)
    shapes = TorchGraph(graph, "meta").tensors(torch.from_numpy(pixels))
    assert list(found) == list(expected)
    for name, values in expected.items():
        assert found[name].shape == values.shape == shapes[name].shape
        assert np.median(np.abs(found[name] - values)) <= tolerance * np.abs(values).max(initial=1)


@pytest.mark.slow
@pytest.mark.parametrize("file", sorted(WEIGHTS.glob("*.onnx")), ids=lambda file: file.stem)
def test_pytorch_runs_every_shipped_graph(file):
    *sides, channels = onnx.load(file).graph.input[0].type.tensor_type.shape.dim[1:]
    size = [side.dim_value or 96 for side in sides]
    pictures = [cv2.resize(frame, size) for frame in demo_pictures()[:3]]
    pixels = np.stack(pictures)[..., : channels.dim_value].copy()
    assert_runs_as_in_onnx_runtime(file.read_bytes(), pixels, 0.05)


@pytest.mark.slow
def test_pytorch_runs_a_joined_graph(tmp_path):
    (tmp_path / "a.toml").write_text(RECIPE.replace("false }", "false, hold_out = 0.3 }"))
    ensemble(["default"] * 2, tmp_path / "a.toml", tmp_path, tmp_path / "both.onnx", examples=8)
    pixels = np.stack([cv2.resize(frame, (192, 192)) for frame in demo_pictures()[:3]])
    assert_runs_as_in_onnx_runtime((tmp_path / "both.onnx").read_bytes(), pixels, 0.02)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["transformer", "cnn-s", "resnet-18", "alexnet", "forest"])
def test_pytorch_runs_the_graph_of_every_other_kind_of_network(kind):
    if kind == "transformer":
        shape = NetworkShape(transformer=True, channels=(0, 16, 16, 16), head=16)
        recipe = Recipe.model_validate(tomllib.loads(RECIPE) | {"network": shape})
    else:
        rows = read_grid("head" if kind in ("alexnet", "forest") else "gesture", "small")
        recipe = next(row.recipe for row in rows if row.recipe.regression.layers == kind)
    network = task_type(recipe).network_for(recipe)
    channels = 1 if recipe.task == "head-regression" else 3 * recipe.video.frames
    pixels = np.random.default_rng(0).integers(0, 256, (3, *[recipe.pixels] * 2, channels), "u1")
    graph = float_graph(network, pixels[:2]).SerializeToString()
    assert_runs_as_in_onnx_runtime(graph, pixels, 1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("device", DEVICES)
def test_a_device_tracks_as_the_processor_does(clip, tmp_path, device):
    for model in ("default", "accurate"):
        int8, exact = (
            kinesic.track_body(clip, end=0.5, model=model, device=d) for d in ("cpu", device)
        )
        assert 0 < np.abs(int8.xy - exact.xy).mean() < 0.5
    folder = write_folder(tmp_path / "depth", sitter_frames()[20:30])
    int8, exact = (kinesic.track_head(folder, fps=RATE, device=d) for d in ("cpu", device))
    assert 0 < np.abs(int8.angles - exact.angles).mean() < 1


@pytest.mark.slow
@pytest.mark.parametrize("device", DEVICES)
def test_a_device_finds_the_same_hands_and_face(shared, device):
    int8, exact = (
        kinesic.track_body(
            shared / "video/val/green_screen.mp4", start=1, end=1.5, device=d, hands=True, face=True
        )
        for d in ("cpu", device)
    )
    for name in ("face", "left_hand", "right_hand"):
        apart = np.abs(int8.series[name].values - exact.series[name].values)
        assert 0 < np.nanmedian(apart) < 1


def test_a_devices_runner_reaches_a_cluster_as_its_graph():
    runner = device_runner(Model.open("head-pose").graph, "cpu")
    assert pickle.loads(pickle.dumps(runner)) is runner


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_cuda_never_falls_back(clip, tmp_path):
    assert_refused(command("body", clip, "--device", "cuda", cwd=tmp_path), "GPU")
    assert not list(tmp_path.iterdir())


@isolated
def test_two_processes_learn_what_one_does(tmp_path):
    (tmp_path / "tiny.toml").write_text(RECIPE)
    (tmp_path / "other.toml").write_text(RECIPE.replace("0.01", "1e-9"))
    torchrun = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
    ]
    subprocess.run(
        [*torchrun, "-m", "kinesic", "train", "tiny.toml", "-o", "two"], cwd=tmp_path, check=True
    )
    command("train", "tiny.toml", "-o", "one", cwd=tmp_path)
    command("train", "other.toml", "-o", "untrained", cwd=tmp_path)
    one, two, untrained = (
        torch.cat([v.flatten() for v in Checkpoint.read(tmp_path / run).part("network").values()])
        for run in ("one", "two", "untrained")
    )
    assert (one - two).norm() < 0.15 * (one - untrained).norm()
