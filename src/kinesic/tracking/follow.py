"""Following everyone: run the finder now and then, and hold each box for a few frames."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple

import numpy as np

from kinesic.models.card import sigmoid
from kinesic.tracking.estimator import (
    Estimates,
    Estimator,
    SeenT,
    appearance_distance,
    box_change,
    evidence,
)

MAX_PEOPLE = 16
"""Followed at once; the finder's surest come first."""
FIND_SECONDS = 0.5
_MOST_MISSES = 4
"""Searches in a row that may miss a subject who is still followed."""
_SCORE_OF_A_MISS = 0.1
_SCORE_BONUS_AFTER_CUT = 0.15

# In box sizes, as `box_change` counts them.
_BOX_SLACK = 0.07
"""A box stays put until it is this far off, since moving it would add jitter."""
_MERGED = 0.3
_SAME_SUBJECT = 0.45
_CROWDED = 1.0
"""Nearer to another subject, one's appearance is a mixture of both."""
_ARMS_REACH = 1.2


@dataclass(eq=False)
class Subject:
    tracklet: int
    """Numbers an unbroken stretch of following one subject."""
    box: np.ndarray
    score: float
    """The finder's, at the last search."""
    appearance: np.ndarray
    first_quality: float
    misses: int = 0


class Followed(NamedTuple):
    tracklet: int
    present: np.ndarray
    """(images,): which of them show the subject."""
    estimates: Estimates
    """A row for each of those. `presence` now also counts the finder's opinion."""


class Follower(Generic[SeenT]):
    def __init__(
        self, estimator: Estimator[SeenT], stills: bool = False, on_trial: bool = False
    ) -> None:
        """`on_trial` also follows doubtful subjects, for a caller who judges them afterwards."""
        self.estimator, self.thresholds = estimator, estimator.thresholds
        self.stills, self.on_trial = stills, on_trial
        self.subjects: list[Subject] = []
        self.next_search = -np.inf
        self._tracklets = 0

    def search(self, image: SeenT, cut: bool) -> bool:
        """Returns whether a candidate was looked at and refused."""
        scores, boxes = self.estimator.find(image)
        if cut:
            # Whoever is in the same place may be somebody else now: linking decides.
            earlier = [] if self.stills else [subject.box for subject in self.subjects]
            scores = scores + _SCORE_BONUS_AFTER_CUT * _is_among(boxes, earlier)
            self.subjects = []
        for subject in self.subjects:
            own = scores[_is_among(boxes, [subject.box])]
            subject.score = own.max(initial=_SCORE_OF_A_MISS)
            subject.misses = 0 if len(own) else subject.misses + 1
            if sum(box_change(subject.box, other.box) < _CROWDED for other in self.subjects) == 1:
                subject.appearance = self.estimator.appearance(image, subject.box)
        self.subjects = [subject for subject in self.subjects if subject.misses <= _MOST_MISSES]
        least = self.thresholds.least_score
        if self.subjects:
            least += self.thresholds.company_score_margin
        tried: list[np.ndarray] = []
        known = len(self.subjects)
        for at in np.argsort(-scores, kind="stable")[: 2 * MAX_PEOPLE].tolist():
            if scores[at] < least or len(self.subjects) == MAX_PEOPLE:
                break
            if not _is_among(boxes[[at]], [subject.box for subject in self.subjects] + tried)[0]:
                tried.append(boxes[at])
                self._admit(image, scores[at], boxes[at])
        return len(tried) > len(self.subjects) - known

    def _admit(self, image: SeenT, score: float, candidate: np.ndarray) -> None:
        """Follow a candidate if the pose network sees somebody new there too."""
        estimates = self.estimator.confirm(image, candidate)
        box, presence = estimates.boxes[0].astype(float), estimates.presence[0]
        known = [subject.box for subject in self.subjects]
        least = self.thresholds.least_evidence
        if known:
            least += self.thresholds.company_evidence_margin
        if self.on_trial:
            least -= self.thresholds.trial_evidence_margin
        if (
            presence > self.thresholds.least_presence
            and evidence(score, presence) >= least
            and not _is_among(box[None], known)
        ):
            appearance = self.estimator.appearance(image, box)
            quality = float(estimates.quality[0])
            self.subjects.append(Subject(self._tracklets, box, score, appearance, quality))
            self._tracklets += 1

    def columns_beside(self, width: int, columns: int) -> np.ndarray | None:
        """Which of an image's columns hold no subject. None while anyone is lost or in doubt."""
        if self.next_search == -np.inf or any(subject.misses for subject in self.subjects):
            return None
        if self.estimator.quarter_turns % 2:
            return None
        x, _, size = np.reshape([subject.box for subject in self.subjects], (-1, 3)).T
        middles = (np.arange(columns)[:, None] + 0.5) * width / columns
        beside = (np.abs(middles - x) > _ARMS_REACH * size).all(axis=1)
        return beside if self.subjects and beside.any() else None

    def follow(self, images: Sequence[SeenT]) -> list[Followed]:
        seen = {subject: self._estimate(subject, images) for subject in self.subjects}
        hidden = self._hide_the_covered(seen, images)
        followed, self.subjects = [], []
        for subject, (tracklet, present, estimates) in seen.items():
            if not present.any():
                self.next_search = -np.inf
                continue
            estimates = estimates[present]
            followed.append(Followed(tracklet, present, estimates))
            box = np.append(estimates.boxes[-1, :2], estimates.boxes[:, 2].mean())
            if box_change(box, subject.box) > _BOX_SLACK:
                subject.box = box.astype(float)
            if subject not in hidden:
                self.subjects.append(subject)
        return followed

    def _estimate(self, subject: Subject, images: Sequence[SeenT]) -> Followed:
        """With a row for every image."""
        estimates = self.estimator.estimate(images, np.tile(subject.box, (len(images), 1)))
        both = evidence(subject.score, estimates.presence)
        present = estimates.presence > self.thresholds.least_presence
        present &= both >= self.thresholds.least_evidence_to_stay
        estimates.presence[:] = sigmoid(both - self.thresholds.least_evidence)
        return Followed(subject.tracklet, present, estimates)

    def _hide_the_covered(
        self, seen: dict[Subject, Followed], images: Sequence[SeenT]
    ) -> set[Subject]:
        """When one passes behind another, both boxes settle on the one in front.

        Appearance says who that is. The other is not present in those images, and is returned.
        """
        hidden = set()
        for a, b in itertools.combinations(seen, 2):
            boxes = seen[a].estimates.boxes
            merged = box_change(boxes, seen[b].estimates.boxes) < _MERGED
            merged &= seen[a].present & seen[b].present
            if merged.any():
                last = np.flatnonzero(merged)[-1]
                in_front = self.estimator.appearance(images[last], boxes[last].astype(float))
                behind = max(b, a, key=lambda s: appearance_distance(s.appearance, in_front))
                seen[behind].present[merged.argmax() :] = False
                hidden.add(behind)
        return hidden


def _is_among(boxes: np.ndarray, known: list[np.ndarray]) -> np.ndarray:
    if not known:
        return np.zeros(len(boxes), bool)
    return box_change(boxes[:, None], np.array(known)).min(axis=1) < _SAME_SUBJECT
