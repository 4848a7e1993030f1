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
from kinesic.results.formats.points import (
    in_layout,
    layouts_for,
    listed_people,
    matched_series,
    tracks_from_poses,
)
from kinesic.results.formats.ticks import exported_numbers
from kinesic.results.tracks import MOST_FRAMES, Tracks

_REQUIRED_KEYS: dict[str, list[float]] = {
    f"{part}_keypoints_{space}": []
    for space in ("2d", "3d")
    for part in ("pose", "face", "hand_left", "hand_right")
}
_Person = dict[str, np.ndarray]
"""By channel: (points, 3) of x, y and confidence, in our order."""


def write(tracks: Tracks, folder: Path) -> None:
    groups, seen = {}, tracks.row_is_seen
    for channel, series in points_among(tracks.series.values()):
        layout = layouts_for(channel, "openpose")[0]
        points = in_layout(series.xy_confidence(), channel.skeleton.names, layout)
        groups[layout.group] = points.round(3, out=points).reshape(len(points), -1)
    stem = Path(tracks.metadata.source).stem.lstrip(".")[:100]
    for frame_index, frame in enumerate(exported_numbers(tracks).tolist()):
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
    """OpenPose does not follow people, so those without numbers are linked by their places."""
    people: dict[int, list[tuple[int, _Person]]] = {}
    channels = hints.point_channels
    for file in sorted(folder.glob("[!.]*_keypoints.json")):
        number = re.search(r"(\d{1,12})_keypoints$", file.stem)
        if number is None or int(number[1]) in people or int(number[1]) > MOST_FRAMES:
            raise KinesicError(f"{file} has no frame number of its own: give one video's folder")
        try:
            people[int(number[1])] = _people_in(json.loads(file.read_bytes())["people"], channels)
        except (
            ValueError,
            LookupError,
            TypeError,
            AttributeError,
            OverflowError,
            RecursionError,
        ) as error:
            raise KinesicError(f"{file} is not OpenPose's JSON with 25 or 18 points") from error
    frames = np.array(sorted(people))
    listed = [pair for frame in frames.tolist() for pair in people[frame]]
    frame_index = np.repeat(np.arange(len(frames)), [len(people[f]) for f in frames.tolist()])
    poses = []
    for channel in channels:
        count = len(channel.skeleton.names)
        points = np.full((len(listed), count, 3), np.nan, np.float32)
        for pose, (_, person) in zip(points, listed, strict=True):
            pose[:] = person.get(channel.name, np.nan)
        if channel is channels[0] or np.isfinite(points).any():
            in_order = {index: index for index in range(count)}
            poses.append(matched_series(channel, in_order, points[..., :2], points[..., 2]))
    timeline = hints.timeline_of(frames, np.isin(np.arange(len(frames)), frame_index), folder)
    numbers = listed_people(frame_index, np.array([number for number, _ in listed], int))
    return tracks_from_poses(timeline, frame_index, numbers, poses, hints.metadata(folder), folder)


def _people_in(listed: list[dict[str, Any]], channels: list[Points]) -> list[tuple[int, _Person]]:
    people = [_person(fields, channels) for fields in listed]
    if not all(channels[0].name in person for person in people):
        raise ValueError("a person has no body")
    ids = [int(np.int32(np.ravel(fields.get("person_id", -1))[0])) for fields in listed]
    return list(zip(ids, people, strict=True))


def _person(fields: dict[str, Any], channels: list[Points]) -> _Person:
    person = {}
    for channel in channels:
        for layout in layouts_for(channel, "openpose"):
            # Early releases have no _2d in their keys.
            numbers = fields.get(layout.group) or fields.get(layout.group.removesuffix("_2d"), ())
            if len(numbers) == 3 * len(layout.slots):
                slots = [layout.slots.index(name) for name in channel.skeleton.names]
                person[channel.name] = np.array(numbers, np.float32).reshape(-1, 3)[slots]
    return person
