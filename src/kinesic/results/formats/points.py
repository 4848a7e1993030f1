"""Between our points and those of other tools. A point's last number is its confidence."""

import functools
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from kinesic.core.channels import Points
from kinesic.core.errors import KinesicError
from kinesic.core.series import Series, points_among
from kinesic.core.skeleton import Layout
from kinesic.results.formats.identities import identify
from kinesic.results.metadata import Metadata
from kinesic.results.timeline import Timeline
from kinesic.results.tracks import Segment, Tracks

_DEFAULT_GROUPS = {"coco": "{}_kpts", "openpose": "{}_keypoints_2d", "pose": "{}"}


def layouts_for(channel: Points, tool: str) -> list[Layout]:
    """The skeleton's layouts for a tool, or else one with its own names and order."""
    names, group = channel.skeleton.names, _DEFAULT_GROUPS[tool].format(channel.name)
    layouts = [layout for layout in channel.skeleton.layouts if layout.tool == tool]
    return layouts or [Layout(tool, group, names, names)]


def in_layout(points: np.ndarray, names: tuple[str, ...], layout: Layout) -> np.ndarray:
    """From (..., names, numbers) to (..., slots, numbers), with zeros for what is missing."""
    slots, first, second = _slot_sources(names, layout.slots)
    arranged = np.zeros((*points.shape[:-2], len(layout.slots), points.shape[-1]))
    arranged[..., slots, :] = np.add(points[..., first, :], points[..., second, :], dtype=float) / 2
    arranged[np.isnan(arranged).any(axis=-1)] = 0
    return arranged


@functools.cache
def _slot_sources(names: tuple[str, ...], slots: tuple[str, ...]) -> np.ndarray:
    """(3, slots that we fill): each slot, and the two points whose mean it is."""
    ends = [(slot.split("+")[0], slot.split("+")[-1]) for slot in slots]
    sources = [
        (position, names.index(a), names.index(b))
        for position, (a, b) in enumerate(ends)
        if a in names
    ]
    return np.array(sources, int).reshape(-1, 3).T


def match_names(ours: Sequence[str], theirs: Sequence[str]) -> dict[int, int]:
    """For our points, the first of theirs with a name such as LEFT_WRIST, LWrist or wrist_l."""
    letters = [re.sub("[^a-z0-9]", "", name.casefold()) for name in theirs]
    matches = {}
    for index, name in enumerate(ours):
        side, part = re.findall("(?:(left|right)_)?(.*)", name.casefold())[0]
        part = part.replace("_", "")
        spellings = {side + part, side[:1] + part, part + side, part + side[:1]}
        if found := [
            position for position, name_letters in enumerate(letters) if name_letters in spellings
        ]:
            matches[index] = found[0]
    return matches


def matched_series(
    channel: Points, matches: dict[int, int], values: np.ndarray, confidence: np.ndarray
) -> Series:
    """Our channel from their (..., points, axes) and (..., points). Depth needs a third axis."""
    channel = replace(channel, axes=channel.axes[: values.shape[-1]])
    ours, theirs = list(matches), list(matches.values())
    series = Series.empty(channel, *confidence.shape[:-1])
    series.values[..., ours, :] = values[..., theirs, : len(channel.axes)]
    series.confidence[..., ours] = confidence[..., theirs]
    seen = np.isfinite(series.values).all(axis=-1) & np.isfinite(series.confidence)
    unseen = ~(seen & (series.confidence > 0))
    series.values[unseen] = series.confidence[unseen] = np.nan
    series.confidence.clip(0, 1, out=series.confidence)
    return series


def tracks_from_poses(
    timeline: Timeline,
    frame_index: np.ndarray,
    person: np.ndarray | None,
    poses: list[Series],
    metadata: Metadata,
    path: Path,
) -> Tracks:
    """`poses` has (poses,) as its leading axis, in order of frames. Without `person`, link them."""
    if not poses:
        raise KinesicError(f"{path} names none of our joints, such as left_wrist")
    seen = np.flatnonzero(np.any([series.is_seen for series in poses], axis=0))
    if person is None:
        person = identify(timeline.time, frame_index[seen], poses[0].values[seen, :, :2])
    else:
        person = person[seen]
    order = np.argsort(person, kind="stable")
    people, starts = np.unique(person[order], return_index=True)
    segments = (
        Segment(number, frame_index[rows], [series[rows] for series in poses])
        for number, rows in zip(people.tolist(), np.split(seen[order], starts)[1:], strict=True)
    )
    return Tracks.from_segments(timeline, [series.channel for series in poses], segments, metadata)


def listed_people(frame_index: np.ndarray, ids: np.ndarray) -> np.ndarray | None:
    """A file's own ids as numbers from 0, unless they fail to tell a frame's people apart."""
    pairs = np.unique(np.column_stack([frame_index, ids]), axis=0)
    if (ids < 0).any() or len(pairs) < len(ids):
        return None
    return np.searchsorted(np.union1d(0, ids), ids)


def points_in_rows(tracks: Tracks, rows: np.ndarray, axes: int = 2) -> np.ndarray:
    """(*rows.shape, points, axes + 1) over all channels. A row of -1 is NaN, and a missing z 0."""
    joined = []
    for channel, series in points_among(tracks.series.values()):
        values = series.values[rows][..., :axes]
        depth = np.zeros((*values.shape[:-1], max(axes - len(channel.axes), 0)), np.float32)
        joined.append(np.concatenate([values, depth, series.confidence[rows][..., None]], axis=-1))
    return np.where(rows[..., None, None] < 0, np.nan, np.concatenate(joined, axis=-2))
