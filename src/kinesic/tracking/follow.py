"""Following everyone through one chunk: find now and then, and hold each box for a few frames."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Generic

import numpy as np

from kinesic.core.recording import Fault, Frame
from kinesic.tracking.cuts import NEIGHBOURS, change_between, stands_out
from kinesic.tracking.estimator import Estimates, Estimator, SeenT, box_change, evidence

MAX_PEOPLE = 16
"""Followed at once; the finder's surest come first."""
_HOLD_SECONDS, _HOLD_FRAMES = 0.25, 8
_FIND_SECONDS = 0.5
_PATIENCE = 4
"""Searches in a row that may miss a subject who is still followed."""
_SLACK = 0.07
"""A box stays put until it is this far off, since moving it would add jitter."""
_SAME_SUBJECT = 0.45


@dataclass
class ChunkResult:
    """Small arrays about a chunk's frames, and a row for each sighting in them."""

    times: np.ndarray
    changes: np.ndarray
    files: list[str | None]
    thumbnails: tuple[np.ndarray | None, np.ndarray | None]
    """The first and the last, to find a cut between chunks."""
    frame: np.ndarray
    tracklet: np.ndarray
    """Numbers an unbroken stretch of following one subject."""
    estimates: Estimates
    appearances: list[np.ndarray]
    """One for each tracklet."""
    faults: list[Fault] = field(default_factory=list)


@dataclass
class _Subject:
    tracklet: int
    box: np.ndarray
    missed: int = 0


class Follower(Generic[SeenT]):
    def __init__(self, estimator: Estimator[SeenT], stills: bool) -> None:
        self.estimator, self.stills = estimator, stills
        self._subjects: list[_Subject] = []
        self._next_search = -np.inf
        self._rows: list[tuple[np.ndarray, np.ndarray, Estimates]] = []
        self._looks: list[list[np.ndarray]] = []

    def follow(self, frames: Iterable[Frame[SeenT]]) -> ChunkResult:
        times: list[float] = []
        changes: list[float] = []
        files, first, last = [], None, None
        block: dict[int, SeenT] = {}
        for number, frame in enumerate(frames):
            thumbnail = last
            if frame.image is not None and not self.stills:
                thumbnail = frame.image.thumbnail()
            change = change_between(last, thumbnail)
            cut = self.stills or bool(stands_out(change, max(changes[-NEIGHBOURS:], default=0.0)))
            first, last = thumbnail if first is None else first, thumbnail
            times.append(frame.time)
            changes.append(change)
            files.append(frame.file)
            if block and (
                cut or len(block) == _HOLD_FRAMES or frame.time - times[min(block)] >= _HOLD_SECONDS
            ):
                self._follow_block(block)
                block = {}
            if frame.image is not None:
                if cut or (not block and (frame.time >= self._next_search or not self._subjects)):
                    self._search(frame.image, cut)
                    self._next_search = frame.time + _FIND_SECONDS * bool(number)
                block[number] = frame.image
        if block:
            self._follow_block(block)
        return ChunkResult(
            times=np.array(times),
            changes=np.array(changes, np.float32),
            files=files,
            thumbnails=(first, last),
            frame=np.concatenate([np.zeros(0, int), *(row[0] for row in self._rows)]),
            tracklet=np.concatenate([np.zeros(0, int), *(row[1] for row in self._rows)]),
            estimates=Estimates.joined([row[2] for row in self._rows], self.estimator.value_shape),
            appearances=[np.median(looks, axis=0) for looks in self._looks],
        )

    def _search(self, image: SeenT, cut: bool) -> None:
        candidates = self.estimator.find(image)
        if cut:
            # Whoever is in the same place may be somebody else now: linking decides.
            earlier = [] if self.stills else [subject.box for subject in self._subjects]
            candidates[:, 0] += 0.15 * _is_among(candidates[:, 1:], earlier)
            self._subjects = []
        candidates = candidates[np.argsort(-candidates[:, 0], kind="stable")]
        for subject in self._subjects:
            confirmed = _is_among(candidates[:, 1:], [subject.box]).any()
            subject.missed = 0 if confirmed else subject.missed + 1
            self._looks[subject.tracklet].append(self.estimator.appearance(image, subject.box))
        self._subjects = [subject for subject in self._subjects if subject.missed <= _PATIENCE]
        tried: list[np.ndarray] = []
        strong = candidates[candidates[:, 0] >= self.estimator.least_score]
        for candidate in strong[: 2 * MAX_PEOPLE]:
            score, box = candidate[0], candidate[1:]
            known = [subject.box for subject in self._subjects]
            if len(known) == MAX_PEOPLE or _is_among(box[None], known + tried)[0]:
                continue
            tried.append(box)
            second_look = self.estimator.estimate([image], box[None])
            box, presence = second_look.boxes[0].astype(float), second_look.presence[0]
            believed = presence > 0.5 and evidence(score, presence) >= self.estimator.least_evidence
            if believed and not _is_among(box[None], known)[0]:
                self._subjects.append(_Subject(len(self._looks), box))
                self._looks.append([self.estimator.appearance(image, box)])

    def _follow_block(self, block: dict[int, SeenT]) -> None:
        numbers, images = np.array(list(block)), list(block.values())
        followed: list[_Subject] = []
        for subject in self._subjects:
            estimates = self.estimator.estimate(images, np.tile(subject.box, (len(images), 1)))
            present = estimates.presence > 0.5
            if not present.any():
                self._next_search = -np.inf
                continue
            estimates = estimates[present]
            box = np.append(estimates.boxes[-1, :2], estimates.boxes[:, 2].mean())
            # When one passes behind another, both boxes settle on the one in front.
            if any(box_change(box, other.box) < 0.3 for other in followed):
                continue
            if box_change(box, subject.box) > _SLACK:
                subject.box = box.astype(float)
            tracklet = np.full(len(estimates.presence), subject.tracklet)
            self._rows.append((numbers[present], tracklet, estimates))
            followed.append(subject)
        self._subjects = followed


def _is_among(boxes: np.ndarray, known: list[np.ndarray]) -> np.ndarray:
    if not known:
        return np.zeros(len(boxes), bool)
    return box_change(boxes[:, None], np.array(known)).min(axis=1) < _SAME_SUBJECT
