"""The tracks that are being looked at, and the edits that are made to them."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from kinesic.analysis.motion import motion_of
from kinesic.analysis.zones import Zones
from kinesic.annotations.tiers import curves_for, tiers_for
from kinesic.core.camera import Camera
from kinesic.core.errors import KinesicError
from kinesic.core.rotation import to_angles
from kinesic.core.skeleton import JOINTS
from kinesic.head.draw import marks_of
from kinesic.results import corrections
from kinesic.results.base import Tracks
from kinesic.results.body import BodyTracks
from kinesic.results.corrections import Edit
from kinesic.results.head import HeadTracks


class Session:
    def __init__(self, name: str, tracks: Tracks, file: Path, zones: Zones) -> None:
        self.name, self.file, self.zones = name, file, zones
        self._as_tracked = self.tracks = tracks
        self.edits: list[Edit] = []
        self._lock = threading.Lock()
        if isinstance(tracks, BodyTracks):
            self._load(tracks)

    def _load(self, as_tracked: BodyTracks) -> BodyTracks:
        self.edits = corrections.read_corrections(self.file) if self.file.exists() else []
        self.tracks = tracks = corrections.corrected(as_tracked, self.edits)
        return tracks

    def rows(self, places: range, camera: Camera | None) -> list[list[dict[str, Any]]]:
        """For each place, its people."""
        tracks = self.tracks
        return [[_row(tracks, row, camera) for row in tracks.rows_at(place)] for place in places]

    def analysis(self, person: int) -> tuple[dict[str, Any], np.ndarray]:
        """A person's tiers and the names of their curves, and those curves' values."""
        motion = motion_of(self.tracks, person)
        curves = curves_for(motion)
        values = np.full((len(curves), len(self.tracks.time)), np.nan, "<f4")
        values[:, motion.places] = [curve.values for curve in curves]
        tiers = {
            tier.name: [[round(e.start, 6), round(e.end, 6), e.label] for e in tier.events]
            for tier in tiers_for(motion, self.zones)
        }
        if isinstance(self.tracks, BodyTracks):
            own = (edit for edit in self.edits if edit.person == person and len(edit.times))
            frame = 1 / self.tracks.timeline.rate
            tiers["corrections"] = sorted([e.times[0], e.times[-1] + frame, e.action] for e in own)
        return {
            "tiers": tiers,
            "attentive": sorted(self.zones.attentive),
            "curves": [curve.name for curve in curves],
            "unit": curves[0].unit,
            "highest": max(curve.highest for curve in curves),
        }, values

    def move(self, person: int, place: int, joint: int, xy: tuple[float, float] | None) -> None:
        def edit(tracks: BodyTracks) -> list[Edit]:
            if person not in tracks.row_person[tracks.rows_at(place)] or not 0 <= joint < len(
                JOINTS
            ):
                raise KinesicError(f"person {person} is not tracked in this frame")
            if xy is not None and not np.abs(xy).max() < 2**16:
                raise KinesicError("a joint must lie in the picture")
            return [*self.edits, corrections.moved(tracks, person, place, joint, xy)]

        self._change(edit)

    def swap(self, person: int, first: int, last: int) -> None:
        def edit(tracks: BodyTracks) -> list[Edit]:
            if not len((swap := corrections.swapped(tracks, person, first, last)).frames):
                raise KinesicError(f"person {person} is not tracked in this span")
            return [*self.edits, swap]

        self._change(edit)

    def undo(self) -> None:
        self._change(lambda _: self.edits[:-1])

    def _change(self, edit: Callable[[BodyTracks], list[Edit]]) -> None:
        """The file is read first, since another viewer may have added to it."""
        if not isinstance(self._as_tracked, BodyTracks):
            raise KinesicError("only bodies can be corrected")
        with self._lock:
            corrections.write_corrections(self.file, edit(self._load(self._as_tracked)))
            self._load(self._as_tracked)


def _row(tracks: Tracks, row: int, camera: Camera | None) -> dict[str, Any]:
    fields = {name: values[row] for name, values in tracks.row_fields.items()}
    if isinstance(tracks, HeadTracks):
        fields["xy"] = marks_of(tracks, row, camera) if camera else np.zeros((0, 2))
        fields["angles"] = to_angles(fields.pop("rotation"))
    plain = {name: corrections.as_json(np.array(v, float), 3) for name, v in fields.items()}
    return plain | {"person": int(tracks.row_person[row])}
