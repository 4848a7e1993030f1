"""Scoring a body set from start to end."""

from pathlib import Path

from kinesic.body.estimate import BodyEstimator
from kinesic.core.errors import KinesicError
from kinesic.core.skeleton import JOINTS
from kinesic.datasets.body_sets import labels_one_subject, load_body_set
from kinesic.evaluate.body_predictions import read_predictions, run_on
from kinesic.evaluate.body_score import BodyScore, files_of, score_bodies
from kinesic.tracking.options import Progress


def evaluate_bodies(
    data: Path, tracker: BodyEstimator | Path, progress: Progress | None = None
) -> BodyScore:
    """`tracker` is our own, or a CSV file of another tool's joints."""
    pictures = load_body_set(data)
    files = files_of(pictures)
    if isinstance(tracker, Path):
        predictions = read_predictions(tracker, files)
    else:
        predictions = run_on(files, tracker, progress)
    score = score_bodies(pictures, predictions, labels_one_subject(data))
    if not score.labelled_joints:
        raise KinesicError(f"{data} has nobody with both shoulders labelled, to measure by")
    return score


def body_table(score: BodyScore) -> str:
    rows = {JOINTS[joint]: [joint] for joint in score.labelled_joints}
    rows |= score.kinds() | {"all": score.labelled_joints}
    lines = [
        f"{f'{len(score.errors):,} people':<16}{'within 0.1':>12}{'within 0.2':>12}{'empty':>9}"
    ]
    lines += [
        f"{name:<16}{score.accuracy(0.1, joints):>11.1f}%"
        f"{score.accuracy(0.2, joints):>11.1f}%{score.empty(joints):>8.1f}%"
        for name, joints in rows.items()
    ]
    return "\n".join(lines)
