"""Drawing each kind of channel. The person's left is orange, and their right is blue."""

import cv2
import numpy as np

from kinesic.core.camera import Camera
from kinesic.core.channels import NOSE_TIP, Points, Rotation
from kinesic.core.recording import Image
from kinesic.core.rotation import rigid
from kinesic.core.series import Series, points_among, position_of
from kinesic.results.tracks import Tracks

Colour = tuple[int, int, int]
LEFT, RIGHT, MIDDLE = (255, 150, 30), (60, 190, 255), (240, 240, 240)
_AXIS_COLOURS = ((255, 70, 60), (70, 230, 90), (70, 140, 255))
_MARKS_MM = np.array([(0, 0, 0), (70, 0, 0), (0, 70, 0), (0, 0, -110), (0, -200, 100)])
"""From the nose: itself, the ends of the axes, and the place of the badge above the head."""
_NEAREST_MM = 200
_AXES_SPAN_MM = 700
"""The size that a person's points are taken to have, when axes are drawn without a camera."""
_FRACTION_BITS = 4


def draw_tracks(tracks: Tracks, image: Image, frame_index: int) -> np.ndarray:
    """The image as RGB, with skeletons, axes and people's numbers. Signals are not drawn."""
    canvas = image.rgb()
    for row in tracks.rows_at(frame_index):
        badges = []
        for channel, series in points_among(tracks.series.values()):
            if series[row].is_seen:
                _draw_skeleton(canvas, channel, series[row])
                badges.append(_above(series.values[row, :, :2], 6 * _stroke(canvas)))
        for nose, *ends, above in axes_of(tracks, row, getattr(image, "camera", None)):
            for end, colour in zip(ends, _AXIS_COLOURS, strict=True):
                _draw_line(canvas, nose, end, colour)
            badges.append(above)
        if badges and len(tracks.people) > 1:
            _draw_badge(canvas, badges[0], int(tracks.row_person[row]))
    return canvas


def axes_of(tracks: Tracks, row: int, camera: Camera | None) -> list[np.ndarray]:
    """For each rotation that can be shown in a row, its marks in pixels, as (5, 2).

    Without a position and a camera, they start at the person's first point that is seen.
    """
    in_row, axes = {name: series[row] for name, series in tracks.series.items()}, []
    for series in in_row.values():
        if not (isinstance(series.channel, Rotation) and series.is_seen):
            continue
        if camera and np.isfinite(position := position_of(series, in_row)).all():
            to_sensor = tracks.metadata.to_first_sensor(int(tracks.row_person[row]))
            pose = to_sensor @ rigid(series.values, position)
            if pose[2, 3] > _NEAREST_MM:
                axes.append(camera.project((NOSE_TIP + _MARKS_MM) @ pose[:3, :3].T + pose[:3, 3]))
        elif seen := [points for _, points in points_among(in_row.values()) if points.is_seen]:
            xy = seen[0].values[np.isfinite(seen[0].confidence), :2]
            scale = np.ptp(xy, axis=0).max() / _AXES_SPAN_MM
            axes.append(xy[0] + scale * (_MARKS_MM @ series.values.T)[:, :2])
    return axes


def _draw_skeleton(canvas: np.ndarray, channel: Points, points: Series) -> None:
    """Points that were filled in are rings."""
    skeleton, xy, seen = channel.skeleton, points.values[:, :2], np.isfinite(points.values[:, 0])
    sides = {"left": LEFT, "right": RIGHT}
    colours = [sides.get(name.partition("_")[0], MIDDLE) for name in skeleton.names]
    for a, b in skeleton.drawn_edges:
        if seen[a] and seen[b]:
            _draw_line(canvas, xy[a], xy[b], colours[a] if colours[a] == colours[b] else MIDDLE)
    for index in np.flatnonzero(seen).tolist():
        radius = _stroke(canvas) * (1 if index in skeleton.fine else 2) << _FRACTION_BITS
        centre, outline = _fixed_point(xy[index]), 1 if points.filled[index] else -1
        cv2.circle(canvas, centre, radius, colours[index], outline, cv2.LINE_AA, _FRACTION_BITS)


def _above(xy: np.ndarray, margin: float) -> np.ndarray:
    """A place over the highest point, judged by the first five: a body's face and shoulders."""
    top = xy[np.nanargmin(xy[:, 1])]
    return top - (0, np.nanmax(np.abs(xy[:5] - top)[:, 1], initial=0) * 0.8 + margin)


def _stroke(canvas: np.ndarray) -> int:
    return max(2, round(min(canvas.shape[:2]) / 220))


def _fixed_point(point: np.ndarray) -> list[int]:
    return np.round(point * 2**_FRACTION_BITS).astype(int).tolist()


def _draw_line(canvas: np.ndarray, a: np.ndarray, b: np.ndarray, colour: Colour) -> None:
    stroke = _stroke(canvas)
    cv2.line(canvas, _fixed_point(a), _fixed_point(b), colour, stroke, cv2.LINE_AA, _FRACTION_BITS)


def _draw_badge(canvas: np.ndarray, centre: np.ndarray, person: int) -> None:
    """The person's number, kept inside the picture."""
    stroke = _stroke(canvas)
    scale, radius = stroke / 4.2, 5 * stroke
    x, y = np.clip(centre, radius, np.array(canvas.shape[1::-1]) - radius).astype(int).tolist()
    (width, height), _ = cv2.getTextSize(str(person), cv2.FONT_HERSHEY_SIMPLEX, scale, 1)
    cv2.circle(canvas, (x, y), radius, (24, 24, 28), -1, cv2.LINE_AA)
    corner = (x - width // 2, y + int(0.42 * height))
    cv2.putText(canvas, str(person), corner, cv2.FONT_HERSHEY_SIMPLEX, scale, (255, 255, 255), 1)
