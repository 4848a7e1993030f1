"""Personalising the default model to one person, from a teacher and the user's own labels."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from kinesic.body.estimate import BodyEstimator
from kinesic.core.errors import KinesicError
from kinesic.core.picture import Picture
from kinesic.core.recording import Recording
from kinesic.core.skeleton import RIGHT_WITHIN, WRISTS
from kinesic.datasets.body_sets import load_body_set
from kinesic.evaluate.body_predictions import run_on
from kinesic.evaluate.body_score import BodyScore, files_of, score_bodies
from kinesic.io.atomic import atomic_output, check_output
from kinesic.labelling.coco_set import CocoSet
from kinesic.labelling.own_labels import merge_user_labels, read_user_joints
from kinesic.labelling.select import Labels, select_diverse
from kinesic.labelling.teacher import label_with_model
from kinesic.models.model import ACCURATE, WEIGHTS, Model
from kinesic.tracking.options import Progress
from kinesic.training.engine.checkpoint import Checkpoint
from kinesic.training.engine.loop import train
from kinesic.training.engine.recipe import Recipe, Schedule, TrainingSet
from kinesic.training.export.onnx_file import quantised, with_card
from kinesic.training.tasks.registry import task_for

LEAST_FRAMES = 20
_MOST_FRAMES = 1500
_HELD_OUT_EVERY = 6
_STEPS_A_FRAME, _LEAST_STEPS, _MOST_STEPS = 3, 200, 1500


@dataclass(frozen=True)
class Check:
    """Both models on the frames that were held out of one kind of label."""

    against: str
    before: BodyScore
    after: BodyScore

    def __str__(self) -> str:
        figures: dict[str, tuple[Any, ...]] = {
            "joints within 0.2": (0.2,),
            "wrists": (0.2, WRISTS),
            "within 0.1": (0.1,),
        }
        changes = ", ".join(
            f"{name} {self.before.accuracy(*how):.1f}% -> {self.after.accuracy(*how):.1f}%"
            for name, how in figures.items()
        )
        return f"{self.against}, on {len(self.before.errors)} held-out frames: {changes}"


def adapt(
    recording: Recording[Picture],
    output: Path,
    labels: Path | None = None,
    steps: int | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
    report: Callable[[str], None] = lambda _: None,
) -> list[Check]:
    check_output(output, overwrite, recording.input_files())
    teacher, base = BodyEstimator.open(pose=ACCURATE), BodyEstimator.open()
    answers = label_with_model(recording, teacher, progress)
    kinds = {"teacher": answers.labels}
    if labels is not None:
        own = merge_user_labels(answers, read_user_joints(labels, recording, answers))
        kinds = {
            "own": own,
            "teacher": answers.labels[~np.isin(answers.labels.frame_index, own.frame_index)],
        }
    held_out = held_out_frames(len(answers.tracks.frame), answers.tracks.files is not None)
    with tempfile.TemporaryDirectory(prefix="kinesic-") as scratch:
        data, sizes = Path(scratch), {}
        for kind, found in kinds.items():
            for part, wanted in (("train", ~held_out), ("check", held_out)):
                chosen: Labels = found[wanted[found.frame_index]]
                if len(chosen.frame_index) > _MOST_FRAMES:
                    chosen = select_diverse(chosen, _MOST_FRAMES)
                written = CocoSet(data / kind / part, masker=teacher if part == "train" else None)
                written.add(recording, answers.tracks, chosen, {"group": "me"})
                written.finish(kind)
                sizes[kind, part] = len(written.images)
        trained = {kind: sizes[kind, "train"] for kind in kinds if sizes[kind, "train"]}
        checked = [kind for kind in kinds if sizes[kind, "check"]]
        if sum(sizes.values()) < LEAST_FRAMES or not (trained and checked):
            raise KinesicError(
                f"only {sum(sizes.values())} frames of {recording.path} have sure labels: "
                f"adapting needs {LEAST_FRAMES}, spread over the recording"
            )
        recipe = _recipe(output.stem, trained, steps)
        graph = fine_tuned(recipe, data, base.pose, progress)
        adapted = BodyEstimator(base.finder.model, Model(graph))
        checks = [_check(data / kind / "check", kind, base, adapted) for kind in checked]
    for check in checks:
        report(str(check))
    write_unless_worse(graph, is_worse(checks), output, overwrite)
    return checks


def write_unless_worse(graph: bytes, worse: bool, output: Path, overwrite: bool) -> None:
    if worse:
        raise KinesicError(
            "the adapted model is worse on the held-out frames, so it is not written"
        )
    with atomic_output(output, overwrite) as partial:
        partial.write_bytes(graph)


def held_out_frames(frames: int, stills: bool) -> np.ndarray:
    """Video is held out in stretches, since a frame's neighbours would give it away."""
    stretch = 1 if stills else int(np.clip(frames // (2 * _HELD_OUT_EVERY), 1, 60))
    return np.arange(frames) // stretch % _HELD_OUT_EVERY == _HELD_OUT_EVERY // 2


def _recipe(name: str, frames: dict[str, int], steps: int | None) -> Recipe:
    """The first set decides where joints are put, so the user's own labels come first."""
    own = frames.get("own", 0)
    shares = {"own": min(0.5, 0.04 * own), "teacher": 0.5}
    sources = [
        TrainingSet(path=f"{kind}/train", share=shares[kind], bystanders=False, new_background=0.15)
        for kind in frames
    ]
    sources.append(TrainingSet(drawn_figures=60, share=0.02, bystanders=False))
    return fine_tuning("body-pose", name, sources, sum(frames.values()), steps)


def fine_tuning(
    task: str, name: str, sources: list[TrainingSet], examples: int, steps: int | None
) -> Recipe:
    """The recipe that takes the shipped network of `task` on, for a few steps an example."""
    steps = steps or int(np.clip(_STEPS_A_FRAME * examples, _LEAST_STEPS, _MOST_STEPS))
    schedule = Schedule(
        steps=steps,
        batch=24,
        rate=6e-4,
        weight_decay=0,
        decay_share=0.8,
        keep_statistics=True,
        checkpoint_every=steps,
    )
    shipped = Checkpoint.read(WEIGHTS / f"{task}.safetensors").recipe
    return shipped.for_fine_tuning(name=name, schedule=schedule, data=sources)


def fine_tuned(recipe: Recipe, data: Path, base: Model, progress: Progress | None) -> bytes:
    """Train in the folder `data`, and give the exported model."""
    start = WEIGHTS / f"{recipe.task}.safetensors"
    for done in train(recipe, data, data / "run", start_from=start, check_examples=0):
        if progress:
            progress(done.step, recipe.schedule.steps)
    task = task_for(recipe, data)
    network = task.network().eval()
    Checkpoint.read(data / "run").restore(network, [])
    own = {"credit": "The user's own footage, model-labelled by kinesic", "terms": "the user's"}
    training_data = [*base.card.training_data, own]
    card = replace(
        base.card,
        name=recipe.name,
        training_data=training_data,
        figures={},
        adapted_from=base.card.name,
    )
    return with_card(quantised(network, task), card)


def _check(folder: Path, kind: str, *models: BodyEstimator) -> Check:
    pictures = load_body_set(folder)
    scores = [score_bodies(pictures, run_on(files_of(pictures), m), False) for m in models]
    return Check("Against your labels" if kind == "own" else "Agreement with the teacher", *scores)


def is_worse(checks: list[Check]) -> bool:
    """By the mean error of all held-out joints, where any miss counts as one gross miss.

    The first check decides where joints belong, and counts as much as the second. Learning the
    user's convention takes a model a little away from the teacher, which is not held against it.
    """

    def cost(score: BodyScore, tolerance: float) -> float:
        return float(np.nanmean(score.errors.clip(tolerance, 2 * RIGHT_WITHIN)))

    tolerances = zip(checks, (0, RIGHT_WITHIN / 2), strict=False)
    return (
        sum(cost(c.after, tolerance) - cost(c.before, tolerance) for c, tolerance in tolerances) > 0
    )
