"""COCO keypoint results."""

import json
from pathlib import Path

import numpy as np

from kinesic.core.skeleton import COCO_JOINTS, JOINTS
from kinesic.results.body import BodyTracks


def coco_keypoints(xy: np.ndarray, third: np.ndarray) -> list[float]:
    """All 51 numbers, with zeros for a joint that is missing."""
    points = np.zeros((len(COCO_JOINTS), 3))
    points[[COCO_JOINTS.index(joint) for joint in JOINTS]] = np.column_stack([xy, third])
    points[np.isnan(points).any(axis=1)] = 0
    return points.round(3).ravel().tolist()


def write(tracks: BodyTracks, path: Path) -> None:
    xy, confidence = tracks.row_fields["xy"], tracks.row_fields["confidence"]
    with open(path, "w") as file:
        file.write("[")
        for count, row in enumerate(np.flatnonzero(tracks.row_is_seen).tolist()):
            at = tracks.row_frame[row]
            name = None if tracks.files is None else tracks.files[at]
            # COCO's own pictures are named by their id.
            stem = Path(name or "").stem
            result = {
                "image_id": int(stem) if stem.isdecimal() else int(tracks.frame[at]),
                "category_id": 1,
                "keypoints": coco_keypoints(xy[row], confidence[row]),
                "score": round(float(np.nanmean(confidence[row])), 3),
                "track_id": int(tracks.row_person[row]),
            }
            result |= {"file_name": name} if name else {}
            file.write(("," if count else "") + "\n" + json.dumps(result))
        file.write("\n]\n")
