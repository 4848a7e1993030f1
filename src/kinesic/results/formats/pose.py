"""The .pose format of sign-language processing, versions 0.1 and 0.2."""

import io
import operator
import struct
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kinesic.core.blocks import blocks
from kinesic.core.channels import Points
from kinesic.core.errors import KinesicError
from kinesic.core.series import Series, points_among
from kinesic.core.warp import Size
from kinesic.results.formats.hints import ReadHints
from kinesic.results.formats.points import (
    layouts_for,
    match_names,
    matched_series,
    tracks_from_dense,
)
from kinesic.results.tracks import MOST_FRAMES, Tracks

_COLOUR = (255, 150, 30)


class _Contents(NamedTuple):
    size: Size
    rate: float
    labels: list[tuple[str, str]]
    """Each point's component and name."""
    values: np.ndarray
    """(frames, people, points, axes)."""
    confidence: np.ndarray


def write(tracks: Tracks, path: Path) -> None:
    """The format has a rate and no times, so each tick from time 0 takes the nearest frame."""
    size = tracks.metadata.size
    if not 0 < min(size) <= max(size) < 2**16:
        raise KinesicError("a .pose file needs the size of the picture: pass --recording or --size")
    rate, time = tracks.timeline.rate, tracks.time
    if (count := round(time[-1] * rate) + 1) > MOST_FRAMES:
        raise KinesicError(f"a .pose file of these tracks would have over {MOST_FRAMES:,} frames")
    ticks = np.arange(count) / rate
    nearest = np.searchsorted((time[1:] + time[:-1]) / 2, ticks)
    is_near = np.abs(time[nearest] - ticks) < max(0.1, 0.6 / rate)
    is_near &= ticks > time[0] - 0.6 / rate
    channels = [channel for channel, _ in points_among(tracks.series.values())]
    axes = max(len(channel.axes) for channel in channels)
    dense = [tracks.dense(channel.name) for channel in channels]
    with open(path, "wb") as file:
        file.write(struct.pack("<f4H", 0.2, *size, 0, len(channels)))
        file.writelines(_component(channel, axes) for channel in channels)
        file.write(struct.pack("<fIH", rate, count, len(tracks.people)))
        for field in (partial(_with_axes, axes), operator.attrgetter("confidence")):
            for rows in blocks(count):
                ticked = np.concatenate([field(series[nearest[rows]]) for series in dense], axis=2)
                ticked[~is_near[rows]] = 0
                file.write(np.nan_to_num(ticked, copy=False).astype("<f4").tobytes())


def _with_axes(axes: int, series: Series) -> np.ndarray:
    """All components of a file have the same axes, so a missing z is zero."""
    return np.pad(series.values, [(0, 0)] * 3 + [(0, axes - series.values.shape[-1])])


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
        raise KinesicError(f"{path} is not a whole .pose file of version 0.1 or 0.2") from error
    dense = [
        matched_series(channel, matches, stored.values, stored.confidence)
        for channel in hints.point_channels
        if (matches := _matches(channel, stored.labels))
    ]
    size = hints.opened.size if hints.opened else stored.size
    for series in dense if min(stored.size) > 0 else ():
        series.values[..., :2] *= np.divide(size, stored.size)
    frames = np.arange(len(stored.values))
    time = frames / (hints.fps or stored.rate)
    return tracks_from_dense(frames, time, dense, hints.metadata(path, size), path)


def _matches(channel: Points, labels: list[tuple[str, str]]) -> dict[int, int]:
    """By the component and labels of the channel's layout, and else by names alone."""
    layout = layouts_for(channel, "pose")[0]
    ours = [(layout.group, label) for label in layout.labels]
    exact = {index: labels.index(label) for index, label in enumerate(ours) if label in labels}
    return match_names(channel.skeleton.names, [name for _, name in labels]) | exact


def _parse(file: io.BytesIO) -> _Contents:
    def take(layout: str) -> tuple:
        return struct.unpack(f"<{layout}", file.read(struct.calcsize(f"<{layout}")))

    def text() -> str:
        return file.read(*take("H")).decode()

    version, width, height, _, components = take("f4H")
    labels, axes = [], 2
    for _ in range(components):
        component = text()
        axes = max(axes, len(text()) - 1)
        count, limbs, colours = take("3H")
        labels += [(component, text()) for _ in range(count)]
        file.read(4 * limbs + 6 * colours)
    if round(version, 3) not in (0.1, 0.2):
        raise ValueError(version)
    rate, stated, people = take("fIH" if version > 0.15 else "3H")
    values = np.frombuffer(file.read(), "<f4")
    # The count of frames in version 0.1 overflows, so the file's length says more.
    frames, rest = divmod(len(values), max(people * len(labels) * (axes + 1), 1))
    if rest or not frames or not 0 < rate <= 10_000 or (frames - stated) % 2**16:
        raise ValueError(frames)
    shape = frames, people, len(labels)
    values, confidence = np.split(values, [np.prod(shape) * axes])
    values, confidence = values.reshape(*shape, axes), confidence.reshape(shape)
    return _Contents((width, height), rate, labels, values, confidence)
