"""Drawing each kind of channel. The person's left is orange, and their right is blue."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from kinesic.core.camera import Camera
from kinesic.core.channels import NOSE_TIP, Points, Rotation
from kinesic.core.recording import Image
from kinesic.core.rotation import rigid
from kinesic.core.series import points_among, position_of
from kinesic.core.skeleton import Skeleton
from kinesic.core.warp import Size
from kinesic.results.canvas import Canvas, Colour
from kinesic.results.tracks import Tracks

LEFT, RIGHT, MIDDLE = (255, 150, 30), (60, 190, 255), (240, 240, 240)
DARK = (24, 24, 28)
_AXIS_COLOURS = ((255, 70, 60), (70, 230, 90), (70, 140, 255))
_MARKS_MM = np.array([(0, 0, 0), (70, 0, 0), (0, 70, 0), (0, 0, -110), (0, -200, 100)])
"""From the nose: itself, the ends of the axes, and the place of the badge above the head."""
_NEAREST_MM = 200
_NOSE_TIPS = {"face_30": 230, "nose": 700}
"""Where axes start without a camera, best first, and the millimetres that stand for that
skeleton's extent. A face's is more than its true size, so that the axes stay within it."""
_WIDTHS_IN_AN_EDGE = 13
"""A fine skeleton's lines are this many times as long as they are wide."""
_STEADY_ROWS = 30
_FILLED_BRIGHTNESS = 0.6


@dataclass(frozen=True)
class Strokes:
    """The part of a skeleton that has one colour, in pixels."""

    channel: Points
    colour: Colour
    width: float
    lines: np.ndarray
    """(lines, 2, 2)."""
    dots: np.ndarray
    """(dots, 2)."""
    small_dots: np.ndarray
    rings: np.ndarray
    """Points that were filled in."""

    def draw(self, canvas: Canvas) -> None:
        canvas.lines(self.lines, self.colour, self.width)
        canvas.discs(self.dots, self.colour, 2 * self.width)
        canvas.discs(self.small_dots, self.colour, max(self.width, 1.3))
        canvas.discs(self.rings, self.colour, 2 * self.width, hollow=True)


def draw_tracks(tracks: Tracks, image: Image, frame_index: int) -> np.ndarray:
    """The image as RGB, with all that `draw_frame` draws."""
    rgb = image.rgb()
    draw_frame(Canvas(rgb), tracks, frame_index, getattr(image, "camera", None))
    return rgb


def draw_frame(canvas: Canvas, tracks: Tracks, frame_index: int, camera: Camera | None) -> None:
    """Skeletons, axes and people's numbers. Signals are not drawn."""
    for row in tracks.rows_at(frame_index):
        width, skeletons = _full_width(canvas.size), strokes_of(tracks, row, canvas.size)
        axes = axes_of(tracks, row, camera)
        axis_width = next((s.width for s in skeletons if is_outline(s.channel)), width)
        for nose, *ends, _ in axes:
            for end, colour in zip(ends, _AXIS_COLOURS, strict=True):
                canvas.lines(np.array([(nose, end)]), colour, axis_width)
        for strokes in skeletons:
            strokes.draw(canvas)
        if len(tracks.people) > 1:
            person = int(tracks.row_person[row])
            if skeletons:
                xy = tracks.series[skeletons[0].channel.name].values[row, :, :2]
                _draw_badge(canvas, _above(xy, 6 * width), person)
            elif axes:
                _draw_badge(canvas, axes[0][-1], person)


def is_outline(channel: Points) -> bool:
    """Whether it is fine throughout and hangs on no joint, as a face is."""
    return _is_fine(channel.skeleton) and channel.anchor is None


def strokes_of(tracks: Tracks, row: int, size: Size) -> list[Strokes]:
    """One person's skeletons in one frame, with what hangs on a joint last, to lie on top."""
    channels = [c for c, series in points_among(tracks.series.values()) if series[row].is_seen]
    channels.sort(key=lambda channel: (channel.anchor is not None, is_outline(channel)))
    return [s for channel in channels for s in _strokes(tracks, row, channel, channels, size)]


def _strokes(
    tracks: Tracks, row: int, channel: Points, all_seen: list[Points], size: Size
) -> Iterator[Strokes]:
    skeleton, points = channel.skeleton, tracks.series[channel.name][row]
    xy, filled, width = points.values[:, :2], points.filled, _full_width(size)
    seen = np.isfinite(xy).all(axis=1)
    marked, small = seen.copy(), np.zeros(len(xy), bool)
    small[list(skeleton.fine)] = True
    if is_fine := _is_fine(skeleton):
        width = min(width, max(_usual_edge(tracks, row, channel) / _WIDTHS_IN_AN_EDGE, 1))
        marked &= not (is_outline(channel) and skeleton.edges)
    else:
        # A face takes the place of the eyes and the nose, and a hand that of the wrist's dot.
        marked &= ~(small & any(map(is_outline, all_seen)))
        anchors = {other.anchor for other in all_seen}
        small |= [name in anchors for name in skeleton.names]
    # Rings would hide a fine skeleton, which is dimmed instead.
    dimmed = is_fine and filled[seen].all()
    ringed = filled & (not is_fine)
    for colour, own, edges in _by_colour(skeleton):
        red, green, blue = (round(c * _FILLED_BRIGHTNESS) if dimmed else c for c in colour)
        yield Strokes(
            channel,
            (red, green, blue),
            width,
            lines=xy[edges[seen[edges].all(axis=1)]],
            dots=xy[own & marked & ~ringed & ~small],
            small_dots=xy[own & marked & ~ringed & small],
            rings=xy[own & marked & ringed],
        )


def side_colour(name: str) -> Colour:
    return {"left": LEFT, "right": RIGHT}.get(name.partition("_")[0], MIDDLE)


@functools.cache
def _by_colour(skeleton: Skeleton) -> list[tuple[Colour, np.ndarray, np.ndarray]]:
    """Each colour that is used, with a flag for each of its points, and its (edges, 2)."""
    colours, groups = list(map(side_colour, skeleton.names)), []
    edges = {
        (a, b): colours[a] if colours[a] == colours[b] else MIDDLE for a, b in _edges(skeleton)
    }
    for colour in (MIDDLE, LEFT, RIGHT):
        own = [edge for edge in edges if edges[edge] == colour]
        if own or colour in colours:
            flags = np.array([other == colour for other in colours])
            groups.append((colour, flags, np.array(own, int).reshape(-1, 2)))
    return groups


@functools.cache
def _edges(skeleton: Skeleton) -> np.ndarray:
    return np.array(skeleton.drawn_edges, int).reshape(-1, 2)


def _is_fine(skeleton: Skeleton) -> bool:
    return len(skeleton.fine) == len(skeleton.names)


def _usual_edge(tracks: Tracks, row: int, channel: Points) -> float:
    """The mean length of a skeleton's edges around this row, so that its width does not flicker."""
    near = slice(max(row - _STEADY_ROWS, 0), row + _STEADY_ROWS)
    xy = tracks.series[channel.name].values[near][tracks.row_person[near] == tracks.row_person[row]]
    first, second = _edges(channel.skeleton).T
    lengths = np.hypot(xy[:, first, 0] - xy[:, second, 0], xy[:, first, 1] - xy[:, second, 1])
    lengths = lengths[np.isfinite(lengths)]
    return float(lengths.mean()) if len(lengths) else 0.0


def axes_of(tracks: Tracks, row: int, camera: Camera | None) -> list[np.ndarray]:
    """For each rotation that can be shown in a row, its marks in pixels, as (5, 2).

    Without a position and a camera, they start at the tip of the nose.
    """
    in_row, axes = {name: series[row] for name, series in tracks.series.items()}, []
    for series in in_row.values():
        if not (isinstance(series.channel, Rotation) and series.is_seen):
            continue
        to_sensor = tracks.metadata.to_first_sensor(int(tracks.row_person[row]))
        if camera and np.isfinite(position := position_of(series, in_row)).all():
            pose = to_sensor @ rigid(series.values, position)
            if pose[2, 3] > _NEAREST_MM:
                axes.append(camera.project((NOSE_TIP + _MARKS_MM) @ pose[:3, :3].T + pose[:3, 3]))
        elif nose := _nose_tip(tracks, row):
            origin, pixels_a_millimetre = nose
            marks = _MARKS_MM @ (to_sensor[:3, :3] @ series.values).T
            axes.append(origin + pixels_a_millimetre * marks[:, :2])
    return axes


def _nose_tip(tracks: Tracks, row: int) -> tuple[np.ndarray, float] | None:
    for name, millimetres in _NOSE_TIPS.items():
        for channel, series in points_among(tracks.series.values()):
            xy, names = series.values[row, :, :2], channel.skeleton.names
            if name in names and np.isfinite(tip := xy[names.index(name)]).all():
                return tip, (np.nanmax(xy, axis=0) - np.nanmin(xy, axis=0)).max() / millimetres
    return None


def _above(xy: np.ndarray, margin: float) -> np.ndarray:
    """A place over the highest point, judged by the first five: a body's face and shoulders."""
    top = xy[np.nanargmin(xy[:, 1])]
    return top - (0, np.nanmax(np.abs(xy[:5] - top)[:, 1], initial=0) * 0.8 + margin)


def _full_width(size: Size) -> float:
    return max(2, round(min(size) / 220))


def _draw_badge(canvas: Canvas, centre: np.ndarray, person: int) -> None:
    """The person's number, kept inside the picture."""
    width = _full_width(canvas.size)
    centre = np.clip(centre, 5 * width, np.subtract(canvas.size, 5 * width)).round()
    canvas.discs(centre[None], DARK, 5 * width)
    canvas.text(centre, str(person), (255, 255, 255), width / 4.2)
