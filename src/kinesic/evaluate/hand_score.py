"""Scoring hands against a labelled set, in sizes of the hand."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from kinesic.core.hand import BASE, CHAINS, FINGERS, HANDS, RIGHT_WITHIN_SIZES, TIPS
from kinesic.core.picture import Picture
from kinesic.datasets.landmarks import LabelledLandmarks, pictures_of, size_of
from kinesic.evaluate.body_predictions import read_predictions
from kinesic.evaluate.point_score import PointScore
from kinesic.io.pictures import read_picture
from kinesic.parts.hands.framing import framing_of_labels
from kinesic.parts.landmarks import LandmarkReader
from kinesic.results.tracks import Tracks

Found = dict[str, np.ndarray]
"""One picture's hands by their side, as (people, 21, 3) of x, y and confidence."""
_LEAST_PRESENCE = 0.3


class HandScore(PointScore):
    """In hand sizes."""

    right_within = RIGHT_WITHIN_SIZES


def hands_in(tracks: Tracks) -> list[Found]:
    """For each frame."""
    starts = np.flatnonzero(np.diff(tracks.row_frame)) + 1
    sides = [np.split(tracks.series[own.name].xy_confidence(), starts) for own in HANDS.values()]
    return [dict(zip(HANDS, both, strict=True)) for both in zip(*sides, strict=True)]


def read_hands(table: Path, files: Sequence[Path]) -> list[Found]:
    """Another tool's, from a CSV with our columns."""
    sides = [read_predictions(table, files, channel) for channel in HANDS.values()]
    return [dict(zip(HANDS, both, strict=True)) for both in zip(*sides, strict=True)]


def score_hands(hands: Sequence[LabelledLandmarks], found: Sequence[Found]) -> HandScore:
    """`found` goes with `pictures_of(hands)`. A label gets the nearest hand of its side, if any."""
    by_picture = dict(zip(pictures_of(hands), found, strict=True))
    answers = []
    for hand in hands:
        own = by_picture[hand.source]
        sides = [side] if (side := _side_of(hand)) in own else list(own)
        people = np.concatenate([np.full((1, 21, 3), np.nan), *(own[side] for side in sides)])
        answers.append(people[np.nanmean(_errors(hand, people).clip(max=10), axis=1).argmin()])
    return _score(hands, answers)


def score_crops(hands: Sequence[LabelledLandmarks], reader: LandmarkReader) -> HandScore:
    """For pictures without a body. The labels say where to look first, and for which side."""
    answers = []
    for hand in hands:
        xy, image = hand.points[:, :2], Picture.from_rgb(read_picture(hand.source))
        (found,) = reader.settle(image, [framing_of_labels(xy, _side_of(hand) == "left")])
        answer = np.column_stack([found.points[:, :2], reader.confidence(found)])
        answers.append(answer if found.presence >= _LEAST_PRESENCE else answer * np.nan)
    return _score(hands, answers)


def _side_of(hand: LabelledLandmarks) -> str:
    return str(hand.fields.get("side")).strip().lower()


def _errors(hand: LabelledLandmarks, found: np.ndarray) -> np.ndarray:
    xy = hand.points[:, :2]
    errors = np.linalg.norm(found[..., :2] - xy, axis=-1) / max(size_of(xy), 1)
    return np.where(np.isnan(xy[:, 0]), np.nan, np.nan_to_num(errors, nan=np.inf))


def _score(hands: Sequence[LabelledLandmarks], answers: Sequence[np.ndarray]) -> HandScore:
    return HandScore(np.array(list(map(_errors, hands, answers))), np.array(answers)[..., 2])


def hand_table(score: HandScore) -> str:
    rows = {"base": [BASE], **dict(zip(FINGERS, CHAINS[:, 1:].tolist(), strict=True))}
    rows |= {"tips": TIPS, "all": list(range(21))}
    return score.table("hands", rows, {"Confidence": rows["all"]})
