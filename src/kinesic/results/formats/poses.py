"""From the poses in another tool's file to tracks, without holding them twice."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from kinesic.core.blocks import GrowingArray
from kinesic.core.errors import KinesicError
from kinesic.core.series import GrowingSeries, Series
from kinesic.results.formats.identities import identify
from kinesic.results.metadata import Metadata
from kinesic.results.timeline import Timeline
from kinesic.results.tracks import Tracks


class Poses:
    """Collects them in the order of their frames."""

    def __init__(self, has_slots: bool) -> None:
        """With slots, ids are people's numbers, and each frame has a pose for person 0."""
        self._has_slots, self._count = has_slots, 0
        self._frame_index, self._ids = GrowingArray(), GrowingArray()
        self._series: dict[str, GrowingSeries] = {}

    def add(self, frame_index: np.ndarray, ids: np.ndarray, series: list[Series]) -> None:
        """An id is -1 where the file has none. A channel may be left out until it is first seen."""
        kept = (ids == 0) & self._has_slots
        for item in series:
            kept |= item.is_seen
        rows = slice(None) if kept.all() else kept
        for item in series:
            if item.channel.name not in self._series:
                self._series[item.channel.name] = GrowingSeries(item.channel, self._count)
            self._series[item.channel.name].append(item[rows])
        self._frame_index.append(frame_index[rows])
        self._ids.append(ids[rows])
        self._count += int(kept.sum())

    def holds(self, name: str) -> bool:
        return name in self._series

    def tracks(
        self, timeline: Timeline, metadata: Metadata, path: Path, order: Sequence[str] = ()
    ) -> Tracks:
        """`order` is that of the channels, by their names. The poses are used up."""
        if not self._series:
            raise KinesicError(f"{path} names none of our joints, such as left_wrist")
        names = list(filter(self.holds, order or self._series))
        series = {name: self._series.pop(name).take() for name in names}
        frame_index, ids = self._frame_index.take(), self._ids.take()
        if self._has_slots:
            return Tracks(timeline, frame_index, ids, series, metadata)
        if (person := _listed_people(frame_index, ids)) is None:
            person = identify(timeline.time, frame_index, series[names[0]].values[..., :2])
        people = 1 + person.max(initial=0)
        keys = frame_index * people + person
        del frame_index, ids, person
        rows = np.union1d(keys, np.arange(len(timeline.frame)) * people)
        if not np.array_equal(rows, keys):
            places = np.searchsorted(rows, keys)
            series = {name: _spread(series.pop(name), places, len(rows)) for name in names}
        return Tracks(timeline, rows // people, rows % people, series, metadata)


def _listed_people(frame_index: np.ndarray, ids: np.ndarray) -> np.ndarray | None:
    """A file's own ids as numbers from 0, unless they fail to tell a frame's people apart."""
    if (ids < 0).any():
        return None
    person = np.searchsorted(np.union1d(0, ids), ids)
    pairs = np.sort(frame_index * (person.max(initial=0) + 1) + person)
    return person if np.diff(pairs).all() else None


def _spread(poses: Series, places: np.ndarray, count: int) -> Series:
    """Each array is freed before the next is made."""
    channel, arrays = poses.channel, [poses.values, poses.confidence]
    del poses
    for index in range(len(arrays)):
        spread = np.full((count, *arrays[index].shape[1:]), np.nan, np.float32)
        spread[places] = arrays[index]
        arrays[index] = spread
    return Series.measured(channel, *arrays)
