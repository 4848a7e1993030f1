"""Which way is up, in footage that is sideways or upside down with no flag that says so."""

import itertools
from collections.abc import Iterator
from typing import TypeVar

import numpy as np

from kinesic.core.recording import Recording, Span
from kinesic.tracking.estimator import Estimator, SeenT
from kinesic.tracking.follow import Follower, Subject

EstimatorT = TypeVar("EstimatorT", bound=Estimator)
_MOST_CHUNKS, _FRAME_STEP = 6, 15
_CLEARLY_UPRIGHT_QUALITY = 0.8
_CLOSE_SHOT_QUALITY, _CLOSE_SHOT_SCORE = 0.6, 0.9997
"""Without hips and wrists the quality stays low. No turned training picture got that score."""
_UPRIGHT_LEAD, _TURNED_LEAD = 0.5, 2.0
"""The lead in summed quality at which no more frames are tried."""
_LEAST_TURNED_QUALITY, _LEAST_GAIN = 0.2, 1.25


def upright(recording: Recording[SeenT], estimator: EstimatorT) -> EstimatorT:
    """The estimator, turned by the quarter turns at which it sees the recording's people best."""
    totals, with_somebody = np.zeros(4), 0
    for image in _samples(recording):
        as_stored = _subjects_in(image, estimator)
        if any(map(_is_clearly_upright, as_stored)) and not with_somebody:
            return estimator
        turned = (_subjects_in(image, estimator.turned(n)) for n in (1, 2, 3))
        qualities = [
            max((subject.first_quality for subject in subjects), default=0.0)
            for subjects in (as_stored, *turned)
        ]
        totals += qualities
        with_somebody += any(qualities)
        if not -_TURNED_LEAD < totals[0] - totals[1:].max() < _UPRIGHT_LEAD:
            break
    if totals.max() > max(_LEAST_GAIN * totals[0], _LEAST_TURNED_QUALITY * with_somebody):
        return estimator.turned(int(totals.argmax()))
    return estimator


def _samples(recording: Recording[SeenT]) -> Iterator[SeenT]:
    """The same for any span, so that a part of a recording is tracked as the whole is."""
    chunks = recording.chunks(Span())
    for chunk in chunks[:: -(-len(chunks) // _MOST_CHUNKS)]:
        frames = itertools.islice(recording.frames(chunk, []), 0, 2 * _FRAME_STEP + 1, _FRAME_STEP)
        yield from (frame.image for frame in frames if frame.image is not None)


def _subjects_in(image: SeenT, estimator: Estimator[SeenT]) -> list[Subject]:
    follower = Follower(estimator)
    follower.search(image, cut=True)
    return follower.subjects


def _is_clearly_upright(subject: Subject) -> bool:
    return subject.first_quality >= _CLEARLY_UPRIGHT_QUALITY or (
        subject.first_quality >= _CLOSE_SHOT_QUALITY and subject.score >= _CLOSE_SHOT_SCORE
    )
