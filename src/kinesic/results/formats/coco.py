"""COCO keypoint results. Further channels of points are added as in COCO-WholeBody."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from kinesic.core.channels import BODY, Points
from kinesic.core.series import points_among
from kinesic.results.formats.points import in_layout, layouts_for
from kinesic.results.tracks import Tracks


def coco_keypoints(xy: np.ndarray, third: np.ndarray, channel: Points = BODY) -> list[float]:
    """Three numbers for each of COCO's points, with zeros for one that is missing."""
    points, layout = np.column_stack([xy, third]), layouts_for(channel, "coco")[0]
    return in_layout(points, channel.skeleton.names, layout).round(3).ravel().tolist()


def write(tracks: Tracks, path: Path) -> None:
    with open(path, "w") as file:
        file.write("[")
        for count, row in enumerate(np.flatnonzero(tracks.row_is_seen).tolist()):
            file.write(("," if count else "") + "\n" + json.dumps(_result(tracks, row)))
        file.write("\n]\n")


def _result(tracks: Tracks, row: int) -> dict[str, Any]:
    frame_index = tracks.row_frame[row]
    name = None if tracks.files is None else tracks.files[frame_index]
    # COCO's own pictures are named by their id.
    stem = Path(name or "").stem
    image_id = int(stem) if stem.isdecimal() else int(tracks.frame[frame_index])
    result: dict[str, Any] = {"image_id": image_id, "category_id": 1}
    for channel, series in points_among(tracks.series.values()):
        points, key = series[row], layouts_for(channel, "coco")[0].group
        result[key] = coco_keypoints(points.values[:, :2], points.confidence, channel)
        score = "score" if key == "keypoints" else key.replace("_kpts", "_score")
        result[score] = round(float(np.nanmean(points.confidence)), 3) if points.is_seen else 0.0
    result["track_id"] = int(tracks.row_person[row])
    return result | ({"file_name": name} if name else {})
