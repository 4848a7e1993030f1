"""`kinesic eval`."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from kinesic.cli import options as shared
from kinesic.cli import study_options
from kinesic.cli.terminal import progress_bar, say
from kinesic.core.errors import KinesicError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from kinesic.body.estimators import AnyBodyEstimator
    from kinesic.tracking.options import Progress


def command(
    data: Annotated[
        Path,
        Argument(
            help="A set in the layout of COCO, YouTube or BBC Pose, FLIC or BIWI. "
            "With --tier: a recording, tracks, or a folder of those."
        ),
    ],
    predictions: Annotated[
        Path | None, Option(help="Score this CSV of another tool's joints, in place of ours.")
    ] = None,
    plot: Annotated[
        Path, Option("--output", "-o", help="Where the plot goes: .png, .svg or .pdf.")
    ] = Path("accuracy.png"),
    stills: shared.Stills = False,
    stress: Annotated[
        bool, Option("--stress", help="Score bodies under blur, low light and more, in a table.")
    ] = False,
    keep: Annotated[
        Path | None, Option(help="Keep the pictures of --stress here, to run another tool on.")
    ] = None,
    crops: Annotated[
        bool | None,
        Option(
            "--crops/--whole",
            help="For hands: the pictures are bare crops. Default: by the hands' size.",
        ),
    ] = None,
    annotations: study_options.Annotations = None,
    tier: study_options.ScoredTier = None,
    label: study_options.ScoredLabels = None,
    against: study_options.Against = None,
    thresholds: study_options.Thresholds = None,
    person: shared.Person = None,
    fps: shared.Fps = None,
    model: shared.Model = None,
    hand_model: shared.HandModel = None,
    face_model: shared.FaceModel = None,
    finder: shared.Finder = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Measure accuracy on a labelled set from whole frames, or that of a tier on your coding."""
    if annotations or tier or label or against or thresholds:
        from kinesic.cli.eval_tier import evaluate_tier

        if predictions or stress or keep or stills or finder:
            raise KinesicError("--tier scores events: leave out the options for labelled sets")
        evaluate_tier(locals())
        return
    if person is not None or fps is not None:
        raise KinesicError("--person and --fps go with --tier")
    from kinesic.body.estimators import open_body_estimator
    from kinesic.core.face import FACE
    from kinesic.core.hand import HAND_POINTS
    from kinesic.datasets.biwi import biwi_recordings
    from kinesic.datasets.body_sets import find_labels
    from kinesic.datasets.landmarks import points_in_set
    from kinesic.evaluate.body_report import body_table, evaluate_bodies
    from kinesic.evaluate.head_report import evaluate_heads, head_plot, head_table
    from kinesic.evaluate.plots import body_plot, check_plot
    from kinesic.io.atomic import atomic_output
    from kinesic.jobs.head_job import HeadJob

    recordings = [] if find_labels(data) else biwi_recordings(data)
    if recordings and (predictions or stress):
        raise KinesicError("--predictions and --stress score bodies only")
    points = points_in_set(data)
    of_hands, of_faces = points == len(HAND_POINTS), points == len(FACE.skeleton.names)
    if (of_hands or of_faces) and (stress or keep):
        raise KinesicError("--stress scores bodies only")
    if stress or keep:
        _stress(data, open_body_estimator(finder, model), predictions, keep, overwrite)
        return
    check_plot(plot, overwrite, data)
    with progress_bar("Tracking") as progress:
        if recordings:
            estimator = HeadJob((), model=model, finder=finder).depth_estimator()
            heads = evaluate_heads(recordings, estimator, model == "accurate", stills, progress)
            table, figure = head_table(heads), head_plot(heads)
        elif of_hands:
            models = {"model": model, "finder": finder, "hand_model": hand_model}
            table, figure = _hands(data, predictions, crops, models, progress)
        elif of_faces:
            models = {"model": model, "finder": finder, "face_model": face_model}
            table, figure = _faces(data, predictions, models, progress)
        else:
            tracker = predictions or open_body_estimator(finder, model)
            bodies = evaluate_bodies(data, tracker, progress)
            table, figure = body_table(bodies), body_plot(bodies)
    print(table)
    with atomic_output(plot, overwrite) as partial:
        figure.savefig(partial)
    say(f"Wrote {plot}")


def _hands(
    data: Path,
    predictions: Path | None,
    crops: bool | None,
    models: dict[str, Any],
    progress: "Progress | None",
) -> tuple[str, "Figure"]:
    from kinesic.datasets.landmarks import pictures_of
    from kinesic.evaluate.hand_score import hand_table, read_hands, score_hands
    from kinesic.evaluate.plots import hand_plot
    from kinesic.jobs.score_hands import are_bare_crops, evaluate_hands, load_hands

    hands = load_hands(data)
    if predictions:
        score, crops = score_hands(hands, read_hands(predictions, pictures_of(hands))), False
    else:
        crops = are_bare_crops(hands) if crops is None else crops
        score = evaluate_hands(hands, crops=crops, progress=progress, **models)
    note = "\nThese are bare crops: the labels said where to look, and for which side." * crops
    return hand_table(score) + note, hand_plot(score)


def _faces(
    data: Path, predictions: Path | None, models: dict[str, Any], progress: "Progress | None"
) -> tuple[str, "Figure"]:
    from kinesic.datasets.faces import read_faces
    from kinesic.datasets.landmarks import pictures_of
    from kinesic.evaluate.face_report import face_plot, face_table
    from kinesic.evaluate.face_score import FaceScore, read_found_faces
    from kinesic.jobs.score_faces import evaluate_faces

    labels = read_faces(data)
    if predictions:
        score = FaceScore.of(labels, read_found_faces(predictions, pictures_of(labels)))
    else:
        score = evaluate_faces(labels, progress=progress, **models)
    return face_table(score), face_plot(score)


def _stress(
    data: Path,
    estimator: "AnyBodyEstimator",
    other: Path | None,
    keep: Path | None,
    overwrite: bool,
) -> None:
    from kinesic.evaluate.body_report import evaluate_stresses, stress_table
    from kinesic.evaluate.stress import OWN_FILES
    from kinesic.io.atomic import atomic_folder

    target = atomic_folder(keep, overwrite, OWN_FILES, [data]) if keep else TemporaryDirectory()
    with target as folder, progress_bar("Tracking") as progress:
        scores = evaluate_stresses(data, estimator, Path(folder), other, progress)
    print(stress_table(scores))
