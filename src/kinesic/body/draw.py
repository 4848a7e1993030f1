"""Drawing skeletons: the person's left in orange, their right in blue."""

import cv2
import numpy as np

from kinesic.core.picture import Picture
from kinesic.core.skeleton import EYES, LIMBS, NOSE
from kinesic.results.body import BodyTracks
from kinesic.results.overlay import FRACTION_BITS, draw_badge, draw_line, fixed_point, stroke_for

LEFT, RIGHT, MIDDLE = (255, 150, 30), (60, 190, 255), (240, 240, 240)


def draw_bodies(tracks: BodyTracks, image: Picture, rows: range) -> np.ndarray:
    canvas = image.rgb()
    for row in rows:
        xy = tracks.row_fields["xy"][row]
        draw_skeleton(canvas, xy, tracks.row_fields["filled"][row])
        if len(tracks.people) > 1 and np.isfinite(xy).any():
            top = xy[np.nanargmin(xy[:, 1])]
            above = np.nanmax(np.abs(xy[:5] - top)[:, 1], initial=0) * 0.8 + 6 * stroke_for(canvas)
            draw_badge(canvas, top - (0, above), int(tracks.row_person[row]))
    return canvas


def draw_skeleton(canvas: np.ndarray, xy: np.ndarray, filled: np.ndarray) -> None:
    """Joints that were filled in are rings."""
    seen = np.isfinite(xy[:, 0])
    for a, b in LIMBS:
        if seen[a] and seen[b] and a != NOSE:
            draw_line(canvas, xy[a], xy[b], _colour(a) if _colour(a) == _colour(b) else MIDDLE)
    for joint in np.flatnonzero(seen).tolist():
        radius = stroke_for(canvas) * (1 if joint in (NOSE, *EYES) else 2) << FRACTION_BITS
        outline = 1 if filled[joint] else -1
        centre = fixed_point(xy[joint])
        cv2.circle(canvas, centre, radius, _colour(joint), outline, cv2.LINE_AA, FRACTION_BITS)


def _colour(joint: int) -> tuple[int, int, int]:
    return MIDDLE if joint == NOSE else LEFT if joint % 2 else RIGHT
