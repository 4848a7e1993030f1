"""Channels as the page gets them: all points in one list, axes to draw, and other readings."""

from typing import Any

import numpy as np

from kinesic.analysis.doubt import doubtful_below
from kinesic.core.camera import Camera
from kinesic.core.channels import BODY, Channel, Points, Position, Rotation
from kinesic.core.series import Series, points_among
from kinesic.results.corrections.file import as_json
from kinesic.results.draw import axes_of
from kinesic.results.tracks import Tracks

_DECIMALS: dict[type[Channel], int] = {Rotation: 1, Position: 0}


def describe_channels(tracks: Tracks) -> dict[str, Any]:
    joints: list[str] = []
    limbs, fine, parts = [], [], []
    for points, _ in points_among(tracks.series.values()):
        skeleton = points.skeleton
        span = {"first": len(joints), "count": len(skeleton.names)}
        parts.append({"name": points.name, "anchor": points.anchor, **span})
        limbs += [(a + len(joints), b + len(joints)) for a, b in skeleton.drawn_edges]
        fine += [index + len(joints) for index in skeleton.fine]
        joints += skeleton.names
    readings: dict[str, dict[str, Any]] = {}
    for channel in (series.channel for series in _other_series(tracks)):
        (group,), decimals = channel.column_groups(), _DECIMALS.get(type(channel), 2)
        for name in group.values:
            readings[name] = {"unit": channel.unit, "decimals": decimals}
        readings.pop(group.confidence, None)
        readings[group.confidence] = {
            "unit": "",
            "decimals": 2,
            "doubtful": doubtful_below(channel),
        }
    return {
        "joints": joints,
        "limbs": limbs,
        "fine": fine,
        "parts": parts,
        "doubtful": doubtful_below(BODY),
        "readings": [{"name": name, **style} for name, style in readings.items()],
    }


def rows_json(tracks: Tracks, indices: range, camera: Camera | None) -> list[list[dict[str, Any]]]:
    """For each of these indices of the timeline, its people."""
    rows = np.arange(*np.searchsorted(tracks.row_frame, [indices.start, indices.stop]))
    points = [series[rows] for _, series in points_among(tracks.series.values())]
    xy, confidence = np.empty((len(rows), 0, 2)), np.empty((len(rows), 0))
    columns = {
        "xy": _plain(np.hstack([xy, *(own.values[..., :2] for own in points)])),
        "confidence": _plain(np.hstack([confidence, *(own.confidence for own in points)])),
        "filled": (np.hstack([confidence, *(own.filled for own in points)]) > 0).tolist(),
        "person": tracks.row_person[rows].tolist(),
    }
    readings = _readings(tracks, rows)
    has_axes = any(isinstance(channel, Rotation) for channel in tracks.channels)
    frames: list[list[dict[str, Any]]] = [[] for _ in indices]
    for at, row in enumerate(rows.tolist()):
        fields = {name: values[at] for name, values in columns.items()}
        fields["readings"] = {name: values[at] for name, values in readings.items()}
        fields["axes"] = list(map(_plain, axes_of(tracks, row, camera))) if has_axes else []
        frames[tracks.row_frame[row] - indices.start].append(fields)
    return frames


def _readings(tracks: Tracks, rows: np.ndarray) -> dict[str, list[float | None]]:
    readings: dict[str, list[float | None]] = {}
    for series in reversed(_other_series(tracks)) if len(rows) else ():
        (group,) = series.channel.column_groups()
        cells = series.channel.to_cells(series.values[rows])[:, 0]
        numbers = _plain(np.vstack([cells.T, series.confidence[rows]]))
        readings |= zip((*group.values, group.confidence), numbers, strict=True)
    return readings


def _other_series(tracks: Tracks) -> list[Series]:
    """Those that are not points, with rotations first."""
    others = [series for series in tracks.series.values() if not isinstance(series.channel, Points)]
    return sorted(others, key=lambda series: not isinstance(series.channel, Rotation))


def _plain(values: np.ndarray) -> list[Any]:
    return as_json(values.astype(float), 3)
