"""Scoring a body set from start to end."""

from pathlib import Path

from kinesic.body.estimators import AnyBodyEstimator, open_body_estimator
from kinesic.core.errors import KinesicError
from kinesic.core.skeleton import JOINTS, WRISTS
from kinesic.datasets.body_sets import labels_one_subject, load_body_set
from kinesic.evaluate.body_predictions import read_predictions, run_on
from kinesic.evaluate.body_score import BodyScore, files_of, score_bodies
from kinesic.evaluate.stress import STRESSES, stressed
from kinesic.io.sources import existing_paths
from kinesic.models.model import ACCURATE
from kinesic.tracking.options import Progress


def evaluate_bodies(
    data: Path, tracker: AnyBodyEstimator | Path, progress: Progress | None = None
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
    return score.table("people", rows, {"Wrist confidence": WRISTS})


def evaluate_stresses(
    data: Path,
    estimator: AnyBodyEstimator,
    folder: Path,
    other_tool: Path | None = None,
    progress: Progress | None = None,
) -> dict[str, list[BodyScore]]:
    """The stressed pictures go into `folder`. `other_tool` holds a CSV for each stress."""
    pictures, masker, scores = load_body_set(data), open_body_estimator(pose=ACCURATE), {}
    tables = {name: other_tool / f"{name}.csv" for name in STRESSES if other_tool}
    for table in tables.values():
        existing_paths(table)
    for name in STRESSES:
        changed = stressed(pictures, name, folder / name, masker)
        found = [run_on(files_of(changed), estimator, progress)]
        found += [read_predictions(tables[name], files_of(changed))] if tables else []
        scores[name] = [score_bodies(changed, poses, labels_one_subject(data)) for poses in found]
    return scores


def stress_table(scores: dict[str, list[BodyScore]]) -> str:
    tools = ["kinesic", "other tool"][: len(scores["clean"])]
    lines = [
        f"{'within 0.2':<14}" + "".join(f"{tool + ': all':>18}{'wrists':>9}" for tool in tools)
    ]
    lines += [
        f"{name:<14}"
        + "".join(f"{s.accuracy(0.2):>17.1f}%{s.accuracy(0.2, WRISTS):>8.1f}%" for s in row)
        for name, row in scores.items()
    ]
    return "\n".join(lines)
