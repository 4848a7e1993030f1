import subprocess
import sys

import numpy as np
import pytest
import torch
from support.commands import assert_refused
from support.commands import kinesic as command
from support.depth import RATE, sitter_frames, write_folder
from support.isolated import isolated

import kinesic
from kinesic.training.engine.checkpoint import Checkpoint

RECIPE = """
name = "tiny"
task = "body-pose"
pixels = 64
network = { channels = [8, 16, 16, 16], blocks = [0, 1, 0], head = 16 }
schedule = { steps = 4, batch = 8, rate = 0.01, keep_statistics = true }
data = [{ drawn_figures = 12, bystanders = false }]
"""
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")


@pytest.mark.parametrize("device", ["torch-cpu", pytest.param("cuda", marks=needs_gpu)])
def test_the_float_back_end_agrees_with_int8(clip, tmp_path, device):
    int8, exact = (kinesic.track_body(clip, end=1, device=d) for d in ("cpu", device))
    assert 0 < np.abs(int8.xy - exact.xy).mean() < 0.5
    folder = write_folder(tmp_path / "depth", sitter_frames()[20:30])
    int8, exact = (kinesic.track_head(folder, fps=RATE, device=d) for d in ("cpu", device))
    assert 0 < np.abs(int8.angles - exact.angles).mean() < 1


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
