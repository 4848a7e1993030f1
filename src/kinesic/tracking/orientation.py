"""Which way is up, in footage that is sideways or upside down with no flag that says so."""

import itertools
from collections.abc import Iterator
from typing import TypeVar

import numpy as np

from kinesic.core.recording import Recording, Span
from kinesic.tracking.estimator import Estimator, SeenT
from kinesic.tracking.follow import Follower

EstimatorT = TypeVar("EstimatorT", bound=Estimator)
_MOST_CHUNKS, _FRAME_STEP = 6, 15
_CLEARLY_UPRIGHT_QUALITY = 0.8
_UPRIGHT_LEAD, _TURNED_LEAD = 0.5, 2.0
"""The lead in summed quality at which no more frames are tried."""
_LEAST_TURNED_QUALITY, _LEAST_GAIN = 0.2, 1.25


def upright(recording: Recording[SeenT], estimator: EstimatorT) -> EstimatorT:
    """The estimator, turned by the quarter turns at which it sees the recording's people best."""
    totals, with_somebody = np.zeros(4), 0
    for image in _samples(recording):
        as_stored = _best_quality(estimator, image)
        if as_stored >= _CLEARLY_UPRIGHT_QUALITY and not with_somebody:
            return estimator
        qualities = [as_stored, *(_best_quality(estimator.turned(n), image) for n in (1, 2, 3))]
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


def _best_quality(estimator: Estimator[SeenT], image: SeenT) -> float:
    follower = Follower(estimator)
    follower.search(image, cut=True)
    return max((subject.first_quality for subject in follower.subjects), default=0.0)
