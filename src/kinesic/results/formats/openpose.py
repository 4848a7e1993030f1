"""OpenPose's folder of JSON files, one for each frame."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np

from kinesic.core.channels import Points
from kinesic.core.errors import KinesicError
from kinesic.core.series import points_among
from kinesic.results.formats.hints import ReadHints
from kinesic.results.formats.points import in_layout, layouts_for, matched_series, tracks_from_dense
from kinesic.results.tracks import MOST_FRAMES, Tracks

_REQUIRED_KEYS: dict[str, list[float]] = {
    f"{part}_keypoints_{space}": []
    for space in ("2d", "3d")
    for part in ("pose", "face", "hand_left", "hand_right")
}
_MOST_PEOPLE = 16
_Person = dict[str, np.ndarray]
"""By channel: (points, 3) of x, y and confidence, in our order."""


def write(tracks: Tracks, folder: Path) -> None:
    groups, seen = {}, tracks.row_is_seen
    for channel, series in points_among(tracks.series.values()):
        layout = layouts_for(channel, "openpose")[0]
        points = in_layout(series.xy_confidence(), channel.skeleton.names, layout)
        groups[layout.group] = points.round(3, out=points).reshape(len(points), -1)
    stem = Path(tracks.metadata.source).stem.lstrip(".")[:100]
    for frame_index, frame in enumerate(tracks.frame.tolist()):
        rows = tracks.rows_at(frame_index)
        # Readers identify people by their position in the list, so an absent one keeps theirs.
        people = [
            {"person_id": [int(tracks.row_person[row])]}
            | _REQUIRED_KEYS
            | {key: points[row].tolist() for key, points in groups.items()}
            for row in (rows if seen[rows].any() else ())
        ]
        text = json.dumps({"version": 1.3, "people": people})
        (folder / f"{stem}_{frame:012d}_keypoints.json").write_text(text)


def read(folder: Path, hints: ReadHints) -> Tracks:
    """OpenPose does not follow people, so without numbers they are ordered by size."""
    people: dict[int, dict[int, _Person]] = {}
    channels = hints.point_channels
    for file in sorted(folder.glob("[!.]*_keypoints.json")):
        number = re.search(r"(\d{1,12})_keypoints$", file.stem)
        if number is None or int(number[1]) in people or int(number[1]) > MOST_FRAMES:
            raise KinesicError(f"{file} has no frame number of its own: give one video's folder")
        try:
            people[int(number[1])] = _people_in(json.loads(file.read_bytes())["people"], channels)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise KinesicError(f"{file} is not OpenPose's JSON with 25 or 18 points") from error
    frames = np.array(sorted(people))
    numbers = sorted({0}.union(*people.values()))[:_MOST_PEOPLE]
    dense = []
    for channel in channels:
        count = len(channel.skeleton.names)
        points = np.full((len(frames), len(numbers), count, 3), np.nan, np.float32)
        for frame_index, frame in enumerate(frames.tolist()):
            for column, person in enumerate(numbers):
                points[frame_index, column] = (
                    people[frame].get(person, {}).get(channel.name, np.nan)
                )
        if channel is channels[0] or np.isfinite(points).any():
            in_order = {index: index for index in range(count)}
            dense.append(matched_series(channel, in_order, points[..., :2], points[..., 2]))
    time = hints.times_of(frames, folder)
    return tracks_from_dense(frames, time, dense, hints.metadata(folder), folder)


def _people_in(listed: list[dict[str, Any]], channels: list[Points]) -> dict[int, _Person]:
    people = [_person(fields, channels) for fields in listed]
    extents = [_extent(person[channels[0].name]) for person in people]
    numbers = [int(np.ravel(fields.get("person_id", -1))[0]) for fields in listed]
    if min(numbers, default=0) >= 0:
        return dict(zip(numbers, people, strict=True))
    largest_first = np.argsort(np.negative(extents), kind="stable")
    return dict(enumerate(people[index] for index in largest_first))


def _person(fields: dict[str, Any], channels: list[Points]) -> _Person:
    person = {}
    for channel in channels:
        for layout in layouts_for(channel, "openpose"):
            if len(numbers := fields.get(layout.group, ())) == 3 * len(layout.slots):
                slots = [layout.slots.index(name) for name in channel.skeleton.names]
                person[channel.name] = np.array(numbers, np.float32).reshape(-1, 3)[slots]
    return person


def _extent(points: np.ndarray) -> float:
    seen = points[points[:, 2] > 0, :2]
    return float(np.ptp(seen, axis=0).sum()) if len(seen) else 0.0
