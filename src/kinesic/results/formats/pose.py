"""The .pose format of sign-language processing, versions 0.0 to 0.2."""

import io
import struct
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kinesic.core.blocks import blocks
from kinesic.core.channels import BODY, Points
from kinesic.core.errors import KinesicError
from kinesic.core.series import Series, points_among
from kinesic.core.warp import Size
from kinesic.results.formats.hints import ReadHints
from kinesic.results.formats.points import (
    layouts_for,
    listed_people,
    match_names,
    matched_series,
    points_in_rows,
    tracks_from_poses,
)
from kinesic.results.formats.ticks import rate_for, ticks_at
from kinesic.results.slots import Slots, rows_in_slots, slots_for
from kinesic.results.timeline import Timeline
from kinesic.results.tracks import MOST_FRAMES, Tracks

_COLOUR = (255, 150, 30)
_MOST_NORMALISED = 20
"""A file with no larger coordinate is in shoulder widths, and not in pixels."""


class _Contents(NamedTuple):
    size: Size
    rate: float
    labels: list[tuple[str, str]]
    """Each point's component and name."""
    frames: int
    frame_index: np.ndarray
    """Of each pose."""
    ids: np.ndarray
    """Of each pose, or -1."""
    values: np.ndarray
    """(poses, points, axes)."""
    confidence: np.ndarray


def write(tracks: Tracks, path: Path) -> None:
    """The format has a rate and no times, so tracks are resampled on ticks from time 0."""
    size = tracks.metadata.size
    if not 0 < min(size) <= max(size) < 2**16:
        raise KinesicError("a .pose file needs the size of the picture: pass --recording or --size")
    rate, slots = rate_for(tracks.timeline), slots_for(tracks)
    if (count := round(tracks.time[-1] * rate) + 1) > MOST_FRAMES:
        raise KinesicError(f"a .pose file of these tracks would have over {MOST_FRAMES:,} frames")
    channels = [channel for channel, _ in points_among(tracks.series.values())]
    axes = max(len(channel.axes) for channel in channels)
    with open(path, "wb") as file:
        file.write(struct.pack("<f4H", 0.2, *size, 0, len(channels)))
        file.writelines(_component(channel, axes) for channel in channels)
        file.write(struct.pack("<fIH", rate, count, len(slots.names)))
        point_bytes = 4 * len(slots.names) * sum(len(c.skeleton.names) for c in channels)
        start = file.tell()
        for ticks in blocks(count):
            points = _resampled(tracks, slots, np.arange(ticks.start, ticks.stop), rate, axes)
            # All coordinates come first, and then all confidences.
            file.seek(start + point_bytes * axes * ticks.start)
            file.write(points[..., :-1].tobytes())
            file.seek(start + point_bytes * (axes * count + ticks.start))
            file.write(points[..., -1].tobytes())


def _resampled(
    tracks: Tracks, slots: Slots, numbers: np.ndarray, rate: float, axes: int
) -> np.ndarray:
    """(ticks, slots, points, axes + 1), with zeros for what is not seen."""
    ticks = ticks_at(tracks.timeline, numbers, rate)
    points = points_in_rows(tracks, rows_in_slots(tracks, slots, ticks.nearest), axes)
    if len(between := np.flatnonzero(ticks.share)):
        other = points_in_rows(tracks, rows_in_slots(tracks, slots, ticks.other[between]), axes)
        change = other - points[between]
        change[np.isnan(change).any(axis=-1)] = 0
        points[between] += ticks.share[between, None, None, None] * change
    points[~ticks.is_near] = 0
    return np.nan_to_num(points, copy=False).astype("<f4", copy=False)


def _component(channel: Points, axes: int) -> bytes:
    layout, edges = layouts_for(channel, "pose")[0], channel.skeleton.edges
    header = _text(layout.group) + _text("XYZ"[:axes] + "C")
    header += struct.pack("<3H", len(layout.labels), len(edges), 1)
    header += b"".join(map(_text, layout.labels))
    return header + np.array([*np.ravel(edges), *_COLOUR], "<u2").tobytes()


def _text(text: str) -> bytes:
    return struct.pack("<H", len(text.encode())) + text.encode()


def read(path: Path, hints: ReadHints) -> Tracks:
    try:
        stored = _parse(io.BytesIO(path.read_bytes()))
    except (struct.error, ValueError) as error:
        raise KinesicError(f"{path} is not a whole .pose file of version 0.0 to 0.2") from error
    poses = [
        matched_series(channel, matches, stored.values, stored.confidence)
        for channel in hints.point_channels
        if (matches := _matches(channel, stored.labels))
    ]
    size = hints.opened.size if hints.opened else stored.size
    for series in poses if min(stored.size) > 0 else ():
        if _is_from_mediapipe(stored.labels):
            _drop_outside(series, stored.size)
        series.values[..., :2] *= np.divide(size, stored.size)
    frames = np.arange(stored.frames)
    time = frames / (hints.fps or stored.rate)
    # Other tools write each frame of a variable-rate video under its nominal rate.
    if not hints.fps and hints.opened and np.isfinite(hints.opened.times).sum() == len(frames):
        time = hints.opened.times
    timeline = Timeline(frames, time.round(6), np.zeros(len(frames), int))
    people = listed_people(stored.frame_index, stored.ids)
    metadata = hints.metadata(path, size)
    return tracks_from_poses(timeline, stored.frame_index, people, poses, metadata, path)


def _is_from_mediapipe(labels: list[tuple[str, str]]) -> bool:
    """We use its component too, but for fewer points."""
    ours = layouts_for(BODY, "pose")[0]
    names = tuple(name for component, name in labels if component == ours.group)
    return bool(names) and names != ours.labels


def _drop_outside(series: Series, size: Size) -> None:
    """MediaPipe guesses where the points that it cannot see are."""
    xy = series.values[..., :2]
    if (np.abs(xy) > _MOST_NORMALISED).any():
        outside = ((xy < 0) | (xy > size)).any(axis=-1)
        series.values[outside] = series.confidence[outside] = np.nan


def _matches(channel: Points, labels: list[tuple[str, str]]) -> dict[int, int]:
    """By the component and labels of the channel's layout, and else by names alone."""
    layout = layouts_for(channel, "pose")[0]
    ours = [(layout.group, label) for label in layout.labels]
    exact = {index: labels.index(label) for index, label in enumerate(ours) if label in labels}
    return match_names(channel.skeleton.names, [name for _, name in labels]) | exact


def _take(file: io.BytesIO, layout: str) -> tuple:
    return struct.unpack(f"<{layout}", file.read(struct.calcsize(f"<{layout}")))


def _parse(file: io.BytesIO) -> _Contents:
    def text() -> str:
        return file.read(*_take(file, "H")).decode()

    version, width, height, _, components = _take(file, "f4H")
    labels, axes = [], 2
    for _ in range(components):
        component = text()
        axes = max(axes, len(text()) - 1)
        count, limbs, colours = _take(file, "3H")
        labels += [(component, text()) for _ in range(count)]
        file.read(4 * limbs + 6 * colours)
    if (layout := {0.0: "2H", 0.1: "3H", 0.2: "fIH"}.get(round(version, 3))) is None:
        raise ValueError(version)
    rate, frames, *people = _take(file, layout)
    if people:
        frames, *poses = _poses_in_slots(file, frames, people[0], len(labels), axes)
    else:
        frames, *poses = _listed_poses(file, frames, len(labels), axes)
    if not (frames and 0 < rate <= 10_000):
        raise ValueError(frames)
    contents = _Contents((width, height), rate, labels, frames, *poses)
    if labels[0][0] == layouts_for(BODY, "openpose")[0].group and people:
        # These are OpenPose's lists, whose order says nothing of who is who.
        contents.ids[:] = -1
    return contents


_Poses = tuple[int, np.ndarray, np.ndarray, np.ndarray, np.ndarray]
"""The last five fields of `_Contents`."""


def _poses_in_slots(file: io.BytesIO, stated: int, people: int, points: int, axes: int) -> _Poses:
    numbers = np.frombuffer(file.read(), "<f4")
    # The count of frames in version 0.1 overflows, so the file's length says more.
    frames, rest = divmod(len(numbers), max(people * points * (axes + 1), 1))
    if rest or not points or (frames - stated) % 2**16:
        raise ValueError(frames)
    values, confidence = np.split(numbers, [frames * people * points * axes])
    frame_index, ids = np.divmod(np.arange(frames * people), people)
    return (
        frames,
        frame_index,
        ids,
        values.reshape(-1, points, axes),
        confidence.reshape(-1, points),
    )


def _listed_poses(file: io.BytesIO, frames: int, points: int, axes: int) -> _Poses:
    """Version 0.0 has in each frame a count of people, and then each one's id and points."""
    record = np.dtype([("id", "<i2"), ("points", "<f4", (points, axes + 1))])
    counts: list[int] = []
    listed = bytearray()
    for _ in range(frames):
        counts += _take(file, "H")
        listed += file.read(counts[-1] * record.itemsize)
    if not points or len(listed) != sum(counts) * record.itemsize or file.read(1):
        raise ValueError(frames)
    poses, frame_index = np.frombuffer(listed, record), np.repeat(np.arange(frames), counts)
    ids = poses["id"].astype(int)
    return frames, frame_index, ids, poses["points"][..., :-1], poses["points"][..., -1]
