"""Scoring faces against a labelled set: their points, their rotation and their closed eyes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kinesic.core.face import EXPRESSION, FACE, FACE_ROTATION
from kinesic.core.rotation import from_angle_rows
from kinesic.datasets.faces import POINTS, FaceLabel
from kinesic.datasets.landmarks import pictures_of
from kinesic.evaluate.body_predictions import rows_by_picture
from kinesic.evaluate.head_score import ANGLES, HeadScore
from kinesic.io.read_table import read_table
from kinesic.results.tracks import Tracks

INNER_POINTS = range(17, POINTS)
CLOSED_FROM = 0.7
"""The mean closure of both eyes from which they count as closed."""
_CLOSURES = EXPRESSION.labels[:2]
_OPEN_EYE_RATIO = 0.15
"""Labelled eyes count as open if their mean height is at least this much of their width."""
_SAME_FACE_SIZES = 0.5


class FoundFaces(NamedTuple):
    """What is not seen is NaN."""

    points: np.ndarray
    """(faces, 68, 2)."""
    rotation: np.ndarray
    closure: np.ndarray
    """(faces,): the mean of both eyes."""

    def at(self, rows: Sequence[int]) -> "FoundFaces":
        return FoundFaces(*(values[list(rows)] for values in self))


_MISSED = FoundFaces(
    np.full((1, POINTS, 2), np.nan), np.full((1, 3, 3), np.nan), np.full(1, np.nan)
)


def faces_in(tracks: Tracks) -> list[FoundFaces]:
    """For each frame."""
    points, rotation, signals = (
        tracks.series[channel.name].values for channel in (FACE, FACE_ROTATION, EXPRESSION)
    )
    found = FoundFaces(points, rotation, signals[:, : len(_CLOSURES)].mean(axis=1))
    return [found.at(tracks.rows_at(index)) for index in range(len(tracks.time))]


def read_found_faces(path: Path, files: Sequence[Path]) -> list[FoundFaces]:
    """Another tool's, from a CSV with our columns. It may lack the angles and the closures."""
    xy = [f"{name}_{axis}" for name in FACE.skeleton.names for axis in "xy"]
    angles = [FACE_ROTATION.prefix + angle for angle in ANGLES]
    table = read_table(path, ["file", *xy, *angles, *_CLOSURES])

    def optional(names: Sequence[str]) -> np.ndarray:
        if set(names).isdisjoint(table.names):
            return np.full((len(table.rows), len(names)), np.nan)
        return np.column_stack([table.numbers(name) for name in names])

    found = FoundFaces(
        np.column_stack([table.numbers(name) for name in xy]).reshape(-1, POINTS, 2),
        from_angle_rows(optional(angles)),
        optional(_CLOSURES).mean(axis=1),
    )
    return [found.at(rows) for rows in rows_by_picture(table, path, files)]


@dataclass(frozen=True)
class FaceScore:
    """A face that was missed is wrong in every share, and left out of every mean."""

    labels: Sequence[FaceLabel]
    found: FoundFaces
    """A row for each label."""

    @classmethod
    def of(cls, labels: Sequence[FaceLabel], found: Sequence[FoundFaces]) -> "FaceScore":
        """`found` goes with `pictures_of(labels)`. Each label gets the face at its place."""
        by_picture = dict(zip(pictures_of(labels), found, strict=True))
        matches = [_match(label, by_picture[label.source]) for label in labels]
        return cls(labels, FoundFaces(*map(np.concatenate, zip(*matches, strict=True))))

    @property
    def missed(self) -> np.ndarray:
        return np.asarray(np.isnan(self.found.points[..., 0]).all(axis=1))

    @cached_property
    def point_errors(self) -> np.ndarray:
        """(faces, 68) in distances between the eyes' outer corners. NaN without a label."""
        truth = np.array([label.points for label in self.labels])
        apart = np.nan_to_num(np.linalg.norm(self.found.points - truth, axis=-1), nan=np.inf)
        span = np.linalg.norm(truth[:, 45] - truth[:, 36], axis=-1).clip(1)
        return np.where(np.isnan(truth[..., 0]), np.nan, apart / span[:, None])

    def points_within(self, most: float, points: Sequence[int] = INNER_POINTS) -> float:
        errors = self.point_errors[:, list(points)]
        return _percent(errors[~np.isnan(errors)] <= most)

    @cached_property
    def rotation_errors(self) -> np.ndarray:
        """Degrees less the set's mean offset, for the faces that have angles. NaN if missed."""
        return self.poses.geodesic_less_offset

    @cached_property
    def poses(self) -> HeadScore:
        angles = np.array([label.angles for label in self.labels])
        known = np.isfinite(angles).all(axis=1)
        truth, found = from_angle_rows(angles[known]), self.found.rotation[known]
        return HeadScore(truth, found, np.zeros(len(truth)))

    def rotations_within(self, degrees: float) -> float:
        return _percent(self.rotation_errors <= degrees)

    @property
    def closures_of_closed_eyes(self) -> np.ndarray:
        return self.found.closure[[label.eyes_closed for label in self.labels]]

    @property
    def closures_of_open_eyes(self) -> np.ndarray:
        points = np.array([label.points for label in self.labels])
        is_open = eye_ratio(points) >= _OPEN_EYE_RATIO
        return np.asarray(
            self.found.closure[is_open & ~np.array([x.eyes_closed for x in self.labels])]
        )


def eye_ratio(points: np.ndarray) -> np.ndarray:
    """The height of the eyes over their width, for (..., 68, 2)."""

    def length(starts: list[int], ends: list[int]) -> np.ndarray:
        return np.asarray(
            np.linalg.norm(points[..., starts, :] - points[..., ends, :], axis=-1).mean(-1)
        )

    return np.asarray(
        length([37, 38, 43, 44], [41, 40, 47, 46]) / length([36, 42], [39, 45]).clip(1e-6)
    )


def closed_eyes_caught(closed: np.ndarray, of_open: np.ndarray, false_alarms: float = 5) -> float:
    """The percentage of `closed` above the closure that so many percent of open eyes exceed."""
    return _percent(closed > np.nanpercentile(of_open, 100 - false_alarms))


def _percent(flags: np.ndarray) -> float:
    return 100 * float(np.mean(flags)) if flags.size else np.nan


def _match(label: FaceLabel, found: FoundFaces) -> FoundFaces:
    low, high = np.fmin.reduce(label.points), np.fmax.reduce(label.points)
    if np.isfinite(label.bbox).all():
        low, high = label.bbox[:2], label.bbox[:2] + label.bbox[2:]
    centres = (np.fmin.reduce(found.points, axis=1) + np.fmax.reduce(found.points, axis=1)) / 2
    seen = np.flatnonzero(np.isfinite(centres[:, 0]))
    if np.isnan(low[0]):  # The label says only that the picture shows such a face.
        return found.at([seen[0]]) if len(seen) else _MISSED
    apart = np.linalg.norm(centres[seen] - (low + high) / 2, axis=1)
    if not (apart <= _SAME_FACE_SIZES * (high - low).max()).any():
        return _MISSED
    return found.at([seen[apart.argmin()]])
