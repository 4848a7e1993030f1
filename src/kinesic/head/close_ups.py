"""Faces that no body leads to, as in a close-up, added to body tracks that have a face part."""

import itertools
import math
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Generic, TypeVar

import numpy as np

from kinesic.core.channels import BODY
from kinesic.core.face import FACE
from kinesic.core.picture import Picture
from kinesic.core.recording import Recording
from kinesic.core.series import Series
from kinesic.core.skeleton import EYES, NOSE, SHOULDERS
from kinesic.head.face_box import box_around, is_close_up
from kinesic.head.face_estimate import FaceEstimator
from kinesic.head.face_track import face_segment, follow_faces
from kinesic.results.tracks import Segment, Tracks
from kinesic.tracking.options import Options, Progress
from kinesic.tracking.people import NOBODY
from kinesic.tracking.some_frames import SomeFrames
from kinesic.tracking.stage import whole
from kinesic.tracking.stretches import stretches_of

TracksT = TypeVar("TracksT", bound=Tracks)
_OWN_FACE_SIDES = 0.55
"""From a face's centre, within which a body's head makes it that body's."""
_SAME_TIME_SECONDS = 1e-5


def add_close_ups(
    recording: Recording[Picture],
    tracks: TracksT,
    estimator: FaceEstimator,
    options: Options,
    progress: Progress | None = None,
) -> TracksT:
    """Look for faces in all stills, and in chunks with a frame that has no face or shoulders.

    The face channels of `tracks` may be changed in place.
    """
    wanted = tracks.time[_lacks_a_person(tracks)] if tracks.files is None else None
    if wanted is not None and not len(wanted):
        return tracks
    prepare = whole if wanted is None else partial(SomeFrames, wanted=wanted)
    everyone = options if options.person is None else replace(options, person=None, people="all")
    sightings, person = follow_faces(recording, estimator, everyone, progress, prepare)
    faces = _Faces(tracks, options, recording.size)
    for stretch in stretches_of(sightings, person):
        segment = face_segment(stretch, options.raw)
        index = segment.frame_index
        if not np.isnan(tracks.time[0]):
            index = _indices_at(tracks.time, stretch.time)
        faces.add(segment._replace(frame_index=index))
    return faces.tracks()


def _lacks_a_person(tracks: Tracks) -> np.ndarray:
    """For each frame."""
    rows = has_face_or_shoulders(tracks.series)
    return np.bincount(tracks.row_frame[rows], minlength=len(tracks.time)) == 0


def has_face_or_shoulders(series: Mapping[str, Series]) -> np.ndarray:
    """Over the leading axes. Where nobody has either, a close-up may have been missed."""
    shoulders = series[BODY.name].confidence[..., SHOULDERS]
    return np.isfinite(shoulders).all(axis=-1) | series[FACE.name].is_seen


def _indices_at(timeline: np.ndarray, times: np.ndarray) -> np.ndarray:
    """-1 for a time that the timeline lacks."""
    index = np.searchsorted(timeline, times - _SAME_TIME_SECONDS).clip(max=len(timeline) - 1)
    return np.where(np.abs(timeline[index] - times) < _SAME_TIME_SECONDS, index, -1)


class _Faces(Generic[TracksT]):
    """Gives each face to a body, to a person who has none, or to nobody."""

    def __init__(self, tracks: TracksT, options: Options, size: tuple[int, int]) -> None:
        self._tracks, self._options, self._size = tracks, options, size
        self._joints, self._faces = tracks.series[BODY.name], tracks.series[FACE.name]
        self._has_body = self._joints.is_seen
        shots = tracks.shot[tracks.row_frame[self._has_body]]
        self._shot_has_body = np.isin(tracks.shot, shots)
        self._given: set[tuple[int, int]] = set()
        self._segments: list[Segment] = []

    def add(self, segment: Segment) -> None:
        points = next(series for series in segment.series if series.channel == FACE)
        owners = np.full(len(segment.frame_index), NOBODY)
        for at in np.flatnonzero(points.is_seen & (segment.frame_index >= 0)).tolist():
            index = int(segment.frame_index[at])
            owner = self._owner(index, segment.person, points[at])
            if (index, owner) not in self._given:
                self._given.add((index, owner))
                owners[at] = owner
        for owner in np.unique(owners[owners != NOBODY]).tolist():
            rows = owners == owner
            held = [s[rows] for s in segment.series if s.channel.name in self._tracks.series]
            self._segments.append(Segment(owner, segment.frame_index[rows], held))

    def _owner(self, index: int, number: int, face: Series) -> int:
        """For the face that has this number among the faces."""
        tracks, only, box = self._tracks, self._options.person, box_around(face.values)
        is_still = tracks.files is not None
        bodies = [row for row in tracks.rows_at(index) if self._has_body[row]]
        apart = {row: math.dist(self._head_of(row), box[:2]) for row in bodies}
        if near := [row for row in bodies if apart[row] < _OWN_FACE_SIDES * box[2]]:
            row = min(near, key=apart.__getitem__)
            known = self._faces.confidence[row, 0]
            is_better = np.isnan(known) or (is_still and face.confidence[0] > known)
            return int(tracks.row_person[row]) if is_better else NOBODY
        if is_still and only is None:
            taken = {int(tracks.row_person[row]) for row in bodies}
            numbers = itertools.count(1 if self._options.region and number else 0)
            return next(n for n in numbers if n not in taken and (index, n) not in self._given)
        # A small face that stays when its shot's people leave is a passer-by's, or on a poster.
        stands_alone = is_close_up(box, self._size) or not self._shot_has_body[index]
        return number if not bodies and stands_alone and only in (None, number) else NOBODY

    def _head_of(self, row: int) -> np.ndarray:
        """The middle of a body's face, or else of its nose and eyes. NaN without any."""
        if self._faces[row].is_seen:
            return box_around(self._faces.values[row])[:2]
        marks = self._joints.values[row, [NOSE, *EYES]]
        return (np.fmin.reduce(marks) + np.fmax.reduce(marks)) / 2

    def tracks(self) -> TracksT:
        old = self._tracks
        if not self._segments:
            return old
        people = 1 + max(int(old.row_person.max()), *(s.person for s in self._segments))
        keys = old.row_frame * people + old.row_person
        added = [segment.frame_index * people + segment.person for segment in self._segments]
        all_keys, series = np.unique(np.concatenate([keys, *added])), dict(old.series)
        for name, held in old.series.items() if len(all_keys) > len(keys) else ():
            series[name] = Series.empty(held.channel, len(all_keys))
            series[name][np.searchsorted(all_keys, keys)] = held
        for segment, own in zip(self._segments, added, strict=True):
            for found in segment.series:
                series[found.channel.name][np.searchsorted(all_keys, own)] = found
        return replace(
            old, row_frame=all_keys // people, row_person=all_keys % people, series=series
        )
