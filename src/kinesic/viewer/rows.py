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
    limbs, fine = [], []
    for skeleton in (
        channel.skeleton for channel in tracks.channels if isinstance(channel, Points)
    ):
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
    points = {"joints": joints, "limbs": limbs, "fine": fine, "doubtful": doubtful_below(BODY)}
    return points | {"readings": [{"name": name, **style} for name, style in readings.items()]}


def row_json(tracks: Tracks, row: int, camera: Camera | None) -> dict[str, Any]:
    fields: dict[str, Any] = {"xy": [], "confidence": [], "filled": [], "readings": {}}
    for _, series in points_among(tracks.series.values()):
        fields["xy"] += _plain(series.values[row, :, :2])
        fields["confidence"] += _plain(series.confidence[row])
        fields["filled"] += series.filled[row].tolist()
    for series in reversed(_other_series(tracks)):
        (group,), cells = (
            series.channel.column_groups(),
            series.channel.to_cells(series.values[[row]]),
        )
        numbers = _plain(np.append(cells, series.confidence[row]))
        fields["readings"] |= zip((*group.values, group.confidence), numbers, strict=True)
    axes = list(map(_plain, axes_of(tracks, row, camera)))
    return fields | {"axes": axes, "person": int(tracks.row_person[row])}


def _other_series(tracks: Tracks) -> list[Series]:
    """Those that are not points, with rotations first."""
    others = [series for series in tracks.series.values() if not isinstance(series.channel, Points)]
    return sorted(others, key=lambda series: not isinstance(series.channel, Rotation))


def _plain(values: np.ndarray) -> list[Any]:
    return as_json(values.astype(float), 3)
