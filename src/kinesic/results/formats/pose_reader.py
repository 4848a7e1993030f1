"""Reading the .pose format of sign-language processing, versions 0.0 to 0.2."""

import os
import struct
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from kinesic.core.blocks import blocks_of_cells
from kinesic.core.channels import BODY, Points
from kinesic.core.errors import KinesicError
from kinesic.core.hand import HANDS
from kinesic.core.series import Series
from kinesic.core.warp import Size
from kinesic.results.formats.hints import ReadHints
from kinesic.results.formats.holistic import depth_scale, drop_guesses
from kinesic.results.formats.points import layouts_for, match_names, matched_series
from kinesic.results.formats.poses import Poses
from kinesic.results.timeline import Timeline
from kinesic.results.tracks import Tracks


class _Header(NamedTuple):
    size: Size
    labels: list[tuple[str, str]]
    """Each point's component and name."""
    axes: int
    rate: float
    frames: int
    slots: int | None
    """None in version 0.0, which lists each frame's people."""


class _Block(NamedTuple):
    """Some poses."""

    frame_index: np.ndarray
    ids: np.ndarray
    """-1 for a pose without one."""
    values: np.ndarray
    """(poses, points, axes)."""
    confidence: np.ndarray


def read(path: Path, hints: ReadHints) -> Tracks:
    try:
        with open(path, "rb") as file:
            header = _header(file)
            poses = _poses(file, header, hints.point_channels)
    except (struct.error, ValueError) as error:
        raise KinesicError(f"{path} is not a whole .pose file of version 0.0 to 0.2") from error
    size = hints.opened.size if hints.opened else header.size
    frames = np.arange(header.frames)
    time = frames / (hints.fps or header.rate)
    # Other tools write each frame of a variable-rate video under its nominal rate.
    if not hints.fps and hints.opened and np.isfinite(hints.opened.times).sum() == len(frames):
        time = hints.opened.times
    timeline = Timeline(frames, time.round(6), np.zeros(len(frames), int))
    tracks = poses.tracks(timeline, hints.metadata(path, size), path)
    return tracks.with_series(_in_pixels(s, header.size, size) for s in tracks.series.values())


def _poses(file: BinaryIO, header: _Header, channels: list[Points]) -> Poses:
    matches = {c: found for c in channels if (found := _matches(c, header.labels))}
    # OpenPose's lists are in an order that says nothing of who is who.
    is_unordered = header.labels[0][0] == layouts_for(BODY, "openpose")[0].group
    poses = Poses(has_slots=header.slots is not None and not is_unordered)
    for block in _listed(file, header) if header.slots is None else _in_slots(file, header):
        series = [matched_series(c, m, block.values, block.confidence) for c, m in matches.items()]
        if BODY in matches and min(header.size) > 0:
            drop_guesses(series[0], header.labels, block.confidence, header.size)
        ids = np.full_like(block.ids, -1) if header.slots and is_unordered else block.ids
        poses.add(block.frame_index, ids, series)
    return poses


def _in_pixels(series: Series, stored: Size, size: Size) -> Series:
    """Of a picture of `size`. The series is changed in place."""
    channel, values = series.channel, series.values
    assert isinstance(channel, Points)
    if channel in HANDS.values():
        if np.fmin.reduce(values[..., 2], axis=None) == 0 == np.fmax.reduce(values[..., 2], None):
            # Hands from a tracker that has no depth.
            series = replace(series, channel=replace(channel, axes="xy"), values=values[..., :2])
        else:
            values[..., 2] *= depth_scale(series, stored[0])
    if min(stored) > 0 and size != stored:
        values *= np.divide(size, stored)[[0, 1, 0][: values.shape[-1]]]
    return series


def _matches(channel: Points, labels: list[tuple[str, str]]) -> dict[int, int]:
    """By the channel's layouts, and else by names alone."""
    matches = match_names(channel, [name for _, name in labels])
    for layout in reversed(layouts_for(channel, "pose")):
        held = {name: at for at, (group, name) in enumerate(labels) if group == layout.group}
        if layout.labels:
            matches |= {at: held[name] for at, name in enumerate(layout.labels) if name in held}
        elif len(held) == len(layout.slots):
            matches |= zip(range(len(channel.skeleton.names)), held.values(), strict=False)
    return matches


def _take(file: BinaryIO, layout: str) -> tuple:
    return struct.unpack(f"<{layout}", file.read(struct.calcsize(f"<{layout}")))


def _header(file: BinaryIO) -> _Header:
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
    rate, frames, *slots = _take(file, layout)
    if slots:
        # The count of frames in version 0.1 overflows, so the file's length says more.
        stated, length = frames, os.fstat(file.fileno()).st_size - file.tell()
        frames, rest = divmod(length, max(4 * slots[0] * len(labels) * (axes + 1), 1))
        if rest or not slots[0] or (frames - stated) % 2**16:
            raise ValueError(frames)
    if not (labels and frames and 0 < rate <= 10_000):
        raise ValueError(frames)
    return _Header((width, height), labels, axes, rate, frames, slots[0] if slots else None)


def _in_slots(file: BinaryIO, header: _Header) -> Iterator[_Block]:
    """All coordinates come first, and then all confidences."""
    slots, points, axes, start = header.slots or 0, len(header.labels), header.axes, file.tell()
    count = header.frames * slots
    for poses in blocks_of_cells(count, points * (axes + 1)):
        frame_index, ids = np.divmod(np.arange(poses.start, poses.stop), slots)
        file.seek(start + 4 * points * axes * poses.start)
        values = np.fromfile(file, "<f4", len(ids) * points * axes).reshape(-1, points, axes)
        file.seek(start + 4 * points * (axes * count + poses.start))
        confidence = np.fromfile(file, "<f4", len(ids) * points).reshape(-1, points)
        yield _Block(frame_index, ids, values, confidence)


def _listed(file: BinaryIO, header: _Header) -> Iterator[_Block]:
    """Version 0.0 has in each frame a count of people, and then each one's id and points."""
    record = np.dtype([("id", "<i2"), ("points", "<f4", (len(header.labels), header.axes + 1))])
    for frames in blocks_of_cells(header.frames, record.itemsize // 4):
        counts: list[int] = []
        listed = bytearray()
        for _ in range(frames.start, frames.stop):
            counts += _take(file, "H")
            listed += file.read(counts[-1] * record.itemsize)
        if len(listed) != sum(counts) * record.itemsize:
            raise ValueError(frames)
        poses = np.frombuffer(listed, record)
        frame_index, points = np.repeat(np.r_[frames], counts), poses["points"]
        yield _Block(frame_index, poses["id"].astype(int), points[..., :-1], points[..., -1])
    if file.read(1):
        raise ValueError("more follows the last frame")
