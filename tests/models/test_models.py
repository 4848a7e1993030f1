import os
import subprocess
import sys
from pathlib import Path

import pytest

from kinesic import KinesicError
from kinesic.models.model import WEIGHTS, Model
from kinesic.training.engine.checkpoint import Checkpoint
from kinesic.training.engine.recipe import Recipe

RECIPES = Path(__file__).parents[2] / "recipes"
TASKS = [
    "hands",
    "face",
    "face-finder",
    "body-finder",
    "body-verifier",
    "body-pose",
    "head-finder",
    "head-pose",
]
WATCH_IMPORTS = """
import os, sys

def watch(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        print("telemetry switch:", os.environ.get("ORT_DISABLE_TELEMETRY"))
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo"):
        print("network:", arguments)

sys.addaudithook(watch)
"""


def run_watched(program):
    environment = os.environ | {"ORT_DISABLE_TELEMETRY": "0"}
    command = [sys.executable, "-c", WATCH_IMPORTS + program]
    return subprocess.run(
        command, env=environment, capture_output=True, text=True, check=True
    ).stdout


def test_tracking_has_telemetry_off_and_needs_no_heavy_library(clip):
    program = f"""
import kinesic
kinesic.track_body({str(clip)!r}, end=0.5)
print(sorted({{"torch", "mediapipe", "scipy", "pandas", "numba", "matplotlib"}} & set(sys.modules)))
"""
    assert run_watched(program).splitlines() == ["telemetry switch: 1", "[]"]


def test_export_has_telemetry_off():
    assert set(run_watched("import kinesic.training.export.onnx_file").splitlines()) == {
        "telemetry switch: 1"
    }


@pytest.mark.parametrize("task", TASKS)
def test_shipped_models_come_from_the_committed_recipes(task):
    last_stage = f"{task}-last" if task in ("body-pose", "hands", "face", "head-pose") else task
    recipe, card = Recipe.read(RECIPES / f"{last_stage}.toml"), Model.open(task).card
    trainable = Checkpoint.read(WEIGHTS / f"{task}.safetensors")
    assert (trainable.recipe, trainable.step) == (recipe, recipe.schedule.steps)
    assert card.training_data == [{"credit": s.credit, "terms": s.terms} for s in recipe.data]
    assert card.figures
    assert card.terms


def test_the_large_hand_network_comes_from_its_committed_recipe():
    recipe = Recipe.read(RECIPES / "hands-large.toml")
    trainable = Checkpoint.read(WEIGHTS / "hands-accurate.safetensors")
    assert (trainable.recipe, trainable.step) == (recipe, recipe.schedule.steps)
    assert Model.open("hands", "accurate").card.name == recipe.name


def test_the_large_body_network_names_the_data_of_its_committed_recipe():
    recipe, card = (
        Recipe.read(RECIPES / "body-accurate.toml"),
        Model.open("body-pose", "accurate").card,
    )
    assert (card.name, card.preprocessing["span"]) == (recipe.name, recipe.span)
    assert card.training_data == [{"credit": s.credit, "terms": s.terms} for s in recipe.data]


def test_a_wrong_file_is_no_model(tmp_path):
    (tmp_path / "a.onnx").write_text("weights")
    with pytest.raises(KinesicError, match="not an ONNX model"):
        Model.open("body-pose", tmp_path / "a.onnx")
    with pytest.raises(KinesicError, match="is a head-pose model"):
        Model.open("body-pose", WEIGHTS / "head-pose.onnx")
