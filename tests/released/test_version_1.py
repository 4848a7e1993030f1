"""What the first release wrote must open whole, and what it offered must stay, for ever."""

import inspect
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from support.commands import kinesic as command
from typer.main import get_command

import kinesic
from kinesic.analysis.zones import Zone, Zones
from kinesic.cli import main
from kinesic.datasets.body_sets import load_body_set
from kinesic.jobs.body_job import BodyJob
from kinesic.jobs.manifest import Manifest
from kinesic.models.model import Model

FILES = Path(__file__).with_name("version_1")
EXPECTED = dict(np.load(FILES / "expected.npz"))


@pytest.mark.parametrize("name", ["body", "stills", "head"])
@pytest.mark.parametrize(("suffix", "tolerance"), [("npz", 0), ("parquet", 1e-4), ("csv", 0.0051)])
def test_tracks_open_whole(name, suffix, tolerance):
    tracks = kinesic.load(FILES / f"{name}.{suffix}")
    assert isinstance(tracks, kinesic.HeadTracks if name == "head" else kinesic.BodyTracks)
    attributes = [key.split()[1] for key in EXPECTED if key.startswith(f"{name} ")]
    assert len(attributes) >= 7
    for attribute in attributes:
        expected = EXPECTED[f"{name} {attribute}"]
        np.testing.assert_allclose(getattr(tracks, attribute), expected, 0, tolerance, strict=True)
    assert tracks.files == (("talk.mp4",) * 3 if name == "stills" else None)
    assert tracks.damage == ()


@pytest.mark.parametrize("name", ["body", "stills", "head"])
def test_tracks_are_written_again_as_they_were(tmp_path, name):
    tracks = kinesic.load(FILES / f"{name}.npz")
    tracks.save(tmp_path / "a.csv")
    written = (tmp_path / "a.csv").read_bytes()
    if name == "head":
        assert written.count(b",1\n") == len(tracks.row_frame)
        written = written.replace(b",zeroed\n", b"\n").replace(b",1\n", b"\n")
    assert written == (FILES / f"{name}.csv").read_bytes()
    tracks.save(tmp_path / "a.npz")
    assert kinesic.load(tmp_path / "a.npz") == tracks
    assert (tracks.metadata.model, tracks.metadata.size) == (
        ("head-pose", (480, 360)) if name == "head" else ("body-pose", (320, 180))
    )
    assert tracks.metadata == kinesic.load(FILES / f"{name}.parquet").metadata


def test_corrections_give_the_same_table(tmp_path):
    edits = FILES / "edits.corrections.json"
    command("convert", FILES / "body.npz", "--corrections", edits, "-o", tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_bytes() == (FILES / "corrected.csv").read_bytes()


def test_zones_and_a_stored_zero_give_the_same_glances(tmp_path):
    road, console = Zone("road", True, radius=18), Zone("console", False, (20, 50), (10, 45))
    mirror = Zone("mirror", True, centre=(-40, -10), radius=8)
    zones = FILES / "zones.toml"
    assert Zones.read(zones) == Zones((road, console, mirror), 1.5)
    command("attention", FILES / "head.npz", "--zones", zones, "-o", tmp_path / "a.csv")
    now, then = (
        path.read_text().splitlines() for path in (tmp_path / "a.csv", FILES / "glances.csv")
    )
    assert [line.split(",")[:6] for line in now] == [line.split(",") for line in then]


def test_a_manifest_opens_and_its_settings_still_match(tmp_path):
    manifest = Manifest(Path(shutil.copy(FILES / "batch/manifest.json", tmp_path)))
    manifest.save()
    assert manifest.path.read_bytes() == (FILES / "batch/manifest.json").read_bytes()
    stored = manifest.entries["talk.mp4"].settings
    may_change = {key: stored[key] for key in ("kinesic", "model", "finder", "format")}
    settings = BodyJob(()).settings()
    for role in ("verifier", "large model"):
        assert settings.pop(role), "one of the models, which may all change"
    assert settings | may_change == stored


def test_a_labelled_set_opens_whole():
    (picture,) = load_body_set(FILES / "labelled")
    np.testing.assert_allclose(picture.xy[0], EXPECTED["stills xy"][0, 0], atol=0.01)
    assert (picture.group, sorted(picture.neighbours)) == ("talk", [-1, 1])
    files = [picture.source, picture.mask, picture.mean, *picture.neighbours.values()]
    assert all(file.is_file() for file in files)


def test_a_model_gives_the_same_answer():
    model = Model.open("body-pose", FILES / "tiny.onnx")
    assert (model.card.name, model.card.training_data[0]["credit"]) == ("tiny", "drawn")
    np.testing.assert_allclose(model(EXPECTED["pixels"])["joints"], EXPECTED["joints"], atol=0.05)
    assert len(kinesic.track_body(FILES / "talk.mp4", model=FILES / "tiny.onnx").frame) == 8


@pytest.mark.slow
def test_a_recipe_its_checkpoint_and_its_float_form_open_whole(tmp_path):
    from kinesic.training.devices.runner import device_runner
    from kinesic.training.engine.checkpoint import Checkpoint
    from kinesic.training.engine.loop import predictions, train
    from kinesic.training.engine.recipe import Recipe
    from kinesic.training.tasks.registry import task_type

    recipe, checkpoint = Recipe.read(FILES / "tiny.toml"), Checkpoint.read(FILES / "run")
    assert (checkpoint.recipe, checkpoint.step) == (recipe, 4)
    # Resuming restores the network and the optimisers, and finds no step left to do.
    assert not list(train(recipe, tmp_path, Path(shutil.copytree(FILES / "run", tmp_path / "run"))))
    network = task_type(recipe).network_for(recipe)
    Checkpoint.read(FILES / "tiny.safetensors").restore(network, [])
    on_device = device_runner((FILES / "tiny.onnx").read_bytes(), "cpu")(EXPECTED["pixels"])
    for joints in (predictions(network, EXPECTED["pixels"])[0], on_device["joints"]):
        assert np.median(np.abs(joints - EXPECTED["joints"])) < 0.1


def test_every_command_option_and_keyword_is_still_there():
    main._add_commands("")
    commands = get_command(main.app).commands
    for name, released in json.loads((FILES / "names.json").read_text()).items():
        if name.startswith("kinesic "):
            parameters = commands[name.removeprefix("kinesic ")].params
            offered = [flag for own in parameters for flag in own.opts + own.secondary_opts]
        else:
            offered = inspect.signature(getattr(kinesic, name)).parameters
        assert set(released) <= set(offered), name
