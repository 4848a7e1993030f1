"""kinesic beside MediaPipe Pose, in one run. See docs/benchmarks.md."""

import argparse
import itertools
from pathlib import Path

import footage
import numpy as np
from measure import KINESIC, cost_of, run, show

import kinesic
from kinesic.body.estimate import BodyEstimator
from kinesic.core.skeleton import JOINTS, NOSE, SEVEN, WRISTS, frontal_width
from kinesic.datasets.body_sets import load_body_set
from kinesic.evaluate.body_predictions import read_predictions, run_on
from kinesic.evaluate.body_score import (
    files_of,
    neck_distances,
    people_in,
    score_bodies,
    score_first_people,
)
from kinesic.evaluate.stress import STRESSES, stressed
from kinesic.io.read_table import read_table

PEER = Path(__file__).with_name("peer.py")
LABELLED, EVERYDAY = "body/youtube_pose_val", "body/everyday_val"
PERSON_FREE = "collected/person_free_val"
FAR_WIDTHS = 1.8
OURS = ("default", "accurate")


def ours(setup, video, *options, runs=1):
    output = setup.scratch / "ours.csv"
    return cost_of(*KINESIC, "body", video, "-o", output, "--overwrite", *options, runs=runs)


def theirs(setup, model, source):
    return cost_of(setup.peer, PEER, model, source, setup.scratch / "theirs.csv")


def predictions(setup, folder, files):
    """Each tracker's name, and what it finds in the pictures."""
    for model in OURS:
        yield f"kinesic {model}", run_on(files, BodyEstimator.open(pose=model))
    for model in setup.models:
        theirs(setup, model, folder)
        yield f"MediaPipe {model}", read_predictions(setup.scratch / "theirs.csv", files)


def accuracy(setup):
    """all joints and wrists at 0.2, all at 0.1, far wrists; wrists' calibration error and AUROC"""
    pictures = load_body_set(setup.data / LABELLED)
    far = neck_distances(pictures)[:, WRISTS] > FAR_WIDTHS
    for name, found in predictions(setup, setup.data / LABELLED, files_of(pictures)):
        score = score_bodies(pictures, found, one_subject=True)
        far_right = 100 * np.mean(score.errors[:, WRISTS][far] <= 0.2)
        show_score(name, score, score.accuracy(0.1), far_right)


def everyday(setup):
    """all joints and wrists at 0.2, lone people who gain a second; calibration error and AUROC"""
    pictures = load_body_set(setup.data / EVERYDAY)
    alone = [not len(picture.other_people) for picture in pictures]
    for name, found in predictions(setup, setup.data / EVERYDAY, files_of(pictures)):
        second = 100 * np.mean([people_in(own) > 1 for own in itertools.compress(found, alone)])
        show_score(name, score_first_people(pictures, found), second)


def show_score(name, score, *more):
    figures = score.accuracy(0.2), score.accuracy(0.2, WRISTS), *more
    line = "  ".join(f"{figure:.1f}%" for figure in figures)
    if (wrists := score.reliability(WRISTS)).is_measurable:
        line += f"  {wrists.calibration_error:.3f}  {wrists.auroc:.3f}"
    show(name, line)


def stress(setup):
    """all joints and wrists at 0.2, on every fourth picture"""
    pictures = load_body_set(setup.data / LABELLED)[::4]
    models = {name: BodyEstimator.open(pose=name) for name in OURS}
    for name in STRESSES:
        changed = stressed(pictures, name, setup.scratch / name, models["accurate"])
        found = {own: run_on(files_of(changed), model) for own, model in models.items()}
        for model in setup.models:
            theirs(setup, model, setup.scratch / name)
            found[model] = read_predictions(setup.scratch / "theirs.csv", files_of(changed))
        scores = {who: score_bodies(changed, own, True) for who, own in found.items()}
        cells = (
            f"{who} {s.accuracy(0.2):.1f} {s.accuracy(0.2, WRISTS):.1f}"
            for who, s in scores.items()
        )
        show(name, "   ".join(cells))


def memory(setup):
    """one_minute.mp4, once and ten times over"""
    short = setup.data / "video/val/one_minute.mp4"
    costs = ours(setup, short), ours(setup, footage.repeated(short, 10, setup.scratch / "long.mp4"))
    show("once", costs[0])
    show("ten times", f"{costs[1]}  {costs[1].megabytes / costs[0].megabytes - 1:+.1%}")


def jitter(setup):
    """mean step of seven joints between frames of a noisy still, in pixels"""
    for name in ("one_minute.mp4", "intel01.mkv", "intel04.mkv"):
        still = footage.noisy_still(setup.data / "video/val" / name, setup.scratch / "still.mp4")
        tracks = {"kinesic": kinesic.track_body(still).xy[:, 0]}
        for model in setup.models:
            theirs(setup, model, still)
            columns = [f"{joint}_{axis}" for joint in JOINTS for axis in "xy"]
            table = read_table(setup.scratch / "theirs.csv", columns)
            tracks[model] = np.transpose([table.numbers(c) for c in columns]).reshape(-1, 11, 2)
        # MediaPipe's filter gets a second to settle.
        steps = {who: np.nanmean(_steps(xy[30:, SEVEN])) for who, xy in tracks.items()}
        show(name, "  ".join(f"{who} {step:.3f}" for who, step in steps.items()))


def _steps(xy):
    return np.linalg.norm(np.diff(xy, axis=0), axis=-1)


def fast_hands(setup):
    """the fastest tenth of wrist steps in each validation video"""
    near, kept = [], []
    for video in sorted((setup.data / "video/val").iterdir()):
        smooth, raw, stills = (
            kinesic.track_body(video, **option).xy
            for option in ({}, {"raw": True}, {"stills": True})
        )
        width = np.nanmedian([frontal_width(pose) for pose in raw[::10, 0]])
        nearest = np.nan_to_num(
            np.linalg.norm(stills[:, :, NOSE] - raw[:, :1, NOSE], axis=-1), nan=1e9
        )
        stills = stills[np.arange(len(stills)), nearest.argmin(axis=1)][:, WRISTS]
        smooth, raw = smooth[:, 0, WRISTS], raw[:, 0, WRISTS]
        pace = np.nan_to_num(_steps(raw))
        frames = np.argsort(-pace.max(axis=1))[: len(pace) // 10]
        apart = np.linalg.norm(smooth - stills, axis=-1)[frames + 1]
        near.append((apart <= 0.1 * width)[np.isfinite(stills[frames + 1, :, 0])])
        fastest = frames, pace[frames].argmax(axis=1)
        kept.append(np.nan_to_num([_steps(smooth)[fastest], pace[fastest]]) / width)
    show("wrists within 0.1 widths of --stills", f"{np.concatenate(near).mean():.1%}")
    show("speed kept by smoothing", f"{np.divide(*np.concatenate(kept, axis=1).sum(axis=1)):.1%}")


def hidden_wrists(setup):
    """labelled wrists that come out empty"""
    pictures = load_body_set(setup.data / LABELLED)
    for name in ("cropped off", "under a table"):
        hidden = footage.hide_wrists(pictures, setup.scratch / name, table="table" in name)
        wrists = kinesic.track_body(setup.scratch / name, stills=True).xy[:, 0, WRISTS, 0]
        show(f"{name}, {hidden.sum()} wrists", f"{np.isnan(wrists[hidden]).mean():.1%}")


def invented(setup):
    """pictures in which somebody is reported"""
    footage.person_free_crops(load_body_set(setup.data / LABELLED), setup.scratch / "crops", 1000)
    footage.ffmpeg_patterns(setup.scratch / "patterns")
    for name in ("crops", "patterns"):
        found = np.isfinite(kinesic.track_body(setup.scratch / name, stills=True).xy).any(
            axis=(1, 2, 3)
        )
        show(name, f"{found.sum()} of {len(found)}")
    files = sorted((setup.data / PERSON_FREE).iterdir())
    for name, found in predictions(setup, setup.data / PERSON_FREE, files):
        show(f"Caltech 101, {name}", f"{sum(people_in(own) > 0 for own in found)} of {len(files)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", default=".peer/bin/python", help="a Python that has MediaPipe")
    parser.add_argument("--models", nargs="*", default=["lite", "full", "heavy"])
    of_accuracy = [accuracy, everyday, stress, jitter, fast_hands, hidden_wrists, invented]
    run(parser, [*of_accuracy, memory])
