"""COCO keypoint results. Further channels of points are added as in COCO-WholeBody."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from kinesic.core.blocks import blocks
from kinesic.core.channels import BODY, Points
from kinesic.core.series import points_among
from kinesic.results.formats.points import in_layout, layouts_for, listed_points
from kinesic.results.tracks import Tracks

_WHOLE_BODY_POINTS = {"foot": 6, "face": 68, "lefthand": 21, "righthand": 21}
_ROWS_AT_ONCE = 512


def coco_keypoints(xy: np.ndarray, third: np.ndarray, channel: Points = BODY) -> list[float]:
    """Three numbers for each of COCO's points, with zeros for one that is missing."""
    points, layout = np.column_stack([xy, third]), layouts_for(channel, "coco")[0]
    return in_layout(points, channel.skeleton.names, layout).round(3).ravel().tolist()


def write(tracks: Tracks, path: Path) -> None:
    seen = np.flatnonzero(tracks.row_is_seen)
    results = (r for rows in blocks(len(seen), _ROWS_AT_ONCE) for r in _results(tracks, seen[rows]))
    with open(path, "w") as file:
        file.write("[")
        for count, result in enumerate(results):
            file.write(("," if count else "") + "\n" + json.dumps(result))
        file.write("\n]\n")


def _results(tracks: Tracks, rows: np.ndarray) -> Iterator[dict[str, Any]]:
    fields = _fields(tracks, rows)
    for place, row in enumerate(rows.tolist()):
        frame_index = tracks.row_frame[row]
        name = None if tracks.files is None else tracks.files[frame_index]
        # COCO's own pictures are named by their id.
        stem = Path(name).stem if name else ""
        image_id = int(stem) if stem.isdecimal() else int(tracks.frame[frame_index])
        result: dict[str, Any] = {"image_id": image_id, "category_id": 1}
        result |= {key: values[place] for key, values in fields.items()}
        result["track_id"] = int(tracks.row_person[row])
        yield result | ({"file_name": name} if name else {})


def _fields(tracks: Tracks, rows: np.ndarray) -> dict[str, list[Any]]:
    """The points and scores, with a value for each row."""
    fields: dict[str, list[Any]] = {}
    confidences, channels = [], points_among(tracks.series.values())
    for (key, points), (_, series) in zip(
        listed_points(tracks, rows, "coco").items(), channels, strict=True
    ):
        confidences.append(series.confidence[rows])
        score = "score" if key == "keypoints" else key.replace("_kpts", "_score")
        fields |= {key: points, score: _scores(confidences[-1])}
    if any(f"{part}_kpts" in fields for part in _WHOLE_BODY_POINTS):
        # COCO-WholeBody's evaluation needs every part.
        for part, count in _WHOLE_BODY_POINTS.items():
            fields.setdefault(f"{part}_kpts", [[0] * 3 * count] * len(rows))
            fields.setdefault(f"{part}_score", [0.0] * len(rows))
        fields["wholebody_score"] = _scores(np.hstack(confidences))
    return fields


def _scores(confidence: np.ndarray) -> list[float]:
    counts = np.isfinite(confidence).sum(axis=1).clip(1)
    means = (np.nansum(confidence, axis=1) / counts).astype(np.float32)
    return [round(mean, 3) for mean in means.tolist()]
