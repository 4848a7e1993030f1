"""Personalising the default hand model to one person."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

from kinesic.core.errors import KinesicError
from kinesic.core.hand import HAND_POINTS, RIGHT_WITHIN_SIZES
from kinesic.core.picture import Picture
from kinesic.core.recording import Recording
from kinesic.datasets.landmarks import load_landmarks
from kinesic.evaluate.hand_score import HandScore, score_crops
from kinesic.io.atomic import check_output
from kinesic.labelling.hands import HandSet, diverse_hands, hands_of
from kinesic.labelling.teacher import read_body_tracks, track_hands
from kinesic.models.model import ACCURATE, Model
from kinesic.parts.hands.part import hand_reader
from kinesic.tracking.options import Progress
from kinesic.training.adapt import (
    LEAST_FRAMES,
    fine_tuned,
    fine_tuning,
    held_out_frames,
    write_unless_worse,
)
from kinesic.training.engine.recipe import TrainingSet

_MOST_HANDS = 2000


def adapt_hands(
    recording: Recording[Picture],
    output: Path,
    labels: Path | None = None,
    steps: int | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
    report: Callable[[str], None] = lambda _: None,
) -> list[HandScore]:
    """`labels` are tracks with hands, in place of the accurate model's. Scores both models."""
    check_output(output, overwrite, recording.input_files())
    if labels:
        tracks = read_body_tracks(labels, recording)
    else:
        tracks = track_hands(recording, ACCURATE, progress)
    hands, base = hands_of(tracks, trusted=not labels), Model.open("hands")
    held_out = held_out_frames(len(tracks.frame), tracks.files is not None)[hands.frame_index]
    if len(hands) < LEAST_FRAMES or held_out.all() or not held_out.any():
        raise KinesicError(
            f"only {len(hands)} hands in {recording.path} have sure labels: "
            f"adapting needs {LEAST_FRAMES}, spread over the recording"
        )
    with tempfile.TemporaryDirectory(prefix="kinesic-") as scratch:
        data, counts = Path(scratch), {}
        for name, wanted in (("train", ~held_out), ("check", held_out)):
            written = HandSet(data / name)
            written.add(
                recording, tracks, diverse_hands(hands[wanted], _MOST_HANDS), {"group": "me"}
            )
            written.finish(name)
            counts[name] = len(written.images)
        recipe = fine_tuning(
            "hands", output.stem, [TrainingSet(path="train")], counts["train"], steps
        )
        graph = fine_tuned(recipe, data, base, progress)
        checks = load_landmarks(data / "check", len(HAND_POINTS))
        before, after = (score_crops(checks, hand_reader(own)) for own in (base, Model(graph)))
    changes = ", ".join(
        f"within {limit} {before.accuracy(limit):.1f}% -> {after.accuracy(limit):.1f}%"
        for limit in (0.2, 0.1)
    )
    against = "Against your labels" if labels else "Agreement with the teacher"
    report(f"{against}, on {len(checks)} held-out hands: {changes}")
    write_unless_worse(graph, _cost(after) > _cost(before), output, overwrite)
    return [before, after]


def _cost(score: HandScore) -> float:
    """The mean error, where any miss counts as one gross miss."""
    return float(np.nanmean(score.errors.clip(0, 2 * RIGHT_WITHIN_SIZES)))
