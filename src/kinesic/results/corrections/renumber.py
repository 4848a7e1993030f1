"""Applying the edits of people. Who is meant goes by their place, and not by their number."""

from typing import NamedTuple

import numpy as np

from kinesic.core.channels import BODY
from kinesic.results.corrections.edit import DELETE, MERGE, SPLIT, Edit, Trail, poses_at
from kinesic.results.corrections.locate import (
    find_poses,
    frame_indices,
    locate_trail,
    necks_of,
    rows_in,
)
from kinesic.results.corrections.rows import DELETED, empty_rows
from kinesic.results.tracks import Tracks

_SAME_PLACE_PIXELS = 0.1


class NumberSwap(NamedTuple):
    """From one frame to another, whoever had one number got the other."""

    first: int
    last: int
    old: int
    new: int


class Renumberer:
    """Changes `row_person` in place, and leaves the rows in the order that they had."""

    def __init__(self, tracks: Tracks) -> None:
        self.tracks, self.person = tracks, tracks.row_person
        self._swaps: list[NumberSwap] = []

    def put_in(self, edit: Edit) -> tuple[np.ndarray, list[NumberSwap]] | None:
        """The edit's rows and what was done to them, or None if its people are not here."""
        rows, self._swaps = [locate_trail(self.tracks, trail) for trail in edit.trails], []
        if edit.action == DELETE:
            self._delete(rows[0])
            return rows[0], self._swaps
        if not any(map(len, rows)):
            return None
        numbers = [self._number_around(trail, edit) for trail in edit.trails]
        anchors = np.concatenate([trail.frames_around for trail in edit.trails])
        if edit.action == MERGE:
            target = numbers[1] if len(edit.trails[1].frames_around) else edit.other
            if target is None:
                return None
            self._give(rows[0][~self._is_seen_beside(rows[0], target)], target)
        elif not len(anchors):
            self._exchange_wholly(edit, rows)
        elif numbers.count(None) == len(numbers):
            # Tracks that begin later have nobody before the edit whom it could set apart.
            if (frame_indices(self.tracks, anchors) >= 0).any():
                return None
        elif edit.action == SPLIT:
            new = self._apart_from(numbers[0], rows, edit.other)
            self._give(rows[0][self.person[rows[0]] == numbers[0]], new)
        else:
            self._exchange(edit, rows, numbers)
        return np.concatenate(rows), self._swaps

    def take_out(self, edit: Edit, swaps: list[list[int]] | None) -> None:
        """`swaps` is what the tracks record of the edit. A table records nothing."""
        if edit.action == DELETE:
            return
        for swap in reversed(swaps or ()):
            self._swap(NumberSwap(*swap))
        if swaps is None and self.held_among([edit]):
            rows = list(map(self._rows_on, edit.trails))
            for own, number in zip(rows, (edit.person, edit.other), strict=False):
                self._give(own, number)

    def held_among(self, edits: list[Edit]) -> list[Edit]:
        """The first of these, as far as tracks without a record show their very result.

        They must not be applied again: a later one may have moved whom an earlier one goes by.
        """
        expected, count = self.person.copy(), 0
        for done, edit in enumerate([] if self.tracks.metadata.model else edits, start=1):
            numbers = edit.person, edit.other
            for trail, number, new in zip(edit.trails, numbers, numbers[::-1], strict=False):
                if not self._has_very_places(trail, rows := self._rows_on(trail)):
                    return edits[:count]
                around = find_poses(self.tracks, trail.frames_around, trail.poses_around)
                expected[around.rows[around.pixels <= _SAME_PLACE_PIXELS]] = number
                expected[rows] = DELETED if edit.action == DELETE else new
            count = done if np.array_equal(expected, self.person) else count
        return edits[:count]

    def rows_of(self, edit: Edit) -> np.ndarray:
        return np.concatenate(list(map(self._rows_on, edit.trails)))

    def _rows_on(self, trail: Trail) -> np.ndarray:
        """Without those in its gaps, which were somebody else's in the tracks that were edited."""
        rows = locate_trail(self.tracks, trail)
        return rows[np.isin(self._frames_of(rows), trail.frames)]

    def _has_very_places(self, trail: Trail, rows: np.ndarray) -> bool:
        stored = trail.necks[np.searchsorted(trail.frames, self._frames_of(rows))]
        apart = np.abs(necks_of(poses_at(self.tracks, rows)) - stored)
        return not len(rows) or bool(np.median(apart) <= _SAME_PLACE_PIXELS)

    def _number_around(self, trail: Trail, edit: Edit) -> int | None:
        """The number that somebody has outside the edit, nearest to where it begins."""
        found = find_poses(self.tracks, trail.frames_around, trail.poses_around)
        if not len(found.rows):
            return None
        return int(found.person[np.abs(trail.frames_around[found.which] - edit.frames[0]).argmin()])

    def _exchange(self, edit: Edit, rows: list[np.ndarray], numbers: list[int | None]) -> None:
        own, other = numbers
        own = self._apart_from(other, rows, edit.person) if own is None else own
        other = self._apart_from(own, rows, edit.other) if other is None else other
        if own != other:
            self._give(rows[0], other)
            self._give(rows[1], own)

    def _exchange_wholly(self, edit: Edit, rows: list[np.ndarray]) -> None:
        """With no frame left alone, the numbers themselves were the point of the edit."""
        first, last = self.tracks.frame[[0, -1]].tolist()
        for own, number in zip(rows, (edit.other, edit.person), strict=True):
            if len(own) and (held := _commonest(self.person[own])) != number:
                self._swap(NumberSwap(first, last, held, number))

    def _apart_from(self, number: int | None, rows: list[np.ndarray], wanted: int) -> int:
        """Another number: one that these rows have already, or else one that is free."""
        for own in rows:
            if len(own) and (held := _commonest(self.person[own])) != number:
                return held
        is_taken = wanted == number or self._is_seen(np.flatnonzero(self.person == wanted)).any()
        return int(self.person.max()) + 1 if is_taken else wanted

    def _is_seen(self, rows: np.ndarray) -> np.ndarray:
        return self.tracks.series[BODY.name][rows].is_seen

    def _is_seen_beside(self, rows: np.ndarray, number: int) -> np.ndarray:
        which, beside = rows_in(self.tracks, self._frames_of(rows))
        is_there = (self.person[beside] == number) & self._is_seen(beside)
        return np.isin(np.arange(len(rows)), which[is_there])

    def _frames_of(self, rows: np.ndarray) -> np.ndarray:
        return self.tracks.frame[self.tracks.row_frame[rows]]

    def _runs(self, rows: np.ndarray, number: int) -> list[NumberSwap]:
        rows = rows[self.person[rows] != number]
        frames, old = self._frames_of(rows), self.person[rows]
        ends = np.flatnonzero((np.diff(frames) != 1) | (np.diff(old) != 0)) + 1
        runs = np.split(np.arange(len(rows)), ends) if len(rows) else []
        return [
            NumberSwap(int(frames[run[0]]), int(frames[run[-1]]), int(old[run[0]]), number)
            for run in runs
        ]

    def _give(self, rows: np.ndarray, number: int) -> None:
        for swap in self._runs(rows, number):
            self._swap(swap)

    def _swap(self, swap: NumberSwap) -> None:
        indices = np.searchsorted(self.tracks.frame, [swap.first, swap.last + 1])
        person = self.person[slice(*np.searchsorted(self.tracks.row_frame, indices))]
        has_old, has_new = person == swap.old, person == swap.new
        person[has_old], person[has_new] = swap.new, swap.old
        self._swaps.append(swap)

    def _delete(self, rows: np.ndarray) -> None:
        self._swaps += self._runs(rows, DELETED)
        self.person[rows] = DELETED
        # So that no later edit finds them.
        empty_rows(self.tracks.series[BODY.name], rows)


def _commonest(numbers: np.ndarray) -> int:
    return int(np.bincount(numbers).argmax())
