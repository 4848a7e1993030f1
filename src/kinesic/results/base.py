"""What body and head tracks share: a timeline, and a row for each person in each frame."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from kinesic.core.errors import KinesicError, needs_extra
from kinesic.core.recording import Fault, Recording
from kinesic.io.table import Column

if TYPE_CHECKING:
    import pandas

MOST_PEOPLE = 1_000_000
"""In one recording."""


@dataclass(frozen=True)
class Timeline:
    frame: np.ndarray
    time: np.ndarray
    shot: np.ndarray
    file: tuple[str, ...] | None = None
    """Only for unrelated pictures."""

    @property
    def rate(self) -> float:
        """The usual frames a second. Timestamps in milliseconds alternate, so steps are pooled."""
        steps = np.diff(self.time)
        steps = steps[steps > 1e-4]
        if not len(steps):
            return 25.0
        return float(1 / steps[np.abs(steps / np.sort(steps)[len(steps) // 2] - 1) < 0.3].mean())


@dataclass(frozen=True)
class About:
    source: str
    size: tuple[int, int]
    model: str
    damage: tuple[str, ...] = ()
    frames: dict[str, Any] = field(default_factory=dict)
    """The frames of reference that head poses are in."""

    @classmethod
    def of(cls, recording: Recording[Any], model: str, faults: list[Fault]) -> "About":
        return cls(str(recording.path.absolute()), recording.size, model, _describe(faults))


@dataclass(frozen=True)
class Piece:
    """Some frames of one person."""

    person: int
    frames: np.ndarray
    fields: dict[str, np.ndarray]


@dataclass(frozen=True)
class Field:
    shape: tuple[int, ...]
    is_flag: bool = False

    def blank(self, *leading: int) -> np.ndarray:
        shape = (*leading, *self.shape)
        return np.zeros(shape, bool) if self.is_flag else np.full(shape, np.nan, np.float32)


@dataclass(frozen=True, eq=False, repr=False)
class Tracks(ABC):
    """Stored as rows, so that a crowd of passers-by costs only the frames that each is in."""

    kind: ClassVar[str]
    layout: ClassVar[dict[str, Field]]

    timeline: Timeline
    row_frame: np.ndarray
    """Each row's place in the timeline."""
    row_person: np.ndarray
    row_fields: dict[str, np.ndarray]
    about: About

    @classmethod
    def from_pieces(
        cls, timeline: Timeline, pieces: Iterable[Piece], first_person: int, about: About
    ) -> Self:
        """`first_person` gets a row in every frame."""
        pieces, count = list(pieces), len(timeline.frame)
        people = 1 + max([first_person, *(piece.person for piece in pieces)])
        others = (p.frames * people + p.person for p in pieces if p.person != first_person)
        keys = np.concatenate([np.arange(first_person, count * people, people), *others])
        keys.sort()
        fields = {name: kind.blank(len(keys)) for name, kind in cls.layout.items()}
        for piece in pieces:
            rows = np.searchsorted(keys, piece.frames * people + piece.person)
            for name, values in piece.fields.items():
                fields[name][rows] = values
        return cls(timeline, keys // people, keys % people, fields, about)

    @property
    def frame(self) -> np.ndarray:
        return self.timeline.frame

    @property
    def time(self) -> np.ndarray:
        return self.timeline.time

    @property
    def shot(self) -> np.ndarray:
        return self.timeline.shot

    @property
    def files(self) -> tuple[str, ...] | None:
        return self.timeline.file

    @property
    def damage(self) -> tuple[str, ...]:
        return self.about.damage

    @cached_property
    def people(self) -> np.ndarray:
        """The person numbers along the second axis of each array."""
        return np.flatnonzero(np.bincount(self.row_person))

    @cached_property
    def confidence(self) -> np.ndarray:
        return self._dense("confidence")

    @cached_property
    def filled(self) -> np.ndarray:
        return self._dense("filled")

    @property
    def row_is_seen(self) -> np.ndarray:
        return (
            np.isfinite(self.row_fields["confidence"]).reshape(len(self.row_frame), -1).any(axis=1)
        )

    def rows_at(self, place: int) -> range:
        """The rows of one place in the timeline."""
        return range(*np.searchsorted(self.row_frame, [place, place + 1]))

    def _dense(self, name: str) -> np.ndarray:
        dense = self.layout[name].blank(len(self.frame), len(self.people))
        dense[self.row_frame, np.searchsorted(self.people, self.row_person)] = self.row_fields[name]
        return dense

    def person(self, number: int) -> Self:
        """These tracks with one person only."""
        rows = self.row_person == number
        if not rows.any():
            raise KinesicError(f"there is no person {number} in these tracks")
        fields = {name: values[rows] for name, values in self.row_fields.items()}
        piece = Piece(number, self.row_frame[rows], fields)
        return self.from_pieces(self.timeline, [piece], number, self.about)

    @abstractmethod
    def _measured_columns(self) -> list[Column]: ...

    @abstractmethod
    def _flag_columns(self) -> list[Column]: ...

    def columns(self) -> list[Column]:
        timeline, at = self.timeline, self.row_frame
        columns = [
            Column("frame", timeline.frame[at]),
            Column("time", timeline.time[at], 6),
            Column("person", self.row_person),
            *self._measured_columns(),
        ]
        if timeline.file is not None:
            columns.append(Column("file", np.array(timeline.file, object)[at]))
        return [*columns, *self._flag_columns(), Column("shot", timeline.shot[at])]

    def to_dataframe(self) -> "pandas.DataFrame":
        """The rows and columns of the CSV file."""
        columns = {column.name: column.values for column in self.columns()}
        with needs_extra("pandas"):
            import pandas
        return pandas.DataFrame(columns)

    def save(
        self, path: str | os.PathLike[str], *, format: str | None = None, overwrite: bool = False
    ) -> None:
        """Write the format that is named, or that of the suffix. Only .npz loses nothing."""
        from kinesic.results.formats.choose import write_tracks

        write_tracks(self, Path(path), format, overwrite)

    def contents(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        timeline = dict(vars(self.timeline))
        header = {"kind": self.kind, "files": timeline.pop("file"), "about": vars(self.about)}
        rows = {"row_frame": self.row_frame, "row_person": self.row_person}
        return header, timeline | rows | self.row_fields

    def check_shapes(self) -> None:
        frames, rows = self.frame.shape, len(self.row_frame)
        fits = self.time.shape == self.shot.shape == frames and self.row_person.shape == (rows,)
        fits &= all(self.row_fields[n].shape == (rows, *f.shape) for n, f in self.layout.items())
        fits &= 0 <= self.row_frame.min() <= self.row_frame.max() < frames[0]
        if not (fits and 0 <= self.row_person.min() <= self.row_person.max() <= MOST_PEOPLE):
            raise ValueError("the arrays do not fit together")

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Tracks):
            return NotImplemented
        (header, arrays), (other_header, other_arrays) = self.contents(), other.contents()
        return header == other_header and all(
            np.array_equal(values, other_arrays[name], equal_nan=True)
            for name, values in arrays.items()
        )

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {len(self.frame)} frames, people {self.people.tolist()}>"


def _describe(faults: list[Fault]) -> tuple[str, ...]:
    """One line for each kind of fault in each damaged stretch."""
    stretches: list[tuple[str, float, float]] = []
    for fault in sorted(faults, key=lambda fault: (fault.what, fault.time)):
        if stretches and stretches[-1][0] == fault.what and fault.time - stretches[-1][2] < 1:
            stretches[-1] = fault.what, stretches[-1][1], fault.time
        else:
            stretches.append((fault.what, fault.time, fault.time))
    lines = []
    for what, start, end in sorted(stretches, key=lambda stretch: stretch[1]):
        where = f"at {start:.2f} s" if end == start else f"from {start:.2f} to {end:.2f} s"
        lines.append(what if np.isnan(start) else f"{where}: {what}")
    return tuple(lines)
