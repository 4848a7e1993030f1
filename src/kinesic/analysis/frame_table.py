"""The table of measures that has a row for each person in each frame."""

from collections.abc import Iterator, Sequence

import numpy as np

from kinesic.analysis.gesture_space import zones_at
from kinesic.analysis.kinematics import Sampling, derivatives, norms
from kinesic.analysis.loudness import Loudness
from kinesic.analysis.measures import Analysis
from kinesic.analysis.motion import Motion
from kinesic.core.blocks import blocks
from kinesic.core.channels import BODY, Channel, Points, Position, Rotation
from kinesic.core.face import FACE
from kinesic.core.hand import BASE, HANDS, TIPS
from kinesic.core.skeleton import HIPS, JOINTS, SHOULDERS, WRISTS
from kinesic.io.table import Column

_RATES = ("speed", "acceleration", "jerk")
_MEASURED_POINTS = {FACE.name: [], **{hand.name: [BASE, *TIPS] for hand in HANDS.values()}}
"""The rest are better told by handshape and expression. Other channels have all measured."""
_BLOCK_FRAMES = 16_384


def frame_blocks(
    analyses: Sequence[Analysis], loudness: Loudness | None = None
) -> Iterator[list[Column]]:
    """Yield the table's columns over one block of frames after another."""
    tracks = analyses[0].motion.tracks
    for block in blocks(len(tracks.time), _BLOCK_FRAMES):
        edges = np.array([block.start, block.stop], np.int32)
        shown = (a.motion.frames[slice(*a.motion.frames.searchsorted(edges))] for a in analyses)
        people = [(a, index) for a, index in zip(analyses, shown, strict=True) if len(index)]
        if not people:
            continue
        index = np.concatenate([index for _, index in people])
        order = np.argsort(index, kind="stable")
        index = index[order]
        columns = [Column("frame", tracks.frame[index]), Column("time", tracks.time[index], 6)]
        for same in zip(*(_columns_at(*person) for person in people), strict=True):
            values = np.concatenate([column.values for column in same])[order]
            columns.append(Column(same[0].name, values, same[0].decimals))
        if loudness:
            columns.append(Column("loudness", loudness.at(tracks.time[index]), 3))
        yield columns


def _columns_at(analysis: Analysis, frame_index: np.ndarray) -> Iterator[Column]:
    """One person's, at these indices of the timeline."""
    motion, shown = analysis.motion, analysis.motion.shown_at(frame_index)
    frames, _ = motion.with_margin(slice(shown[0], shown[-1] + 1))
    sampling, within = motion.sampling(frames), shown - frames.start
    yield Column("person", np.full(len(shown), motion.person))
    for channel in motion.tracks.channels:
        for name, rates in _derivatives(motion, channel, frames, sampling):
            for rate, sizes in zip(_RATES, norms(rates), strict=True):
                yield Column(f"{name}_{rate}", sizes[within], 3)
    if body := motion.body:
        yield Column("shoulder_width", body.scale[shown], 2)
        for wrist in WRISTS:
            yield Column(f"{JOINTS[wrist]}_zone", zones_at(body, wrist, shown))
    for column in analysis.part_columns:
        yield Column(column.name, column.values[shown], column.decimals)


def _derivatives(
    motion: Motion, channel: Channel, frames: slice, sampling: Sampling
) -> Iterator[tuple[str, np.ndarray]]:
    """The first three of each quantity in a channel, as (3, frames, dimensions)."""
    if isinstance(channel, Points):
        names = channel.skeleton.names
        for point in _MEASURED_POINTS.get(channel.name, range(len(names))):
            yield names[point], derivatives(sampling, _path(motion, channel, point, frames), 3)
        return
    values = motion.measured(channel.name, frames)
    if isinstance(channel, Position):
        yield f"{channel.prefix}linear", derivatives(sampling, values, 3)
    elif isinstance(channel, Rotation):
        change = derivatives(sampling, values.reshape(-1, 9), 1).reshape(-1, 3, 3)
        spin = change @ values.transpose(0, 2, 1)
        velocity = np.degrees(spin - spin.transpose(0, 2, 1))[:, [2, 0, 1], [1, 2, 0]] / 2
        rates = np.vstack([velocity[None], derivatives(sampling, velocity, 2)])
        yield f"{channel.prefix}angular", rates
    else:
        for index, label in enumerate(channel.column_groups()[0].values):
            yield label, derivatives(sampling, values[:, [index]], 3)


def _path(motion: Motion, channel: Points, point: int, frames: slice) -> np.ndarray:
    """One point against the trunk. The trunk's own points can only be measured in the picture."""
    if (body := motion.body) is None:
        return motion.measured(channel.name, frames, point)
    if channel.name != BODY.name:
        return body.against_trunk(motion.measured(channel.name, frames, point), frames)
    measure = body.in_picture if point in (*SHOULDERS, *HIPS) else body.against_trunk
    return measure(body.pixels_of(point, frames), frames)
