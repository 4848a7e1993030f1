"""Putting edits into tracks, and taking undone ones out. Doing either twice does no harm."""

import itertools
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from kinesic.core.series import Series, points_among
from kinesic.results.corrections.edit import SWAP, Edit, cells_of, points_by_name
from kinesic.results.corrections.file import as_json
from kinesic.results.corrections.locate import Found, frame_indices, locate_move, locate_swap
from kinesic.results.tracks import Tracks

TracksT = TypeVar("TracksT", bound=Tracks)
_SAME_VALUE_PIXELS = 0.02
"""What rounding in a CSV leaves of equal values."""
_XY, _CONFIDENCE, _FILLED, _DEPTH = slice(0, 2), 2, 3, 4


class Applied(NamedTuple):
    edit: Edit
    rows: np.ndarray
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
    editor, applied, astray = _Editor(tracks, edits), [], []
    for edit in reversed(edits):
        if edit.undone:
            editor.take_out(edit)
    for edit in edits:
        if edit.undone:
            continue
        if done := editor.put_in(edit):
            applied.append(done)
        elif (frame_indices(tracks, edit.frames) >= 0).any():
            astray.append(edit)
    return Corrected(editor.tracks.with_metadata(corrections=editor.record), applied, astray)


class _Editor(Generic[TracksT]):
    def __init__(self, tracks: TracksT, edits: list[Edit]) -> None:
        copies = (series.copy() for _, series in points_among(tracks.series.values()))
        self.tracks = tracks.with_series(copies)
        self.points, self.other_side = points_by_name(self.tracks), _other_sides(tracks)
        self.record = dict(tracks.metadata.corrections)
        swaps = [edit.frames for edit in edits if edit.action == SWAP]
        self.swapped_frames = np.concatenate(swaps or [np.zeros(0, int)])

    def put_in(self, edit: Edit) -> Applied | None:
        if edit.action == SWAP:
            found = locate_swap(self.tracks, edit, self.swapped_frames)
            wrong = found.crossing <= 0
            self._exchange(found.rows[wrong], edit.made == 0)
            names, change = list(self.other_side), edit.frames[found.which[wrong]].tolist()
        else:
            found = locate_move(self.tracks, edit)
            names, change = [], []
            for column, name in self._moved_points(edit, found):
                names.append(name)
                change.append(as_json(cells_of(self.points[name][found.rows]), 3))
                _set_point(self.points[name], found.rows, edit.values[found.which, column])
        if not (len(found.rows) and names):
            return None
        self.record.setdefault(edit.id, change)
        return Applied(edit, found.rows, names)

    def take_out(self, edit: Edit) -> None:
        """Tracks without a record, as from a CSV, hold an edit if they have its very numbers."""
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

    def _moved_points(self, edit: Edit, found: Found) -> list[tuple[int, str]]:
        """A move stays with its limb, whichever side these tracks take that for."""
        renamed = self.other_side if found.crossing.sum() > 0 else {}
        names = (renamed.get(name, name) for name in edit.joints)
        return [(column, name) for column, name in enumerate(names) if name in self.points]

    def _exchange(self, rows: np.ndarray, is_version_1: bool = False) -> None:
        before = {name: self.points[name][rows] for name in self.other_side}
        for name, other in self.other_side.items():
            self.points[name][rows] = before[other]
            if is_version_1:
                # It rounded what it swapped, and its tables must come out with the same digits.
                self.points[name].values[rows] = before[other].values.astype(float).round(3)


def _other_sides(tracks: Tracks) -> dict[str, str]:
    """Each point's mirror. A channel that hangs on a joint goes with that on its mirror."""
    channels = [channel for channel, _ in points_among(tracks.series.values())]
    pairs = [
        (channel.skeleton.names[left], channel.skeleton.names[right])
        for channel in channels
        for left, right in channel.skeleton.mirror_pairs
        if channel.anchor is None
    ]
    for left, right in itertools.product(channels, repeat=2):
        if (left.anchor, right.anchor) in pairs and left.value_shape == right.value_shape:
            pairs += zip(left.skeleton.names, right.skeleton.names, strict=True)
    return dict(pairs) | {right: left for left, right in pairs}


def _set_point(point: Series, rows: np.ndarray, cells: np.ndarray) -> None:
    point.values[rows, _XY], point.confidence[rows] = cells[:, _XY], cells[:, _CONFIDENCE]
    point.filled[rows] = cells[:, _FILLED] > 0
    if point.values.shape[1] == 3:
        # A point that was dragged in the picture keeps its depth.
        depth = cells[:, _DEPTH] if cells.shape[1] > _DEPTH else point.values[rows, 2]
        point.values[rows, 2] = np.where(np.isnan(cells[:, 0]), np.nan, np.nan_to_num(depth))
