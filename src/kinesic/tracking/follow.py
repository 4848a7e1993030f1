"""Following everyone: find now and then, and hold each box for a few frames."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic

import numpy as np

from kinesic.tracking.estimator import Estimates, Estimator, SeenT, box_change, evidence

MAX_PEOPLE = 16
"""Followed at once; the finder's surest come first."""
FIND_SECONDS = 0.5
_PATIENCE = 4
"""Searches in a row that may miss a subject who is still followed."""
_SLACK = 0.07
"""A box stays put until it is this far off, since moving it would add jitter."""
_SAME_SUBJECT = 0.45
_REACH = 1.2


@dataclass
class Subject:
    tracklet: int
    """Numbers an unbroken stretch of following one subject."""
    box: np.ndarray
    missed: int = 0


class Follower(Generic[SeenT]):
    def __init__(self, estimator: Estimator[SeenT], stills: bool = False) -> None:
        self.estimator, self.stills = estimator, stills
        self.subjects: list[Subject] = []
        self.next_search = -np.inf
        self._tracklets = 0

    def search(self, image: SeenT, cut: bool) -> None:
        candidates = self.estimator.find(image)
        if cut:
            # Whoever is in the same place may be somebody else now: linking decides.
            earlier = [] if self.stills else [subject.box for subject in self.subjects]
            candidates[:, 0] += 0.15 * _is_among(candidates[:, 1:], earlier)
            self.subjects = []
        candidates = candidates[np.argsort(-candidates[:, 0], kind="stable")]
        for subject in self.subjects:
            confirmed = _is_among(candidates[:, 1:], [subject.box]).any()
            subject.missed = 0 if confirmed else subject.missed + 1
        self.subjects = [subject for subject in self.subjects if subject.missed <= _PATIENCE]
        tried: list[np.ndarray] = []
        least = self.estimator.least_score + self.estimator.company_margin * bool(self.subjects)
        strong = candidates[candidates[:, 0] >= least]
        for candidate in strong[: 2 * MAX_PEOPLE]:
            score, box = candidate[0], candidate[1:]
            known = [subject.box for subject in self.subjects]
            if len(known) == MAX_PEOPLE or _is_among(box[None], known + tried)[0]:
                continue
            tried.append(box)
            second_look = self.estimator.confirm(image, box)
            box, presence = second_look.boxes[0].astype(float), second_look.presence[0]
            believed = presence > 0.5 and evidence(score, presence) >= self.estimator.least_evidence
            if believed and not _is_among(box[None], known)[0]:
                self.subjects.append(Subject(self._tracklets, box))
                self._tracklets += 1

    def columns_beside(self, width: int, columns: int) -> np.ndarray | None:
        """Which of an image's columns hold no subject. None while anyone is lost or in doubt."""
        if self.next_search == -np.inf or any(subject.missed for subject in self.subjects):
            return None
        x, _, size = np.reshape([subject.box for subject in self.subjects], (-1, 3)).T
        middles = (np.arange(columns)[:, None] + 0.5) * width / columns
        beside = (np.abs(middles - x) > _REACH * size).all(axis=1)
        return beside if self.subjects and beside.any() else None

    def follow(self, images: Sequence[SeenT]) -> list[tuple[int, np.ndarray, Estimates]]:
        """For each subject: the tracklet, which images show them, and what those show."""
        followed: list[Subject] = []
        seen = []
        for subject in self.subjects:
            estimates = self.estimator.estimate(images, np.tile(subject.box, (len(images), 1)))
            present = estimates.presence > 0.5
            if not present.any():
                self.next_search = -np.inf
                continue
            estimates = estimates[present]
            box = np.append(estimates.boxes[-1, :2], estimates.boxes[:, 2].mean())
            # When one passes behind another, both boxes settle on the one in front.
            if any(box_change(box, other.box) < 0.3 for other in followed):
                continue
            if box_change(box, subject.box) > _SLACK:
                subject.box = box.astype(float)
            seen.append((subject.tracklet, present, estimates))
            followed.append(subject)
        self.subjects = followed
        return seen


def _is_among(boxes: np.ndarray, known: list[np.ndarray]) -> np.ndarray:
    if not known:
        return np.zeros(len(boxes), bool)
    return box_change(boxes[:, None], np.array(known)).min(axis=1) < _SAME_SUBJECT
