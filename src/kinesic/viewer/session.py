"""The tracks that are being looked at, and the edits that are made to them."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from kinesic.analysis.motion import Motion
from kinesic.analysis.zones import Zones
from kinesic.annotations.tiers import curves_for, tiers_for
from kinesic.core.camera import Camera
from kinesic.core.errors import KinesicError
from kinesic.results.corrections.edit import moved, points_by_name, swapped
from kinesic.results.tracks import Tracks
from kinesic.viewer.edit_files import EditFiles
from kinesic.viewer.rows import row_json


class Session:
    def __init__(self, name: str, tracks: Tracks, files: EditFiles, zones: Zones) -> None:
        self.name, self.files, self.zones = name, files, zones
        self._as_tracked, self._joints = tracks, list(points_by_name(tracks))
        self._lock = threading.Lock()
        self._load()

    def _load(self) -> None:
        self.outcome = self.files.read().apply(self._as_tracked)
        self.tracks = self.outcome.tracks

    def rows(self, frames: range, camera: Camera | None) -> list[list[dict[str, Any]]]:
        """For each of these indices of the timeline, its people."""
        tracks = self.tracks
        return [[row_json(tracks, row, camera) for row in tracks.rows_at(i)] for i in frames]

    def analysis(self, person: int) -> tuple[dict[str, Any], np.ndarray]:
        """A person's tiers and the names of their curves, and those curves' values."""
        motion = Motion(self.tracks, person)
        curves = curves_for(motion)
        values = np.full((len(curves), len(self.tracks.time)), np.nan, "<f4")
        for row, curve in zip(values, curves, strict=True):
            row[motion.frames] = curve.values
        tiers = {
            tier.name: [[round(e.start, 6), round(e.end, 6), e.label] for e in tier.events]
            for tier in tiers_for(motion, self.zones)
        }
        if self._joints:
            frame = 1 / self.tracks.timeline.rate
            tiers["corrections"] = sorted(
                [edit.times[0], edit.times[-1] + frame, edit.action]
                for edit, rows, _ in self.outcome.applied
                if person in self.tracks.row_person[rows]
            )
        # Curves of one unit share an axis.
        highest = {c.unit: c.highest for c in sorted(curves, key=lambda curve: curve.highest)}
        return {
            "tiers": tiers,
            "attentive": sorted(self.zones.attentive),
            "curves": [
                {"name": c.name, "unit": c.unit, "highest": highest[c.unit]} for c in curves
            ],
        }, values

    def move(self, person: int, index: int, joint: int, xy: tuple[float, float] | None) -> None:
        with self._editing():
            if not 0 <= joint < len(self._joints):
                raise KinesicError("there is no such joint")
            if xy is not None and not np.abs(xy).max() < 2**16:
                raise KinesicError("a joint must lie in the picture")
            self.files.add(moved(self.tracks, person, index, self._joints[joint], xy))

    def swap(self, person: int, first: int, last: int) -> None:
        with self._editing():
            self.files.add(swapped(self.tracks, person, first, last))

    def undo(self) -> None:
        with self._editing():
            if self.outcome.applied:
                self.files.undo(self.outcome.applied[-1].edit)

    @contextmanager
    def _editing(self) -> Iterator[None]:
        if not self._joints:
            raise KinesicError("only points can be corrected")
        with self._lock:
            self._load()
            yield
            self._load()
