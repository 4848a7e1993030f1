"""What adapting and the inputs from video gain. See docs/benchmarks.md."""

import argparse
import csv
import itertools
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import footage
import numpy as np
from body import LABELLED, ours
from measure import KINESIC, run, show

import kinesic
from kinesic.body.estimators import open_body_estimator
from kinesic.core.skeleton import JOINTS, SEVEN, WRISTS, frontal_width
from kinesic.datasets.body_sets import load_body_set
from kinesic.evaluate.body_predictions import run_on
from kinesic.evaluate.body_report import evaluate_bodies
from kinesic.evaluate.body_score import files_of, score_bodies
from kinesic.io.table import Column, write_table
from kinesic.labelling.label import Labelling, label
from kinesic.models.model import WEIGHTS

GIVEN = 20
INPUTS = {
    "one frame": {},
    "three frames": {"frames": 3},
    "three frames, as differences": {"frames": 3, "differences": True},
    "less the video's mean": {"mean": "video"},
    "foreground only": {"foreground": True},
}


def adapting(setup):
    """wrong wrists in the last 80 stills of each video, pooled"""
    pictures = load_body_set(setup.data / LABELLED)
    videos = [list(own) for _, own in itertools.groupby(pictures, lambda picture: picture.group)]

    def wrong(video, model):
        found = run_on(files_of(video), open_body_estimator(pose=model))
        return int(np.sum(score_bodies(video, found, True).errors[GIVEN:, WRISTS] > 0.2))

    def adapted(video, with_labels):
        model, labels = (
            setup.scratch / f"{video[0].group}-{with_labels}{s}" for s in (".onnx", ".csv")
        )
        xy = np.array([picture.xy[0] for picture in video[:GIVEN]]).reshape(GIVEN, -1)
        names = np.array([picture.source.name for picture in video[:GIVEN]], object)
        axes = (f"{joint}_{axis}" for joint in JOINTS for axis in "xy")
        write_table(labels, [Column("file", names), *map(Column, axes, xy.T, itertools.repeat(2))])
        command = [
            *KINESIC,
            "adapt",
            video[0].source.parent,
            "-o",
            model,
            *["--labels", labels] * with_labels,
        ]
        done = subprocess.run(command, capture_output=True, text=True)
        assert model.exists() or "worse" in done.stderr, done.stderr
        return wrong(video, model if model.exists() else None), not model.exists()

    before = sum(wrong(video, None) for video in videos)
    show("the default model", before)
    for with_labels in (True, False)[: 1 if setup.labelled_only else 2]:
        began = time.perf_counter()
        with ThreadPoolExecutor(setup.jobs) as pool:
            after, refused = np.sum(
                list(pool.map(adapted, videos, [with_labels] * len(videos))), axis=0
            )
        seconds = (time.perf_counter() - began) / len(videos) * setup.jobs
        line = f"{after}, {1 - after / before:.0%} fewer; {refused} refused; {seconds:.0f} s each"
        show(f"adapted with {GIVEN * with_labels} labelled frames", line)


def video_inputs(setup):
    """accuracy on stills; wrists within 0.1 widths of the teacher's on video; jitter; time"""
    from kinesic.training.engine.checkpoint import Checkpoint
    from kinesic.training.engine.loop import train
    from kinesic.training.engine.recipe import Schedule, TrainingSet, Video
    from kinesic.training.export.onnx_file import export

    with open(setup.data / "video/sources.csv", newline="") as listing:
        names = {
            row["person"]: row["file"]
            for row in csv.DictReader(listing)
            if row["file"].startswith("train/")
        }
    list(
        label(
            [setup.data / "video" / name for name in list(names.values())[::4]],
            setup.scratch / "set",
            Labelling(most=40),
        )
    )
    start = WEIGHTS / "body-pose.safetensors"
    sets = [
        TrainingSet(path=str(setup.data.absolute() / "body/youtube_pose_train")),
        TrainingSet(path="set"),
    ]
    schedule = Schedule(steps=setup.steps, batch=24, rate=1e-3, decay_share=0.8)
    videos = sorted((setup.data / "video/val").glob("intel*"))
    taught = np.concatenate(
        [kinesic.track_body(v, model="accurate", raw=True).xy[:, 0] for v in videos]
    )
    widths = np.array(list(map(frontal_width, taught)))
    minute = setup.data / "video/val/one_minute.mp4"
    still = footage.noisy_still(minute, setup.scratch / "still.mp4")
    for number, (name, video) in enumerate(INPUTS.items()):
        own = {"data": sets, "schedule": schedule, "video": Video(**video)}
        recipe, folder = (
            Checkpoint.read(start).recipe.for_fine_tuning(**own),
            setup.scratch / str(number),
        )
        list(train(recipe, setup.scratch, folder, start_from=start, check_examples=0))
        export(folder, setup.scratch, model := folder / "model.onnx", examples=500)
        score = evaluate_bodies(setup.data / LABELLED, open_body_estimator(pose=model))
        found = np.concatenate(
            [kinesic.track_body(v, model=model, raw=True).xy[:, 0] for v in videos]
        )
        near = np.linalg.norm(found - taught, axis=-1)[:, WRISTS] <= 0.1 * widths[:, None]
        agreement = near[np.isfinite(taught[:, WRISTS, 0])].mean()
        steps = np.diff(kinesic.track_body(still, model=model, raw=True).xy[:, 0, SEVEN], axis=0)
        figures = f"{score.accuracy(0.2):.1f}%  {score.accuracy(0.2, WRISTS):.1f}%  {agreement:.1%}"
        jitter, cost = (
            np.nanmean(np.linalg.norm(steps, axis=-1)),
            ours(setup, minute, "--model", model),
        )
        show(name, f"{figures}  {jitter:.2f} px  {cost.cpu:.1f} s CPU")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=1, help="adaptations at once")
    parser.add_argument("--labelled-only", action="store_true", help="skip adapting without labels")
    parser.add_argument("--steps", type=int, default=200, help="of fine-tuning for each input")
    run(parser, [adapting, video_inputs])
