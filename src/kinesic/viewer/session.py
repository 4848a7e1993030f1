"""The tracks that are being looked at, and the edits that are made to them."""

import secrets
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kinesic.analysis.zones import Zones
from kinesic.core.errors import KinesicError
from kinesic.results.corrections import people
from kinesic.results.corrections.edit import DELETE, Edit, points_by_name, seen_rows, swapped
from kinesic.results.corrections.find import SAVED_WITHOUT, Outcome
from kinesic.results.tracks import Tracks
from kinesic.viewer.curves import Analysis
from kinesic.viewer.edit_files import EditFiles
from kinesic.viewer.footage import Footage
from kinesic.viewer.moves import Moves
from kinesic.viewer.parts import PartTracker
from kinesic.viewer.wording import in_words


@dataclass(frozen=True)
class Done:
    """What an edit did, and where the page should go to show it. None is to stay."""

    said: str
    index: int | None = None
    person: int | None = None
    joint: int | None = None


@dataclass(frozen=True)
class Revision:
    """One state of the corrections. It is replaced whole, so that readers need no lock."""

    id: str
    outcome: Outcome[Tracks]
    analysis: Analysis

    @property
    def undoable(self) -> Edit | None:
        return self.outcome.applied[-1].edit if self.outcome.applied else None

    @property
    def redoable(self) -> Edit | None:
        """The one that was undone last, unless an edit has been made since."""
        edits = self.outcome.edits
        newest = max((edit.made for edit in edits), default=0)
        undone = (edit for edit in edits if edit.undone and edit.undone_at > newest)
        return max(undone, key=lambda edit: edit.undone_at, default=None)


class Session:
    """`first`, `last` and `index` are indices of the timeline, and `joint` one among all points."""

    def __init__(
        self,
        name: str,
        tracks: Tracks,
        files: EditFiles,
        zones: Zones,
        footage: Footage | None = None,
        part_tracker: PartTracker | None = None,
    ) -> None:
        self.name, self.files, self.zones = name, files, zones
        self.footage, self._part_tracker = footage, part_tracker
        self._as_tracked, self._joints = tracks, list(points_by_name(tracks))
        self._lock = threading.RLock()
        self._load()

    @property
    def outcome(self) -> Outcome[Tracks]:
        return self.revision.outcome

    @property
    def tracks(self) -> Tracks:
        return self.outcome.tracks

    def catch_up(self) -> None:
        """Take in what another viewer has saved. It does not wait for an edit of our own."""
        if self._lock.acquire(blocking=False):
            try:
                if self.files.stamp() != self._stamp:
                    self._load()
            finally:
                self._lock.release()

    @contextmanager
    def editing(self, revision: str | None = None) -> Iterator[None]:
        """An edit is refused if it was meant for another `revision`, as by a tab that is behind."""
        if not self._joints:
            raise KinesicError("only points can be corrected")
        with self._lock:
            self.catch_up()
            if revision not in (None, self.revision.id):
                raise KinesicError("the corrections have changed since this tab showed them")
            yield

    def move(self, person: int, index: int, joint: int, xy: tuple[float, float] | None) -> Done:
        if xy is None:
            return self.empty(person, joint, index, index)
        return self._add(lambda: self._moves(person, joint).placed(index, xy))

    def empty(self, person: int, joint: int, first: int, last: int, part: bool = False) -> Done:
        return self._add(lambda: self._moves(person, joint).emptied(first, last, part))

    def bridge(self, person: int, joint: int, first: int, last: int) -> Done:
        return self._add(lambda: self._moves(person, joint).bridged(first, last))

    def follow(self, person: int, joint: int, index: int, back: bool, end: int | None) -> Done:
        with self.editing():
            edit, why = self._moves(person, joint).followed(index, -1 if back else 1, end)
            said = self._add(lambda: edit).said
            return Done(f"{said}, {why}", self._index_of(edit.frames[0 if back else -1]))

    def swap(self, person: int, first: int, last: int, joint: int | None = None) -> Done:
        if joint is None:
            return self._add(lambda: swapped(self.tracks, person, first, last))
        return self._add(lambda: self._moves(person, joint).swapped(first, last))

    def merge(self, person: int, other: int, first: int, last: int) -> Done:
        with self.editing():
            said = self._add(lambda: people.merged(self.tracks, person, other, first, last)).said
            if left := len(seen_rows(self.tracks, person, first, last)):
                said += f". Both are seen in {left:,} frames, which stay with person {person}"
            return Done(said, person=other)

    def split(self, person: int, first: int, last: int) -> Done:
        with self.editing():
            done = self._add(lambda: people.split(self.tracks, person, first, last))
            return replace(done, person=self.outcome.applied[-1].edit.other)

    def exchange(self, person: int, other: int, first: int, last: int) -> Done:
        return self._add(lambda: people.exchanged(self.tracks, person, other, first, last))

    def delete(self, person: int, first: int, last: int) -> Done:
        return self._add(lambda: people.deleted(self.tracks, person, first, last))

    def undo(self) -> Done:
        with self.editing():
            if (edit := self.revision.undoable) is None:
                raise KinesicError("there is nothing to undo")
            done = self._place_of_last("Undone")
            self._set_undone(edit, True)
            first, last = map(self._index_of, edit.frames[[0, -1]])
            if edit.action == DELETE and not len(seen_rows(self.tracks, edit.person, first, last)):
                done = replace(done, said=f"{done.said}. But {SAVED_WITHOUT}")
            return replace(done, person=edit.person) if edit.trails else done

    def redo(self) -> Done:
        with self.editing():
            if (edit := self.revision.redoable) is None:
                raise KinesicError("there is nothing to redo")
            self._set_undone(edit, False)
            self._check_applied(edit)
            return self._place_of_last("Redone")

    def _load(self) -> None:
        stamp = self.files.stamp()
        outcome = self.files.read().apply(self._as_tracked)
        self.revision = Revision(secrets.token_hex(6), outcome, Analysis(outcome, self.zones))
        self._stamp = stamp

    def _moves(self, person: int, joint: int) -> Moves:
        if not 0 <= joint < len(self._joints):
            raise KinesicError("there is no such joint")
        return Moves(self.outcome, person, self._joints[joint], self.footage, self._part_tracker)

    def _add(self, make: Callable[[], Edit]) -> Done:
        with self.editing():
            self.files.add(edit := make(), self.outcome.edits)
            self._load()
            self._check_applied(edit)
            said = in_words(edit)
            return Done(said[0].upper() + said[1:])

    def _check_applied(self, edit: Edit) -> None:
        """The page would call it saved, though it does not show."""
        if not any(done.edit.id == edit.id for done in self.outcome.applied):
            self._set_undone(edit, True)
            raise KinesicError("that cannot be applied to these tracks")

    def _set_undone(self, edit: Edit, undone: bool) -> None:
        self.files.set_undone(edit, undone, self.outcome.edits)
        self._load()

    def _place_of_last(self, verb: str) -> Done:
        edit, rows, points = self.outcome.applied[-1]
        person = int(self.tracks.row_person[rows[0]]) if len(rows) else edit.person
        joint = self._joints.index(points[0]) if edit.joints else None
        return Done(f"{verb}: {in_words(edit)}", self._index_of(edit.frames[0]), person, joint)

    def _index_of(self, frame: Any) -> int:
        return min(int(np.searchsorted(self.tracks.frame, frame)), len(self.tracks.frame) - 1)
