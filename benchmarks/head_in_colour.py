"""`kinesic head` on the whole pictures of the face validation sets. See docs/head.md."""

import argparse
from pathlib import Path

from measure import show

import kinesic
from kinesic.datasets.faces import read_faces
from kinesic.datasets.landmarks import pictures_of
from kinesic.evaluate.face_score import FaceScore, closed_eyes_caught, faces_in
from kinesic.evaluate.head_score import mean_of

SETS = ("w300_val", "aflw2000_val", "cew_val")


def score_of(folder):
    labels = read_faces(folder)
    return FaceScore.of(labels, faces_in(kinesic.track_head(pictures_of(labels), stills=True)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    w300, aflw, cew = scores = [score_of(data / "faces" / name) for name in SETS]
    for name, score in zip(SETS, scores, strict=True):
        show(f"{name}, faces missed, %", f"{100 * score.missed.mean():.1f}")
    show("w300_val, inner points within 0.05, %", f"{w300.points_within(0.05):.1f}")
    show("aflw2000_val, within 10 degrees, %", f"{aflw.rotations_within(10):.1f}")
    show("aflw2000_val, mean of those found", f"{mean_of(aflw.rotation_errors):.2f}")
    caught = closed_eyes_caught(cew.closures_of_closed_eyes, w300.closures_of_open_eyes)
    show("cew_val, closed eyes caught at 5% false alarms, %", f"{caught:.1f}")


if __name__ == "__main__":
    main()
