"""Slots for the formats that have columns for each person in every frame."""

from typing import NamedTuple

import numpy as np

from kinesic.results.tracks import Tracks

_MOST_WITH_OWN_SLOTS = 8
_VACANT_SECONDS = 0.5
"""Between two people in one slot, so that no reader takes the change for a movement."""


class Slots(NamedTuple):
    of_row: np.ndarray
    names: list[str]
    """`person3` for one person's own, and `shared1` for one in which several take turns."""


def slots_for(tracks: Tracks) -> Slots:
    """A few people each have their own. A crowd needs only as many as are in view at once."""
    if len(tracks.people) <= _MOST_WITH_OWN_SLOTS:
        of_row = np.searchsorted(tracks.people, tracks.row_person)
        return Slots(of_row, [f"person{person}" for person in tracks.people])
    of_row = np.empty(len(tracks.row_person), int)
    free_from: list[float] = []
    occupants: list[list[int]] = []
    for rows in _visits(tracks):
        person = int(tracks.row_person[rows[0]])
        start, end = _clock(tracks, rows[[0, -1]])
        own = [slot for slot, people in enumerate(occupants) if people[-1] == person]
        slot = [*own, *np.flatnonzero(np.less(free_from, start)), len(occupants)][0]
        if slot == len(occupants):
            free_from.append(0.0)
            occupants.append([])
        of_row[rows], free_from[slot] = slot, end + _VACANT_SECONDS
        occupants[slot].append(person)
    names = [
        f"person{people[0]}" if len(set(people)) == 1 else f"shared{slot}"
        for slot, people in enumerate(occupants)
    ]
    return Slots(of_row, names)


def _clock(tracks: Tracks, rows: np.ndarray) -> np.ndarray:
    """Seconds, or for pictures their numbers."""
    return (tracks.frame if np.isnan(tracks.time[0]) else tracks.time)[tracks.row_frame[rows]]


def _visits(tracks: Tracks) -> list[np.ndarray]:
    """The rows of each person's consecutive frames, in the order in which they begin."""
    order = np.argsort(tracks.row_person, kind="stable")
    ends = (np.diff(tracks.row_person[order]) != 0) | (np.diff(tracks.row_frame[order]) != 1)
    return sorted(np.split(order, np.flatnonzero(ends) + 1), key=lambda rows: rows[0])


def rows_in_slots(tracks: Tracks, slots: Slots, frame_index: np.ndarray) -> np.ndarray:
    """(len(frame_index), slots) of the row that is in each, or -1."""
    first, last = frame_index.min(), frame_index.max()
    rows = np.arange(*np.searchsorted(tracks.row_frame, [first, last + 1]))
    table = np.full((last + 1 - first, len(slots.names)), -1)
    table[tracks.row_frame[rows] - first, slots.of_row[rows]] = rows
    return table[frame_index - first]
