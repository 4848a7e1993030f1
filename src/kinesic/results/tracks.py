"""The one result type: a timeline, and named channels with a row for each person in each frame."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from kinesic.core.blocks import blocks
from kinesic.core.channels import Channel
from kinesic.core.errors import KinesicError
from kinesic.core.series import Series
from kinesic.results.metadata import Metadata
from kinesic.results.timeline import Timeline

MOST_PEOPLE, MOST_FRAMES = 1_000_000, 20_000_000
"""The highest numbers that a file may hold."""


class Segment(NamedTuple):
    """Some frames of one person."""

    person: int
    frame_index: np.ndarray
    series: Sequence[Series]


@dataclass(frozen=True, eq=False, repr=False)
class Tracks:
    """People's channels over time.

    They are stored as rows, ordered by frame and then by person, so that a crowd of passers-by
    costs only the frames that each is in.
    """

    timeline: Timeline
    row_frame: np.ndarray
    """(rows,): an index into the timeline."""
    row_person: np.ndarray
    series: dict[str, Series]
    """By the channel's name, each with (rows,) as its leading axis."""
    metadata: Metadata

    @classmethod
    def from_segments(
        cls,
        timeline: Timeline,
        channels: Iterable[Channel],
        segments: Iterable[Segment],
        metadata: Metadata,
        first_person: int = 0,
    ) -> Self:
        """Join segments into tracks in which `first_person` has a row in every frame."""
        segments, frames = list(segments), len(timeline.frame)
        people = 1 + max([first_person, *(segment.person for segment in segments)])
        others = (s.frame_index * people + s.person for s in segments if s.person != first_person)
        keys = np.concatenate([np.arange(first_person, frames * people, people), *others])
        keys.sort()
        series = {channel.name: Series.empty(channel, len(keys)) for channel in channels}
        for segment in segments:
            rows = np.searchsorted(keys, segment.frame_index * people + segment.person)
            for source in segment.series:
                series[source.channel.name][rows] = source
        return cls(timeline, keys // people, keys % people, series, metadata)

    @property
    def channels(self) -> list[Channel]:
        """What these tracks hold."""
        return [series.channel for series in self.series.values()]

    @property
    def frame(self) -> np.ndarray:
        """The frames' numbers in the recording, as (frames,)."""
        return self.timeline.frame

    @property
    def time(self) -> np.ndarray:
        """Seconds from the recording's first frame, as (frames,). NaN for pictures."""
        return self.timeline.time

    @property
    def shot(self) -> np.ndarray:
        """A number that goes up by one at each cut, as (frames,)."""
        return self.timeline.shot

    @property
    def files(self) -> tuple[str, ...] | None:
        """Each frame's file for stills, and else None."""
        return self.timeline.file

    @property
    def damage(self) -> tuple[str, ...]:
        """A line for each damaged place in the recording."""
        return self.metadata.damage

    @cached_property
    def people(self) -> np.ndarray:
        """The person numbers along the second axis of each array, as (people,)."""
        return np.flatnonzero(np.bincount(self.row_person))

    @property
    def row_is_seen(self) -> np.ndarray:
        """Whether any channel is seen, as (rows,)."""
        return np.any([series.is_seen for series in self.series.values()], axis=0)

    def rows_at(self, frame_index: int) -> range:
        """Give the rows of one frame of the timeline."""
        return range(*np.searchsorted(self.row_frame, [frame_index, frame_index + 1]))

    def rows_of(self, person: int) -> np.ndarray:
        """Give the rows of a person, who must have some."""
        if not len(rows := np.flatnonzero(self.row_person == person)):
            raise KinesicError(f"there is no person {person} in these tracks")
        return rows

    def dense(self, name: str) -> Series:
        """Give a channel with (frames, people) as its leading axes."""
        dense = Series.empty(self.series[name].channel, len(self.frame), len(self.people))
        dense[self.row_frame, np.searchsorted(self.people, self.row_person)] = self.series[name]
        return dense

    def with_series(self, series: Iterable[Series]) -> Self:
        """Give these tracks with channels added or replaced."""
        return replace(self, series=self.series | {new.channel.name: new for new in series})

    def with_metadata(self, **changes: Any) -> Self:
        """Give these tracks with some fields of their metadata replaced."""
        return replace(self, metadata=replace(self.metadata, **changes))

    def person(self, number: int) -> Self:
        """Keep one person. Do this first if there are hundreds, since the arrays are dense.

        Args:
            number: One of `people`.

        Returns:
            Tracks over the same frames.

        Raises:
            KinesicError: If there is no such person.

        Example:
            >>> xy = tracks.person(1).xy[:, 0]
        """
        rows = self.rows_of(number)
        kept = self.from_segments(self.timeline, self.channels, [], self.metadata, number)
        for block in blocks(len(rows)):
            for name, series in self.series.items():
                kept.series[name][self.row_frame[rows[block]]] = series[rows[block]]
        return kept

    def _arrays(self) -> list[np.ndarray]:
        arrays = [
            array for s in self.series.values() for array in (s.values, s.confidence, s.filled)
        ]
        return [self.frame, self.time, self.shot, self.row_frame, self.row_person, *arrays]

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Tracks):
            return NotImplemented
        ours, theirs = (
            (tracks.channels, tracks.files, tracks.metadata) for tracks in (self, other)
        )
        pairs = zip(self._arrays(), other._arrays(), strict=True)
        return ours == theirs and all(np.array_equal(a, b, equal_nan=True) for a, b in pairs)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {len(self.frame)} frames, people {self.people.tolist()}>"
