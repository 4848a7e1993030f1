"""OpenPose's folder of JSON files, one for each frame."""

import json
import re
from pathlib import Path

import numpy as np

from kinesic.core.errors import KinesicError
from kinesic.core.skeleton import HIPS, JOINTS, SHOULDERS
from kinesic.results.body import BodyTracks
from kinesic.results.formats.known import MOST_FRAMES, Known, bodies_from

_PLACES = {
    25: [0, 16, 15, 5, 2, 6, 3, 7, 4, 12, 9],
    18: [0, 15, 14, 5, 2, 6, 3, 7, 4, 11, 8],
}
"""Where our joints are in BODY_25, and in OpenPose's COCO model."""
_NECK, _MID_HIP = 1, 8
_OTHER_PARTS: dict[str, list[float]] = {
    f"{part}_keypoints_{space}": []
    for space in ("2d", "3d")
    for part in ("pose", "face", "hand_left", "hand_right")
}
_MOST_PEOPLE = 16


def write(tracks: BodyTracks, folder: Path) -> None:
    joints = np.dstack([tracks.row_fields["xy"], tracks.row_fields["confidence"]]).astype(float)
    points: np.ndarray = np.zeros((len(joints), 25, 3))
    points[:, _PLACES[25]] = joints
    points[:, _NECK], points[:, _MID_HIP] = (
        joints[:, two].mean(axis=1) for two in (SHOULDERS, HIPS)
    )
    points = np.nan_to_num(points, copy=False).round(3).reshape(-1, 75)
    stem = Path(tracks.about.source).stem.lstrip(".")[:100]
    for at, frame in enumerate(tracks.frame.tolist()):
        rows = tracks.rows_at(at)
        # Readers take a person's place in the list for who they are, so an absent one keeps it.
        people = [
            {"person_id": [int(tracks.row_person[row])]}
            | _OTHER_PARTS
            | {"pose_keypoints_2d": points[row].tolist()}
            for row in (rows if points[rows].any() else ())
        ]
        text = json.dumps({"version": 1.3, "people": people})
        (folder / f"{stem}_{frame:012d}_keypoints.json").write_text(text)


def read(folder: Path, known: Known) -> BodyTracks:
    """OpenPose does not follow people, so without numbers they are ordered by size."""
    people: dict[int, dict[int, np.ndarray]] = {}
    for file in sorted(folder.glob("[!.]*_keypoints.json")):
        number = re.search(r"(\d{1,12})_keypoints$", file.stem)
        if number is None or int(number[1]) in people or int(number[1]) > MOST_FRAMES:
            raise KinesicError(f"{file} has no frame number of its own: give one video's folder")
        try:
            people[int(number[1])] = _people_in(json.loads(file.read_bytes())["people"])
        except (
            ValueError,
            KeyError,
            TypeError,
            IndexError,
            AttributeError,
            RecursionError,
        ) as error:
            raise KinesicError(f"{file} is not OpenPose's JSON with 25 or 18 points") from error
    frames = np.array(sorted(people))
    numbers = sorted({0}.union(*people.values()))[:_MOST_PEOPLE]
    joints = np.full((len(frames), len(numbers), len(JOINTS), 3), np.nan, np.float32)
    for at, frame in enumerate(frames.tolist()):
        for place, person in enumerate(numbers):
            joints[at, place] = people[frame].get(person, np.nan)
    joints[~(joints[..., 2] > 0)] = np.nan
    return bodies_from(frames, known.times_of(frames, folder), joints, known.about(folder))


def _people_in(listed: list[dict]) -> dict[int, np.ndarray]:
    poses = [np.array(p["pose_keypoints_2d"], np.float32).reshape(-1, 3) for p in listed]
    poses = [points[_PLACES[len(points)]] for points in poses]
    numbers = [int(np.ravel(person.get("person_id", -1))[0]) for person in listed]
    if min(numbers, default=0) >= 0:
        return dict(zip(numbers, poses, strict=True))
    return dict(enumerate(sorted(poses, key=_extent, reverse=True)))


def _extent(joints: np.ndarray) -> float:
    seen = joints[joints[:, 2] > 0, :2]
    return float(np.ptp(seen, axis=0).sum()) if len(seen) else 0.0
