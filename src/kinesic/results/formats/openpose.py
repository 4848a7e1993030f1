"""OpenPose's folder of JSON files, one for each frame."""

import fnmatch
import json
import os
import re
from pathlib import Path
from typing import Any

import numpy as np

from kinesic.core.blocks import blocks
from kinesic.core.channels import Points
from kinesic.core.errors import KinesicError
from kinesic.core.series import Series
from kinesic.results.formats.hints import ReadHints
from kinesic.results.formats.points import layouts_for, listed_points, matched_series
from kinesic.results.formats.poses import Poses
from kinesic.results.formats.ticks import exported_numbers
from kinesic.results.tracks import MOST_FRAMES, Tracks

_POINTS = {"pose": 25, "face": 70, "hand_left": 21, "hand_right": 21}
_FRAMES_AT_ONCE = 256
_BAD_JSON = (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError)


def write(tracks: Tracks, folder: Path) -> None:
    stem = Path(tracks.metadata.source).stem.lstrip(".")[:100]
    numbers, seen = exported_numbers(tracks), tracks.row_is_seen
    for frames in blocks(len(numbers), _FRAMES_AT_ONCE):
        starts = tracks.row_frame.searchsorted(np.arange(frames.start, frames.stop + 1)).tolist()
        groups = listed_points(tracks, slice(starts[0], starts[-1]), "openpose")
        required = _required_keys(groups)
        for frame, start, stop in zip(numbers[frames].tolist(), starts, starts[1:], strict=False):
            # Readers identify people by their position in the list, so an absent one keeps theirs.
            people = [
                {"person_id": [int(tracks.row_person[row])]}
                | required
                | {key: points[row - starts[0]] for key, points in groups.items()}
                for row in (range(start, stop) if seen[start:stop].any() else ())
            ]
            text = json.dumps({"version": 1.3, "people": people})
            (folder / f"{stem}_{frame:012d}_keypoints.json").write_text(text)


def _required_keys(groups: dict[str, Any]) -> dict[str, list[int]]:
    """Readers count points across the keys, so one that comes before a filled one holds zeros."""
    sizes = {f"{part}_keypoints_2d": 3 * count for part, count in _POINTS.items()}
    last = max((place for place, key in enumerate(sizes) if key in groups), default=0)
    flat = {key: [0] * size * (place < last) for place, (key, size) in enumerate(sizes.items())}
    return flat | {f"{part}_keypoints_3d": [] for part in _POINTS}


def read(folder: Path, hints: ReadHints) -> Tracks:
    """OpenPose does not follow people, so those without numbers are linked by their places."""
    frames, names = _frame_files(folder)
    channels, poses = hints.point_channels, Poses(has_slots=False)
    counts = np.zeros(len(frames), int)
    for block in blocks(len(frames), _FRAMES_AT_ONCE):
        listed = [_people_in(folder / name, channels) for name in names[block]]
        counts[block] = list(map(len, listed))
        people = [person for of_frame in listed for person in of_frame]
        series = [
            _series(channel, [points.get(channel.name) for _, points in people])
            for channel in channels
            if channel is channels[0]
            or poses.holds(channel.name)
            or any(channel.name in points for _, points in people)
        ]
        ids = np.array([number for number, _ in people], int)
        poses.add(np.repeat(np.r_[block], counts[block]), ids, series)
    del names
    timeline = hints.timeline_of(frames, counts > 0, folder)
    return poses.tracks(timeline, hints.metadata(folder), folder, [c.name for c in channels])


def _frame_files(folder: Path) -> tuple[np.ndarray, list[str]]:
    """Their rising numbers, and their names."""
    names = fnmatch.filter(os.listdir(folder), "[!.]*_keypoints.json")
    found = (re.search(r"(\d{1,12})_keypoints\.json$", name) for name in names)
    numbers = np.fromiter((int(match[1]) if match else -1 for match in found), int)
    order = np.argsort(numbers, kind="stable")
    numbers = numbers[order]
    if len(wrong := order[(np.diff(numbers, prepend=-1) == 0) | (numbers > MOST_FRAMES)]):
        file = folder / names[wrong[0]]
        raise KinesicError(f"{file} has no frame number of its own: give one video's folder")
    if not names:
        raise KinesicError(f"{folder} has only hidden files of OpenPose's")
    return numbers, [names[index] for index in order]


def _people_in(file: Path, channels: list[Points]) -> list[tuple[int, dict[str, np.ndarray]]]:
    """Each one's id, and by channel their (points, 3) of x, y and confidence, in our order."""
    try:
        listed = json.loads(file.read_bytes())["people"]
        people = [_person(fields, channels) for fields in listed]
        ids = [int(np.int32(np.ravel(fields.get("person_id", -1))[0])) for fields in listed]
    except _BAD_JSON as error:
        raise KinesicError(f"{file} is not OpenPose's JSON with 25 or 18 points") from error
    return list(zip(ids, people, strict=True))


def _person(fields: dict[str, Any], channels: list[Points]) -> dict[str, np.ndarray]:
    person = {}
    for channel in channels:
        for layout in layouts_for(channel, "openpose"):
            # Early releases have no _2d in their keys.
            numbers = fields.get(layout.group) or fields.get(layout.group.removesuffix("_2d"), ())
            # Zeros may only stand in for a part that was not tracked.
            if len(numbers) == 3 * len(layout.slots) and (channel is channels[0] or any(numbers)):
                slots = [layout.slots.index(name) for name in channel.skeleton.names]
                person[channel.name] = np.array(numbers, np.float32).reshape(-1, 3)[slots]
    if channels[0].name not in person:
        raise ValueError("a person has no body")
    return person


def _series(channel: Points, of_people: list[np.ndarray | None]) -> Series:
    count = len(channel.skeleton.names)
    points = np.full((len(of_people), count, 3), np.nan, np.float32)
    for pose, listed in zip(points, of_people, strict=True):
        if listed is not None:
            pose[:] = listed
    in_order = {index: index for index in range(count)}
    return matched_series(channel, in_order, points[..., :2], points[..., 2])
