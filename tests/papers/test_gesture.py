import itertools

import numpy as np
import pytest
import torch
from support.clips import demo_pictures, encode

import kinesic
from kinesic.body.video_input import VideoInput
from kinesic.core.skeleton import SEVEN, SHOULDERS
from kinesic.datasets.bbc_pose import load_broadcasts
from kinesic.papers.run import Reproduction
from kinesic.papers.study import Settings
from kinesic.training.engine import loop
from kinesic.training.engine.checkpoint import Checkpoint
from kinesic.training.engine.recipe import Recipe
from kinesic.training.export.onnx_file import export
from kinesic.training.tasks.papers.signer_frames import signer_frames, signers_in
from kinesic.training.tasks.registry import task_for


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    """Every row for two steps, on four clips of the drawn figure."""
    folder = tmp_path_factory.mktemp("gesture")
    for at, person in enumerate(["one", "two", "three", "four"]):
        encode(folder / f"{at}_{person}.mp4", demo_pictures()[30 * at + 20 : 30 * at + 40])
    work = Reproduction(Settings("gesture", "small", folder, steps=2), folder / "out")
    assert all(possible for _, possible in work.run())
    return work


def recipe_of(done, name, **schedule):
    recipe = Recipe.read(done.folder / name / "recipe.toml")
    return recipe.model_copy(update={"schedule": recipe.schedule.model_copy(update=schedule)})


def test_every_row_is_in_the_report_beside_the_papers_figure(done):
    page = done.report.read_text()
    assert [row.name for row, _ in done.results()] == [row.name for row in done.grid]
    assert all(row.title.replace("'", "&#x27;") in page for row in done.grid)
    assert "(78.3)" in page
    assert page.count("data:image/png") == 2


def test_a_second_run_trains_nothing_and_other_settings_are_refused(done):
    model = done.folder / "scratch" / "model.onnx"
    before, settings = model.stat().st_mtime_ns, done.study.settings
    list(Reproduction(settings, done.folder, ["combination"]).run())
    assert model.stat().st_mtime_ns == before
    with pytest.raises(kinesic.KinesicError, match="other work"):
        Reproduction(Settings("gesture", "small", settings.data, steps=3), done.folder)


def test_the_stand_in_keeps_people_apart_and_repeats_edge_frames(done):
    videos = load_broadcasts(done.folder / "data")
    kinds = [(video.split, video.is_extension) for video in videos]
    assert kinds == [("test", False), ("val", False), ("train", False), ("train", True)]
    left, right = videos[0].tracked.xy[:, SHOULDERS, 0].T
    assert np.median(left - right) == pytest.approx(50, abs=4)
    frames = signer_frames((done.folder / "data").resolve())
    first = signers_in(frames.videos[0], frames.videos[0].tracked)[0]
    own, before, after = frames.around(first, VideoInput(frames=3, apart=2))[0]
    assert before is own
    assert after is not own


@pytest.mark.parametrize("name", ["ten-crop", "combination", "multi-frame-foreground"])
def test_a_rows_model_runs_through_the_tracker(done, clip, name):
    tracks = kinesic.track_body(clip, model=done.folder / name / "model.onnx", end=0.2)
    assert np.flatnonzero(np.isfinite(tracks.xy).all(axis=(0, 1, 3))).tolist() == SEVEN


def test_the_mean_row_puts_shoulders_on_their_own_sides_in_the_tracker(done, clip, tmp_path):
    mean = Checkpoint.read(done.folder / "mean")
    shape = mean.recipe.regression.model_copy(update={"ten_crop": True})
    ten = Checkpoint(mean.recipe.model_copy(update={"regression": shape}), 2, mean.tensors)
    ten.write(tmp_path / "run.safetensors", False)
    export(tmp_path / "run.safetensors", done.folder / "data", tmp_path / "ten.onnx", examples=8)
    true = kinesic.track_body(clip, end=0.2).xy[:, 0, SHOULDERS]
    for model in (done.folder / "mean" / "model.onnx", tmp_path / "ten.onnx"):
        found = kinesic.track_body(clip, model=model, end=0.2).xy[:, 0, SHOULDERS]
        assert np.abs(found - true).max() < 0.25 * np.ptp(true[..., 0])


def test_dropout_and_early_stopping_resume_exactly(done, tmp_path):
    recipe, data = recipe_of(done, "scratch", steps=6, checkpoint_every=2), done.folder / "data"
    list(loop.train(recipe, data, tmp_path / "whole", check_examples=16))
    list(itertools.islice(loop.train(recipe, data, tmp_path / "broken", check_examples=16), 3))
    list(loop.train(recipe, data, tmp_path / "broken", check_examples=16))
    whole, broken = (Checkpoint.read(tmp_path / run).tensors for run in ("whole", "broken"))
    assert all(torch.equal(value, broken[name]) for name, value in whole.items())


def test_early_stopping_ends_with_the_best_checkpoint(done, tmp_path, monkeypatch):
    recipe, data = recipe_of(done, "scratch", steps=3, checkpoint_every=1), done.folder / "data"
    scores = iter([10.0, 30.0, 20.0])
    monkeypatch.setattr(type(task_for(recipe, data)), "figures", lambda *_: {"a": next(scores)})
    first, second, last = (
        Checkpoint.read(tmp_path).part("network")["last.bias"].clone()
        for _ in loop.train(recipe, data, tmp_path, check_examples=2)
    )
    assert torch.equal(last, second)
    assert not torch.equal(last, first)
