"""Between our points and those of other tools. A point's last number is its confidence."""

import functools
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from kinesic.core.channels import Points
from kinesic.core.series import Series, all_finite, points_among
from kinesic.core.skeleton import Layout
from kinesic.results.tracks import Tracks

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
    arranged[~all_finite(arranged)] = 0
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


def match_names(channel: Points, theirs: Sequence[str]) -> dict[int, int]:
    """For our points, the first of theirs with a name such as LEFT_WRIST, LWrist or wrist_l."""
    letters = [re.sub("[^a-z0-9]", "", name.casefold()) for name in theirs]
    first = {name: position for position, name in reversed(list(enumerate(letters)))}
    synonyms = (layout.labels for layout in channel.skeleton.layouts if layout.tool == "deeplabcut")
    best: dict[int, int] = {}
    for ours in (channel.skeleton.names, *synonyms):
        matches = {}
        for index, name in enumerate(ours):
            side, part = re.findall("(?:(left|right)_)?(.*)", name.casefold())[0]
            part = part.replace("_", "")
            spellings = {side + part, side[:1] + part, part + side, part + side[:1]}
            if found := [first[spelling] for spelling in spellings if spelling in first]:
                matches[index] = min(found)
        best = max(best, matches, key=len)
    return best


def matched_series(
    channel: Points, matches: dict[int, int], values: np.ndarray, confidence: np.ndarray
) -> Series:
    """Our channel from their (..., points, axes) and (..., points). Depth needs a third axis."""
    channel = replace(channel, axes=channel.axes[: values.shape[-1]])
    theirs = np.array([matches.get(index, -1) for index in range(len(channel.skeleton.names))])
    values = values.take(theirs, axis=-2)[..., : len(channel.axes)]
    values = np.ascontiguousarray(values, np.float32)
    confidence = confidence.take(theirs, axis=-1).astype(np.float32, copy=False)
    confidence[..., theirs < 0] = 0
    unseen = ~(all_finite(values) & np.isfinite(confidence) & (confidence > 0))
    values[unseen] = confidence[unseen] = np.nan
    return Series.measured(channel, values, confidence.clip(0, 1, out=confidence))


def listed_points(tracks: Tracks, rows: Any, tool: str) -> dict[str, list[list[float]]]:
    """By the tool's key for each channel, and for each of `rows`: x, y and confidence in turn."""
    listed = {}
    for channel, series in points_among(tracks.series.values()):
        layout = layouts_for(channel, tool)[0]
        points = in_layout(series[rows].xy_confidence(), channel.skeleton.names, layout)
        listed[layout.group] = points.round(3).reshape(-1, 3 * len(layout.slots)).tolist()
    return listed


def points_in_rows(tracks: Tracks, rows: np.ndarray, axes: int = 2) -> np.ndarray:
    """(*rows.shape, points, axes + 1) over all channels. A row of -1 is NaN, and a missing z 0."""
    channels = points_among(tracks.series.values())
    ends = np.cumsum([len(channel.skeleton.names) for channel, _ in channels]).tolist()
    joined = np.zeros((*rows.shape, ends[-1], axes + 1), np.float32)
    for (channel, series), end in zip(channels, ends, strict=True):
        own, values = joined[..., end - len(channel.skeleton.names) : end, :], series.values[rows]
        # An axis at a time, since NumPy is slow to copy rows of two or three numbers.
        for axis in range(min(axes, len(channel.axes))):
            own[..., axis] = values[..., axis]
        own[..., -1] = series.confidence[rows]
    joined[rows < 0] = np.nan
    return joined
