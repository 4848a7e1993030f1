"""What hides a face from a finder: dark glasses, a mask, and a camera that sees infrared."""

import cv2
import numpy as np

from kinesic.core.face import LEFT_EYE, RIGHT_EYE

_MASK_OUTLINE = [*range(2, 15), 28]


def with_covers(
    rng: np.random.Generator, picture: np.ndarray, points: np.ndarray, size: float
) -> np.ndarray:
    """Perhaps draw dark glasses or a mask on a copy of the face with these 68 points."""
    picture = picture.copy()
    if rng.random() < 0.14:
        colour = (rng.uniform(0, 60) + rng.uniform(0, 25, 3)).tolist()
        eyes = [points[eye].mean(axis=0).round().astype(int) for eye in (LEFT_EYE, RIGHT_EYE)]
        axes = (size * rng.uniform((0.13, 0.09), (0.2, 0.15))).astype(int).tolist()
        cv2.line(picture, eyes[0].tolist(), eyes[1].tolist(), colour, int(0.03 * size) + 1)
        for eye in eyes:
            cv2.ellipse(picture, eye.tolist(), axes, 0, 0, 360, colour, -1, cv2.LINE_AA)
    if rng.random() < 0.12:
        colour = (rng.uniform(10, 220) + rng.uniform(0, 35, 3)).tolist()
        outline = cv2.convexHull(points[[*_MASK_OUTLINE, 30]].round().astype(np.int32))
        cv2.fillConvexPoly(picture, outline, colour, cv2.LINE_AA)
    return picture


def as_infrared(rng: np.random.Generator, picture: np.ndarray) -> np.ndarray:
    """Grey with pale skin, under a lamp whose light falls off to the sides."""
    grey = cv2.transform(picture, np.array([[0.85, 0.15, 0.0]])) / np.float32(255)
    light = cv2.resize(rng.uniform(0.25, 1.3, (3, 3)).astype(np.float32), grey.shape[::-1])
    level = grey ** np.float32(rng.uniform(0.6, 1.6)) * light
    return cv2.cvtColor(cv2.convertScaleAbs(level, alpha=255), cv2.COLOR_GRAY2RGB)
