"""Coloured depth with each head's axes: x red, y green, and blue out of the nose."""

import cv2
import numpy as np

from kinesic.core.depth import DepthImage
from kinesic.core.rotation import rigid
from kinesic.head.crop import NOSE_TIP
from kinesic.tracks.head import HeadTracks
from kinesic.tracks.overlay import draw_badge, draw_line

_AXES = (((70, 0, 0), (255, 70, 60)), ((0, 70, 0), (70, 230, 90)), ((0, 0, -110), (70, 140, 255)))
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
        person = int(tracks.row_person[row])
        own = rigid(tracks.row_fields["rotation"][row], tracks.row_fields["position"][row])
        pose = tracks.to_first_sensor(person) @ own
        if not pose[2, 3] > 200:
            continue

        def pixel(point: np.ndarray, pose: np.ndarray = pose) -> np.ndarray:
            return image.camera.project(pose[:3, :3] @ point + pose[:3, 3])

        for direction, colour in _AXES:
            draw_line(canvas, pixel(NOSE_TIP), pixel(NOSE_TIP + direction), colour)
        if len(tracks.people) > 1:
            draw_badge(canvas, pixel(np.array([0, -200.0, 40])), person)
    return canvas
