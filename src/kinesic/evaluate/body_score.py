"""Accuracy of body joints against a labelled set."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from kinesic.core.skeleton import (
    HIPS,
    JOINTS,
    RIGHT_WITHIN,
    SEVEN,
    SHOULDERS,
    frontal_width,
    neck_of,
)
from kinesic.datasets.labelled import LabelledPicture
from kinesic.evaluate.point_score import PointScore

Predictions = Sequence[np.ndarray]
"""For each picture, (people, joints, 3) of x, y and confidence, the most prominent first."""


class BodyScore(PointScore):
    """In shoulder widths."""

    right_within = RIGHT_WITHIN

    @property
    def labelled_joints(self) -> list[int]:
        return np.flatnonzero(~np.isnan(self.errors).all(axis=0)).tolist()

    def kinds(self) -> dict[str, list[int]]:
        """Left and right together."""
        kinds: dict[str, list[int]] = {}
        for joint in self.labelled_joints:
            side, _, kind = JOINTS[joint].rpartition("_")
            kinds.setdefault(f"{kind}s" if side else kind, []).append(joint)
        return kinds


def files_of(pictures: Sequence[LabelledPicture]) -> list[Path]:
    return [picture.source for picture in pictures if isinstance(picture.source, Path)]


def score_bodies(
    pictures: Sequence[LabelledPicture], predictions: Predictions, one_subject: bool
) -> BodyScore:
    """With `one_subject`, the set labels each video's main person, who must come first.

    Distances then count in that video's median shoulder width. Otherwise they count in each
    person's own, and labelled people are matched one to one with the nearest that were found.
    """
    medians = _median_widths(pictures) if one_subject else {}
    errors, confidence = [], []
    for picture, found in zip(pictures, predictions, strict=True):
        truth = np.where(picture.hidden[..., None], np.nan, picture.xy)
        matches = _matched(truth, found[:1] if one_subject else found)
        for xy, all_xy, match in zip(truth, picture.xy, matches, strict=True):
            width = medians[picture.group] if one_subject else frontal_width(all_xy)
            if width > 0:
                distances = np.nan_to_num(np.linalg.norm(xy - match[:, :2], axis=-1), nan=np.inf)
                errors.append(np.where(np.isnan(xy[:, 0]), np.nan, distances / width))
                confidence.append(match[:, 2])
    return BodyScore(*(np.reshape(rows, (-1, len(JOINTS))) for rows in (errors, confidence)))


def neck_distances(pictures: Sequence[LabelledPicture]) -> np.ndarray:
    """(pictures, joints): how far the main person's joints lie from the neck, in median widths."""
    xy, medians = np.array([picture.xy[0] for picture in pictures]), _median_widths(pictures)
    widths = np.array([medians[picture.group] for picture in pictures])
    return np.linalg.norm(xy - neck_of(xy)[:, None], axis=-1) / widths[:, None]


def _median_widths(pictures: Sequence[LabelledPicture]) -> dict[str, float]:
    widths: dict[str, list[float]] = {}
    for picture in pictures:
        left, right = picture.xy[0, SHOULDERS]
        widths.setdefault(picture.group, []).append(float(np.linalg.norm(left - right)))
    return {group: float(np.nanmedian(values)) for group, values in widths.items()}


def people_in(found: np.ndarray) -> int:
    """How many of one picture's predictions have any joint."""
    return int(np.isfinite(found[..., 0]).any(axis=1).sum())


def score_first_people(pictures: Sequence[LabelledPicture], predictions: Predictions) -> BodyScore:
    """For photos of one prominent person, who must be found first, and may face any way.

    Seven joints count, in body sizes: the shoulder width, or 0.7 of the torso if that is larger.
    """
    truth = np.array([picture.xy[0] for picture in pictures])
    shoulders = np.linalg.norm(truth[:, SHOULDERS[0]] - truth[:, SHOULDERS[1]], axis=1)
    torso = np.linalg.norm(truth[:, HIPS].mean(axis=1) - neck_of(truth), axis=1)
    nobody = np.full((len(JOINTS), 3), np.nan)
    first = np.array([found[0] if len(found) else nobody for found in predictions])
    distances = np.nan_to_num(np.linalg.norm(truth - first[..., :2], axis=-1), nan=np.inf)
    scored = ~np.isnan(truth[..., 0]) & ~np.array([picture.hidden[0] for picture in pictures])
    scored &= np.isin(np.arange(len(JOINTS)), SEVEN)
    errors = np.where(scored, distances / np.fmax(shoulders, 0.7 * torso)[:, None], np.nan)
    return BodyScore(errors, first[..., 2])


def _matched(truth: np.ndarray, found: np.ndarray) -> np.ndarray:
    """For each true person, the nearest that was found and is not yet taken, or NaN."""
    matched = np.full((*truth.shape[:2], 3), np.nan)
    if len(found):
        distances = np.linalg.norm(truth[:, None] - found[None, ..., :2], axis=-1)
        cost = np.ma.median(np.ma.masked_invalid(distances), axis=-1).filled(np.inf)
        while np.isfinite(cost).any():
            person, match = np.unravel_index(np.argmin(cost), cost.shape)
            matched[person] = found[match]
            cost[person], cost[:, match] = np.inf, np.inf
    return matched
