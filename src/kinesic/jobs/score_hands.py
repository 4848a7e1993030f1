"""Scoring the hands part on a labelled set, from whole pictures or from bare crops."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from kinesic.core.errors import KinesicError
from kinesic.core.hand import HAND_POINTS
from kinesic.datasets.landmarks import LabelledLandmarks, load_landmarks, pictures_of, size_of
from kinesic.evaluate import hand_score
from kinesic.evaluate.body_predictions import track_pictures
from kinesic.io.pictures import read_picture
from kinesic.jobs.body_job import BodyJob
from kinesic.models.model import ModelPath
from kinesic.parts.hands.part import Hands
from kinesic.tracking.options import Options, Progress

_CROP_SHARE, _PICTURES_TO_JUDGE = 0.27, 25
"""Where the usual hand is this much of its picture's longer side, there is no room for a body."""


def load_hands(data: Path) -> list[LabelledLandmarks]:
    hands = [
        own for own in load_landmarks(data, len(HAND_POINTS)) if size_of(own.points[:, :2]) > 0
    ]
    if not hands:
        raise KinesicError(f"{data} has no hand with labelled points")
    return hands


def are_bare_crops(hands: Sequence[LabelledLandmarks]) -> bool:
    some = hands[:: len(hands) // _PICTURES_TO_JUDGE + 1]
    shares = [size_of(own.points[:, :2]) / max(read_picture(own.source).shape) for own in some]
    return bool(np.median(shares) > _CROP_SHARE)


def evaluate_hands(
    hands: Sequence[LabelledLandmarks],
    *,
    crops: bool,
    model: ModelPath = None,
    finder: ModelPath = None,
    hand_model: ModelPath = None,
    progress: Progress | None = None,
) -> hand_score.HandScore:
    own = {Hands.name: hand_model} if hand_model else {}
    options = Options(stills=True)
    job = BodyJob((), options, model=model, finder=finder, parts=(Hands,), part_models=own)
    if crops:
        (part,) = job.open_parts()
        assert isinstance(part, Hands)
        return hand_score.score_crops(hands, part.reader)
    files = pictures_of(hands)
    tracks = track_pictures(files, lambda pictures: job.track([pictures], progress))
    return hand_score.score_hands(hands, hand_score.hands_in(tracks))
