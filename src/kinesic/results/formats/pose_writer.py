"""Writing version 0.2 of the .pose format of sign-language processing."""

import struct
from pathlib import Path

import numpy as np

from kinesic.core.blocks import blocks_of_cells
from kinesic.core.channels import Points
from kinesic.core.errors import KinesicError
from kinesic.core.series import all_finite, points_among
from kinesic.results.formats.holistic import Component, components_for
from kinesic.results.formats.points import points_in_rows
from kinesic.results.formats.ticks import rate_for, ticks_at
from kinesic.results.slots import Slots, rows_in_slots, slots_for
from kinesic.results.tracks import MOST_FRAMES, Tracks


def write(tracks: Tracks, path: Path) -> None:
    """The format has a rate and no times, so tracks are resampled on ticks from time 0."""
    size = tracks.metadata.size
    if not 0 < min(size) <= max(size) < 2**16:
        raise KinesicError("a .pose file needs the size of the picture: pass --recording or --size")
    rate, slots = rate_for(tracks.timeline), slots_for(tracks)
    if (count := round(tracks.time[-1] * rate) + 1) > MOST_FRAMES:
        raise KinesicError(f"a .pose file of these tracks would have over {MOST_FRAMES:,} frames")
    channels = [channel for channel, _ in points_among(tracks.series.values())]
    components, axes = components_for(channels, size)
    arrangement = _Arrangement(channels, components)
    with open(path, "wb") as file:
        file.write(struct.pack("<f4H", 0.2, *size, 0, len(components)))
        file.writelines(_header_of(component, axes) for component in components)
        file.write(struct.pack("<fIH", rate, count, len(slots.names)))
        points, start = len(slots.names) * len(arrangement.order), file.tell()
        for ticks in blocks_of_cells(count, points * (axes + 1)):
            resampled = _resampled(tracks, slots, np.arange(ticks.start, ticks.stop), rate, axes)
            values, confidence = arrangement.of(resampled)
            # All coordinates come first, and then all confidences.
            file.seek(start + 4 * points * axes * ticks.start)
            file.write(values.data)
            file.seek(start + 4 * points * (axes * count + ticks.start))
            file.write(confidence.data)


class _Arrangement:
    """From our channels' points, end to end, to those of the components."""

    def __init__(self, channels: list[Points], components: list[Component]) -> None:
        *starts, empty = np.cumsum([0, *(len(c.skeleton.names) for c in channels)]).tolist()
        start_of = {channel.name: start for channel, start in zip(channels, starts, strict=True)}
        order, between, self.z_scale = [], [], np.ones(empty, np.float32)
        for component in components:
            start = start_of.get(component.channel.name)
            for place in range(len(component.labels)):
                if start is None or place not in component.sources:
                    order.append(empty)
                    continue
                first, second, share = component.sources[place]
                self.z_scale[start + first] = component.z_scale
                if share:
                    between.append((start + first, start + second, share))
                order.append(empty + len(between) if share else start + first)
        self.order = np.array(order)
        """Indices into our points, followed by an empty one and by those between two others."""
        table = np.array(between, np.float32).reshape(-1, 3)
        self.ends, self.share = table[:, :2].T.astype(int), table[:, 2:]

    def of(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Coordinates and confidences, with zeros for what is not seen."""
        if points.shape[-1] == 4:
            points[..., 2] *= self.z_scale
        first, second = (points.take(end, axis=-2) for end in self.ends)
        added = [np.zeros_like(points[..., :1, :]), first + self.share * (second - first)]
        points = np.concatenate([points, *added], axis=-2, dtype="<f4")
        points[np.isnan(points)] = 0
        return points[..., :-1].take(self.order, axis=-2), points[..., -1].take(self.order, axis=-1)


def _resampled(
    tracks: Tracks, slots: Slots, numbers: np.ndarray, rate: float, axes: int
) -> np.ndarray:
    """(ticks, slots, points, axes + 1)."""
    ticks = ticks_at(tracks.timeline, numbers, rate)
    points = points_in_rows(tracks, rows_in_slots(tracks, slots, ticks.nearest), axes)
    if len(between := np.flatnonzero(ticks.share)):
        other = points_in_rows(tracks, rows_in_slots(tracks, slots, ticks.other[between]), axes)
        change = other - points[between]
        change[~all_finite(change)] = 0
        points[between] += ticks.share[between, None, None, None] * change
    points[~ticks.is_near] = np.nan
    return points


def _header_of(component: Component, axes: int) -> bytes:
    header = _text(component.name) + _text("XYZ"[:axes] + "C")
    header += struct.pack("<3H", *map(len, (component.labels, component.limbs, component.colours)))
    header += b"".join(map(_text, component.labels))
    numbers = [*np.ravel(component.limbs), *np.ravel(component.colours)]
    return header + np.array(numbers, "<u2").tobytes()


def _text(text: str) -> bytes:
    return struct.pack("<H", len(text.encode())) + text.encode()
