"""Putting edits into tracks, and taking undone ones out. Doing either twice does no harm."""

from dataclasses import dataclass, replace
from typing import Generic, NamedTuple

import numpy as np

from kinesic.core.channels import BODY, Points
from kinesic.core.series import Series, points_among
from kinesic.results.corrections.edit import (
    DELETE,
    MOVE,
    SWAP,
    Edit,
    cells_of,
    points_by_name,
    poses_at,
)
from kinesic.results.corrections.file import as_json
from kinesic.results.corrections.limbs import hanging_on, is_left_behind, other_sides
from kinesic.results.corrections.locate import Found, frame_indices, locate_move, locate_swap
from kinesic.results.corrections.renumber import Renumberer
from kinesic.results.corrections.rows import NO_ROW, TracksT, empty_rows, tidied, with_spare_rows
from kinesic.results.tracks import Tracks

_SAME_VALUE_PIXELS = 0.02
"""What rounding in a CSV leaves of equal values."""
_XY, _CONFIDENCE, _FILLED, _DEPTH = slice(0, 2), 2, 3, 4


class Applied(NamedTuple):
    edit: Edit
    rows: np.ndarray
    """In the corrected tracks."""
    points: list[str]
    """By their names in these tracks."""


@dataclass(frozen=True)
class Corrected(Generic[TracksT]):
    tracks: TracksT
    applied: list[Applied]
    astray: list[Edit]
    """Those of frames that the tracks cover, whose person or point they lack."""


def corrected(tracks: TracksT, edits: list[Edit]) -> Corrected[TracksT]:
    if not edits:
        return Corrected(tracks, [], [])
    editor, applied, astray = _Editor(_editable(tracks, edits), edits), [], list[Edit]()
    numbers = editor.tracks.row_person.copy()
    for edit in reversed(edits):
        if edit.undone:
            editor.take_out(edit)
    editor.find_held([edit for edit in edits if edit.trails and not edit.undone])
    for edit in edits:
        if edit.undone:
            continue
        if done := editor.put_in(edit):
            applied.append(done)
            if edit.action == DELETE and not len(done.rows):
                # These tracks are without the person already, as the user wants them.
                astray = [earlier for earlier in astray if edit.person not in _people_of(earlier)]
        elif _covers(tracks, edit):
            astray.append(edit)
    result, moved_to = tidied(editor.tracks, numbers, int(tracks.row_person.min()))
    applied = [done._replace(rows=_kept(moved_to[done.rows])) for done in applied]
    return Corrected(result.with_metadata(corrections=editor.record), applied, astray)


def _editable(tracks: TracksT, edits: list[Edit]) -> TracksT:
    """A copy of what the edits may change, with room for joints of people who were lost."""
    lost = {
        (index, edit.person)
        for edit in edits
        if edit.action == MOVE and not edit.undone
        for index in frame_indices(tracks, edit.frames[np.isnan(edit.poses).all(axis=(1, 2))])
    }
    if indices := [index for index, _ in lost if index >= 0]:
        return with_spare_rows(tracks, np.array(indices))
    named = {name for edit in edits for name in edit.joints}
    copies = (
        series.copy()
        for channel, series in points_among(tracks.series.values())
        if channel.name == BODY.name or channel.anchor or named.intersection(channel.skeleton.names)
    )
    return replace(tracks.with_series(copies), row_person=tracks.row_person.astype(int))


def _covers(tracks: Tracks, edit: Edit) -> bool:
    frames = edit.trails[0].frames if edit.trails else edit.frames
    return bool((frame_indices(tracks, frames) >= 0).any())


def _people_of(edit: Edit) -> tuple[int, ...]:
    return (edit.person, edit.other) if edit.trails else (edit.person,)


def _kept(rows: np.ndarray) -> np.ndarray:
    return rows[rows != NO_ROW]


class _Editor(Generic[TracksT]):
    def __init__(self, tracks: TracksT, edits: list[Edit]) -> None:
        self.tracks, self.points = tracks, points_by_name(tracks)
        self.mirror, self.other_side = other_sides(tracks), other_sides(tracks, body_only=True)
        self.people, self.record = Renumberer(tracks), dict(tracks.metadata.corrections)
        self.held = set(self.record)
        swaps = [edit.frames for edit in edits if edit.action == SWAP]
        self.swapped_frames = np.concatenate(swaps or [np.zeros(0, int)])

    def put_in(self, edit: Edit) -> Applied | None:
        if edit.trails:
            return self._renumber(edit)
        if edit.action == SWAP:
            found = locate_swap(self.tracks, edit, self.swapped_frames)
            wrong = found.crossing <= 0
            self._exchange(found.rows[wrong], edit.made == 0)
            names, change = list(self.other_side), edit.frames[found.which[wrong]].tolist()
        else:
            found = locate_move(self.tracks, edit)
            self.tracks.row_person[found.rows] = found.person
            moved = self._moved_points(edit, found)
            names, change = [name for _, name in moved], []
            for column, name in moved:
                cells = edit.values[found.which, column]
                for channel in self._carried_by(name, names):
                    self._empty_left_behind(edit, channel, found, self.points[name], cells)
                change.append(as_json(cells_of(self.points[name][found.rows]), 3))
                _set_point(self.points[name], found.rows, cells)
        if not (len(found.rows) and names):
            return None
        self.record.setdefault(edit.id, change)
        return Applied(edit, found.rows, names)

    def find_held(self, edits: list[Edit]) -> None:
        """Note which edits of people the tracks were saved with."""
        self.held |= {edit.id for edit in self.people.held_among(edits)}

    def _renumber(self, edit: Edit) -> Applied | None:
        if BODY.name not in self.tracks.series or not _covers(self.tracks, edit):
            return None
        if edit.id in self.held:
            return Applied(edit, self.people.rows_of(edit), [])
        if not (done := self.people.put_in(edit)):
            return None
        rows, swaps = done
        self.record.setdefault(edit.id, list(map(list, swaps)))
        return Applied(edit, rows, [])

    def take_out(self, edit: Edit) -> None:
        """Tracks without a record, as from a CSV, hold an edit if they have its very numbers."""
        if edit.trails:
            # The record of a deletion stays, since the person cannot be brought back.
            if edit.action != DELETE and BODY.name in self.tracks.series:
                self.people.take_out(edit, self.record.pop(edit.id, None))
            return
        change = self.record.pop(edit.id, None)
        if edit.action == SWAP:
            found = locate_swap(self.tracks, edit, self.swapped_frames)
            held = found.crossing > 0
            if not (found.pixels[held] <= _SAME_VALUE_PIXELS).any():
                held &= np.isin(edit.frames[found.which], change or [])
            self._exchange(found.rows[held])
            return
        found = locate_move(self.tracks, edit)
        for number, (column, name) in enumerate(self._moved_points(edit, found)):
            xy, result = self.points[name].values[found.rows, _XY], edit.values[found.which, column]
            held = np.isclose(xy, result[:, _XY], 0, _SAME_VALUE_PIXELS, equal_nan=True).all(axis=1)
            before = edit.replaced[found.which, column]
            if change and number < len(change) and len(change[number]) == len(held):
                before = np.array(change[number], float)
            else:
                # Another model may have left the point empty by itself.
                held &= np.isfinite(xy[:, 0]) | (found.pixels <= _SAME_VALUE_PIXELS)
            _set_point(self.points[name], found.rows[held], before[held])
            for channel in hanging_on(self.tracks, name):
                self._restore_left_behind(edit, channel, found)

    def _carried_by(self, joint: str, moved: list[str]) -> list[Points]:
        """The channels that hang on a joint, unless the edit says what becomes of them."""
        channels = hanging_on(self.tracks, joint)
        return [channel for channel in channels if set(moved).isdisjoint(channel.skeleton.names)]

    def _empty_left_behind(
        self, edit: Edit, channel: Points, found: Found, joint: Series, cells: np.ndarray
    ) -> None:
        series, rows = self.tracks.series[channel.name], found.rows
        before, poses = joint.values[rows, _XY], poses_at(self.tracks, rows)
        is_left = is_left_behind(series.values[rows], before, cells[:, _XY], poses)
        if is_left.any():
            lost = [cells_of(self.points[name][rows[is_left]]) for name in channel.skeleton.names]
            change = [edit.frames[found.which[is_left]].tolist(), as_json(np.array(lost), 3)]
            self.record.setdefault(f"{edit.id} {channel.name}", change)
            empty_rows(series, rows[is_left])

    def _restore_left_behind(self, edit: Edit, channel: Points, found: Found) -> None:
        if change := self.record.pop(f"{edit.id} {channel.name}", None):
            _, recorded, own = np.intersect1d(change[0], edit.frames[found.which], True, True)
            for name, cells in zip(channel.skeleton.names, np.array(change[1], float), strict=True):
                _set_point(self.points[name], found.rows[own], cells[recorded])

    def _moved_points(self, edit: Edit, found: Found) -> list[tuple[int, str]]:
        """A move stays with its limb, whichever side these tracks take that for."""
        renamed = self.mirror if found.crossing.sum() > 0 else {}
        names = (renamed.get(name, name) for name in edit.joints)
        return [(column, name) for column, name in enumerate(names) if name in self.points]

    def _exchange(self, rows: np.ndarray, is_version_1: bool = False) -> None:
        before = {name: self.points[name][rows] for name in self.other_side}
        for name, other in self.other_side.items():
            self.points[name][rows] = before[other]
            if is_version_1:
                # It rounded what it swapped, and its tables must come out with the same digits.
                self.points[name].values[rows] = before[other].values.astype(float).round(3)


def _set_point(point: Series, rows: np.ndarray, cells: np.ndarray) -> None:
    point.values[rows, _XY], point.confidence[rows] = cells[:, _XY], cells[:, _CONFIDENCE]
    point.filled[rows] = cells[:, _FILLED] > 0
    if point.values.shape[1] == 3:
        # A point that was dragged in the picture keeps its depth.
        depth = cells[:, _DEPTH] if cells.shape[1] > _DEPTH else point.values[rows, 2]
        point.values[rows, 2] = np.where(np.isnan(cells[:, 0]), np.nan, np.nan_to_num(depth))
