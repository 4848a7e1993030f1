"""Coloured depth with each head's axes: x red, y green, and blue out of the nose."""

import cv2
import numpy as np

from kinesic.core.camera import Camera
from kinesic.core.depth import DepthImage
from kinesic.core.rotation import rigid
from kinesic.head.crop import NOSE_TIP
from kinesic.results.head import HeadTracks
from kinesic.results.overlay import draw_badge, draw_line

_MARKS = NOSE_TIP + np.array([(0, 0, 0), (70, 0, 0), (0, 70, 0), (0, 0, -110), (0, -200, 100)])
_COLOURS = ((255, 70, 60), (70, 230, 90), (70, 140, 255))
_NEAR, _FAR = 350.0, 4500.0


def coloured(image: DepthImage) -> np.ndarray:
    """Warm is near. Shading brings out the relief of a face, which colour alone would not."""
    depth = image.millimetres()
    log_depth = np.log(depth.clip(_NEAR, _FAR) / _NEAR)
    level = 255 - cv2.convertScaleAbs(log_depth, alpha=215 / np.log(_FAR / _NEAR))
    colour = cv2.applyColorMap(level, cv2.COLORMAP_MAGMA)[..., ::-1]
    seen = (depth > 0).astype(np.float32)
    spread = max(image.camera.fx / 450, 0.6)
    smooth = cv2.GaussianBlur(log_depth * seen, (0, 0), spread)
    smooth /= cv2.GaussianBlur(seen, (0, 0), spread) + 1e-6
    slope = np.hypot(*np.gradient(smooth)) * image.camera.fx
    return (colour * (seen * (0.3 + 0.7 / np.sqrt(1 + slope**2)))[..., None]).astype(np.uint8)


def draw_heads(tracks: HeadTracks, image: DepthImage, rows: range) -> np.ndarray:
    canvas = coloured(image)
    for row in rows:
        nose, *ends, above = marks_of(tracks, row, image.camera)
        if np.isfinite(nose).all():
            for end, colour in zip(ends, _COLOURS, strict=True):
                draw_line(canvas, nose, end, colour)
            if len(tracks.people) > 1:
                draw_badge(canvas, above, int(tracks.row_person[row]))
    return canvas


def marks_of(tracks: HeadTracks, row: int, camera: Camera) -> np.ndarray:
    """The pixels of the nose, the three axes' ends, and a place above the head. NaN if unseen."""
    own = rigid(tracks.row_fields["rotation"][row], tracks.row_fields["position"][row])
    pose = tracks.to_first_sensor(int(tracks.row_person[row])) @ own
    pixels = camera.project(_MARKS @ pose[:3, :3].T + pose[:3, 3])
    return pixels if pose[2, 3] > 200 else np.full_like(pixels, np.nan)
