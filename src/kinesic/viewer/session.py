"""The tracks that are being looked at, and the edits that are made to them."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from kinesic.analysis.motion import Motion
from kinesic.analysis.zones import Zones
from kinesic.annotations.tiers import curves_for, tiers_for
from kinesic.core.camera import Camera
from kinesic.core.errors import KinesicError
from kinesic.results import corrections
from kinesic.results.corrections import Edit
from kinesic.results.tracks import Tracks
from kinesic.viewer.rows import row_json


class Session:
    def __init__(self, name: str, tracks: Tracks, file: Path, zones: Zones) -> None:
        self.name, self.file, self.zones = name, file, zones
        self._as_tracked = self.tracks = tracks
        self._joints = list(corrections.points_by_name(tracks))
        self.edits: list[Edit] = []
        self._lock = threading.Lock()
        if self._joints:
            self._load()

    def _load(self) -> None:
        self.edits = corrections.read_corrections(self.file) if self.file.exists() else []
        self.tracks = corrections.corrected(self._as_tracked, self.edits)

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
            edits = (edit for edit in self.edits if edit.person == person and len(edit.times))
            frame = 1 / self.tracks.timeline.rate
            tiers["corrections"] = sorted(
                [e.times[0], e.times[-1] + frame, e.action] for e in edits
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
            people = self.tracks.row_person[self.tracks.rows_at(index)]
            if person not in people or not 0 <= joint < len(self._joints):
                raise KinesicError(f"person {person} is not tracked in this frame")
            if xy is not None and not np.abs(xy).max() < 2**16:
                raise KinesicError("a joint must lie in the picture")
            self.edits.append(
                corrections.moved(self.tracks, person, index, self._joints[joint], xy)
            )

    def swap(self, person: int, first: int, last: int) -> None:
        with self._editing():
            if not (edit := corrections.swapped(self.tracks, person, first, last)).values.size:
                raise KinesicError(f"person {person} is not tracked in this span")
            self.edits.append(edit)

    def undo(self) -> None:
        with self._editing():
            del self.edits[-1:]

    @contextmanager
    def _editing(self) -> Iterator[None]:
        """Save what is done to `edits`. They are read first, as another viewer may have added."""
        if not self._joints:
            raise KinesicError("only points can be corrected")
        with self._lock:
            self._load()
            yield
            try:
                corrections.write_corrections(self.file, self.edits)
            finally:
                self._load()
