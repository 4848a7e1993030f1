"""Rows for people who were lost, and putting rows in order after people got other numbers."""

from dataclasses import replace
from typing import TypeVar

import numpy as np

from kinesic.core.series import Series
from kinesic.results.tracks import Tracks

TracksT = TypeVar("TracksT", bound=Tracks)
SPARE, DELETED = -1, -2
"""In place of a person's number, while edits are applied."""
NO_ROW = -1


def with_spare_rows(tracks: TracksT, indices: np.ndarray) -> TracksT:
    """An empty row more at each of these indices of the timeline. All arrays are new."""
    rows = np.arange(len(tracks.row_frame))
    return _with_rows(tracks, rows, indices, SPARE, by_person=False)[0]


def tidied(tracks: TracksT, numbers: np.ndarray, first: int) -> tuple[TracksT, np.ndarray]:
    """Rows as tracks must have them, and where each went. `numbers` are those before the edits.

    Person `first` gets a row in every frame.
    """
    person = tracks.row_person
    if np.array_equal(person, numbers) and person.min() >= 0:
        return tracks, np.arange(len(person))
    kept = np.flatnonzero((person >= 0) & ((person == numbers) | tracks.row_is_seen))
    has_first = tracks.row_frame[kept[person[kept] == first]]
    lacking = np.setdiff1d(np.arange(len(tracks.frame)), has_first, assume_unique=True)
    tidy, sources = _with_rows(tracks, kept, lacking, first, by_person=True)
    moved_to = np.full(len(person), NO_ROW)
    moved_to[sources[sources != NO_ROW]] = np.flatnonzero(sources != NO_ROW)
    return tidy, moved_to


def empty_rows(series: Series, rows: np.ndarray) -> None:
    series.values[rows], series.confidence[rows], series.filled[rows] = np.nan, np.nan, False


def _with_rows(
    tracks: TracksT, kept: np.ndarray, indices: np.ndarray, person: int, by_person: bool
) -> tuple[TracksT, np.ndarray]:
    """The `kept` rows and empty ones of `person` at `indices`. Also the row that each came from."""
    frames = np.append(tracks.row_frame[kept], indices)
    people = np.append(tracks.row_person[kept], np.full(len(indices), person))
    order = np.lexsort((people, frames) if by_person else (frames,))
    sources = np.append(kept, np.full(len(indices), NO_ROW))[order]
    series = {name: own[sources] for name, own in tracks.series.items()}
    for own in series.values():
        empty_rows(own, sources == NO_ROW)
    tracks = replace(tracks, row_frame=frames[order], row_person=people[order], series=series)
    return tracks, sources
