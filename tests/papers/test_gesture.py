import itertools
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from support.clips import demo_pictures, encode

import kinesic
from kinesic.body.video_input import VideoInput
from kinesic.core.skeleton import SEVEN, SHOULDERS, box_of
from kinesic.datasets.bbc_pose import load_broadcasts
from kinesic.io.archive import read_archive, write_archive
from kinesic.io.pictures import write_picture
from kinesic.papers.gesture import GestureStudy
from kinesic.papers.gesture_report import table
from kinesic.papers.run import Reproduction
from kinesic.papers.signer_search import find_signers
from kinesic.papers.study import Settings
from kinesic.synth.figure import Look
from kinesic.synth.gesture_clip import Actor, render, studio
from kinesic.training.engine import loop
from kinesic.training.engine.checkpoint import Checkpoint
from kinesic.training.engine.recipe import Recipe
from kinesic.training.export.onnx_file import export
from kinesic.training.tasks.papers import signer_frames as frames_module
from kinesic.training.tasks.papers.signer_frames import Signer, signer_frames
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
    first = Signer(frames.videos[0], 1, box_of(videos[0].tracked.xy[0]))
    own, before, after = frames.inputs(first, VideoInput(frames=3, apart=2)).frames
    assert before is own
    assert after is not own


@pytest.mark.parametrize("name", ["scratch", "multi-frame-foreground", "shipped"])
def test_no_label_reaches_a_prediction(done, name, monkeypatch):
    """With every label moved, the same joints must be predicted from the same masks and crops."""

    def moved(video):
        parts = {"tracked": video.tracked, "checked": video.checked}
        return replace(video, **{k: replace(v, xy=v.xy * 0.5 - 7) for k, v in parts.items()})

    def run():
        study, predictions = GestureStudy(done.study.settings, done.folder / "data"), []
        predict = study._predict
        study._predict = lambda *args: predictions.append(predict(*args)) or predictions[-1]
        result = study.test(row, None if row.is_shipped else done.folder / name / "model.onnx")
        return np.array(predictions), result["errors"]

    row = next(row for row in done.grid if row.name == name)
    predictions, errors = run()
    monkeypatch.setattr(
        frames_module, "load_broadcasts", lambda root: list(map(moved, load_broadcasts(root)))
    )
    predictions_after, errors_after = run()
    assert np.isfinite(predictions[:, SHOULDERS]).all()
    np.testing.assert_array_equal(predictions_after, predictions)
    assert np.nanmin(errors_after[:, 1:3]) > np.nanmax(errors[:, 1:3])


def test_the_signer_is_told_from_a_larger_person_in_the_programme(done, tmp_path):
    signer, frames = Actor((400, 110), 56), signer_frames((done.folder / "data").resolve())
    for number in range(8):
        other = Actor((90 + 150 * (number % 2), 70 + 20 * number), 80, Look(shirt=(160, 40, 40)))
        actors = [other] if number == 7 else [other, signer]
        write_picture(tmp_path / f"{number}.jpg", render(actors, 0, studio((480, 300))))
    found = find_signers(frames, replace(frames.videos[0], folder=tmp_path), range(8))
    boxes = np.array([own.box for own in found])
    np.testing.assert_allclose(boxes[:, :2], [(400, 110)] * 8, atol=12)
    np.testing.assert_allclose(boxes[:, 2], 56, atol=16)


def test_the_validation_column_is_the_papers_average_within_6_pixels(done):
    row, result = done.results()[0]
    assert len(result["validation_errors"]) > len(result["errors"]) > 0
    only_the_head_is_near = np.array([[5.9, 6.1, 6.1, 6.1, 6.1, np.inf, 30]])
    header, line = table([(row, result | {"validation_errors": only_the_head_is_near})])
    assert line[header.index("Validation average")] == "25.0"


def test_a_result_from_crops_that_labels_chose_is_measured_again(done, tmp_path):
    folder = tmp_path / "old"
    for name in ("data", "mean"):
        shutil.copytree(done.folder / name, folder / name)
    shutil.copy(done.folder / "settings.json", folder)
    header, arrays = read_archive(path := folder / "mean" / "result.npz")
    write_archive(path, header, {"errors": 0 * arrays["errors"], "validation": np.array(100.0)})
    list(Reproduction(done.study.settings, folder, ["mean"]).run())
    np.testing.assert_allclose(read_archive(path)[1]["errors"], arrays["errors"])


def test_the_foreground_rows_lie_on_black(done):
    task = task_for(recipe_of(done, "foreground"), done.folder / "data")
    pixels = task.batch([], 2, held_out=True)["pixels"]
    assert 0.3 < np.mean(pixels.max(axis=-1) == 0) < 0.95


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
