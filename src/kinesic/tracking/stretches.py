"""Splitting each person's sightings into stretches that may be filled and smoothed."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from kinesic.core.blocks import blocks, by_blocks
from kinesic.tracking.chunks import Sightings
from kinesic.tracking.estimator import box_change
from kinesic.tracking.link import rows_by
from kinesic.tracking.people import NOBODY

_LONGEST_BREAK_SECONDS = 0.5
_JUMP_SIZES = 0.6


class Stretch(NamedTuple):
    """Consecutive frames of one person within one shot."""

    person: int
    frame_index: np.ndarray
    time: np.ndarray
    values: np.ndarray
    """NaN in the frames where the person was lost. It may share the sightings' memory."""
    size: float
    repeats: np.ndarray | None


def stretches_of(sightings: Sightings, person: np.ndarray) -> Iterator[Stretch]:
    timeline, estimates = sightings.timeline, sightings.estimates
    for rows in rows_by(person):
        if person[rows[0]] == NOBODY:
            continue
        rows = rows[np.argsort(sightings.frame[rows], kind="stable")]
        frames, boxes = sightings.frame[rows], estimates.boxes[rows]
        breaks = np.diff(timeline.shot[frames]) != 0
        breaks |= np.diff(timeline.time[frames]) > _LONGEST_BREAK_SECONDS
        breaks |= by_blocks(box_change, boxes[1:], boxes[:-1]) > _JUMP_SIZES
        for part in np.split(rows, np.flatnonzero(breaks) + 1):
            seen = sightings.frame[part]
            span = np.arange(seen[0], seen[-1] + 1)
            if len(part) == len(span) and (np.diff(part) == 1).all():
                values = estimates.values[part[0] : part[-1] + 1]
            else:
                values = np.full((len(span), *estimates.values.shape[1:]), np.nan, np.float32)
                for some in blocks(len(part)):
                    values[seen[some] - seen[0]] = estimates.values[part[some]]
            size = float(np.median(estimates.boxes[part, 2]))
            repeats = None if sightings.repeats is None else sightings.repeats[span]
            yield Stretch(int(person[rows[0]]), span, timeline.time[span], values, size, repeats)
