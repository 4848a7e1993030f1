"""Several frames, the video's mean and the foreground, in the trainer and in the tracker."""

from dataclasses import replace

import numpy as np
import pytest
from support.clips import ACTOR, RATE, demo_pictures

import kinesic
from kinesic.body.context import in_context
from kinesic.body.estimate import BodyEstimator
from kinesic.body.video_input import VideoInput
from kinesic.core.recording import Span
from kinesic.io.video import VideoFile
from kinesic.labelling.label import Labelling, label
from kinesic.models.model import WEIGHTS, Model
from kinesic.training.engine.checkpoint import Checkpoint
from kinesic.training.engine.loop import train
from kinesic.training.engine.recipe import Schedule, TrainingSet, Video
from kinesic.training.export.ensemble import ensemble
from kinesic.training.export.onnx_file import export
from kinesic.training.tasks.registry import task_for


@pytest.fixture(scope="module")
def data(clip, tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    list(label([clip], folder / "set", Labelling("default", neighbours=2, most=12)))
    return folder


def recipe_with(**video):
    shipped = Checkpoint.read(WEIGHTS / "body-pose.safetensors").recipe
    schedule = Schedule(steps=2, batch=4, rate=1e-5, keep_statistics=True)
    own = {"schedule": schedule, "data": [TrainingSet(path="set")], "video": Video(**video)}
    return shipped.for_fine_tuning(**own)


def test_neighbours_reach_across_chunks_and_repeat_at_the_ends(clip):
    with VideoFile(clip) as video:
        plain = [f.image.thumbnail() for c in video.chunks(Span()) for f in video.frames(c, [])]
        wrapped = in_context(video, VideoInput(frames=3, apart=4), stills=False)
        second, first = (
            [f.image for f in wrapped.frames(c, [])] for c in wrapped.chunks(Span())[::-1]
        )
    assert len(first + second) == 150
    for at, image in enumerate(first + second):
        for later, neighbour in zip((-4, 4), image.neighbours, strict=True):
            assert (neighbour.thumbnail() == plain[np.clip(at + later, 0, 149)]).all()


@pytest.mark.parametrize("mean", ["video", "running"])
def test_the_mean_takes_away_what_stands_still(clip, mean):
    with VideoFile(clip) as video:
        wrapped = in_context(video, VideoInput(mean=mean), stills=False)
        image = list(wrapped.frames(wrapped.chunks(Span())[0], []))[40].image
    pixels = VideoInput(mean=mean).stacked([image.rgb()], image.mean.rgb()).astype(int)
    x, y = ACTOR.joints(40 / RATE)[8].astype(int)
    assert np.abs(pixels[:40] - 128).max() <= 4
    assert np.abs(pixels[y, x] - 128).max() > 12


@pytest.mark.parametrize(
    "video",
    [{"frames": 3, "apart": 2, "differences": True}, {"mean": "video"}, {"foreground": True}],
)
def test_the_trainer_and_the_tracker_make_the_same_input(clip, data, video):
    task, rng = task_for(recipe_with(**video), data), np.random.default_rng
    person, taught = task.examples.pool.draw(rng(3), True), task.example(rng(3), held_out=True)
    pose = Model((WEIGHTS / "body-pose.onnx").read_bytes())
    pose.card = replace(pose.card, preprocessing=task.preprocessing())
    estimator = BodyEstimator(Model.open("body-finder"), pose)
    frame, zoom = (
        int(person.picture.source.stem[-6:]),
        480 / task.examples.pool.pixels(person)[0].shape[1],
    )
    step = person.box[2] / taught["width"] * zoom
    corner = (person.xy[3] + 0.5) * zoom - 0.5 - step * taught["xy"][3]
    with VideoFile(clip) as recording:
        wrapped = in_context(recording, estimator.video, False)
        image = [f.image for c in wrapped.chunks(Span()) for f in wrapped.frames(c, [])][frame]
    tracked = estimator.reader._input(
        image, np.array([[step, 0, corner[0]], [0, step, corner[1]], [0, 0, 1]])
    )
    assert np.abs(tracked.astype(int) - taught["pixels"]).mean() < 2.5
    assert task.batch([0], 30)["pixels"].shape == (30, *tracked.shape)


def test_a_model_of_three_frames_exports_tracks_and_joins_an_ensemble(clip, data, tmp_path):
    start = WEIGHTS / "body-pose.safetensors"
    list(train(recipe_with(frames=3), data, tmp_path / "run", start_from=start, check_examples=0))
    export(tmp_path / "run", data, tmp_path / "three.onnx", examples=64)
    card = ensemble(
        ["default", tmp_path / "three.onnx"],
        data / "set",
        data,
        tmp_path / "both.onnx",
        examples=32,
    )
    weights = [
        value for name, value in card.figures.items() if name.endswith("weight on left_wrist")
    ]
    assert sum(weights) == pytest.approx(100, abs=0.2)
    for name in ("three.onnx", "both.onnx"):
        tracks = kinesic.track_body(clip, model=tmp_path / name, start=3.8, end=4.3)
        assert (
            np.abs(tracks.xy[:, 0] - [ACTOR.joints(t) for t in tracks.time]).max()
            < 0.15 * ACTOR.width
        )
        (pose,) = kinesic.BodyTracker(model=tmp_path / name).update(demo_pictures()[0])
        assert np.abs(pose.xy - ACTOR.joints(0)).max() < 0.15 * ACTOR.width
    with pytest.raises(kinesic.KinesicError, match="no neighbour -3"):
        task_for(recipe_with(frames=3, apart=3), data).batch([0], 8)
