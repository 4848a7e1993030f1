"""Between our points and those of other tools. A point's last number is its confidence."""

import functools
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from kinesic.core.channels import Points
from kinesic.core.errors import KinesicError
from kinesic.core.series import Series
from kinesic.core.skeleton import Layout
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


def tracks_from_dense(
    frames: np.ndarray, time: np.ndarray, dense: list[Series], metadata: Metadata, path: Path
) -> Tracks:
    """`dense` has (frames, people) as its leading axes."""
    if not dense:
        raise KinesicError(f"{path} names none of our joints, such as left_wrist")
    seen = np.any([series.is_seen for series in dense], axis=0)
    segments = [
        Segment(person, np.flatnonzero(rows), [series[rows, person] for series in dense])
        for person, rows in enumerate(seen.T)
    ]
    timeline = Timeline(frames, time.round(6), np.zeros(len(frames), int))
    return Tracks.from_segments(timeline, [series.channel for series in dense], segments, metadata)
