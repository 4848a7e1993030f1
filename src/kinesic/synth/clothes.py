"""Augmentation that changes a person's clothes and skin tone, since the sets have few people."""

import cv2
import numpy as np

from kinesic.core.skeleton import ELBOWS, NOSE, SHOULDERS, WRISTS
from kinesic.core.warp import inside
from kinesic.synth.photo import blended

_SKIN_TOLERANCE = np.array([0.0, 11, 13])
"""How far skin may be from the face's colour, in levels of Y, Cr and Cb. Y is set separately."""


def redressed(
    rng: np.random.Generator,
    pixels: np.ndarray,
    mask: np.ndarray,
    xy: np.ndarray,
    width: float,
    cloth: np.ndarray,
) -> np.ndarray:
    """Give a person other clothes, sleeves or skin. The draws from `rng` depend on no pixel.

    Args:
        rng: The source of randomness.
        pixels: (height, width, 3) RGB bytes.
        mask: (height, width) bytes, 255 on the person.
        xy: (joints, 2) in pixels, NaN where unlabelled.
        width: The shoulder width in pixels.
        cloth: The new fabric, as a picture of the same size.
    """
    tone = rng.uniform(0.35, 1.0) ** np.array([0.9, 1.05, 1.1]) if rng.random() < 0.4 else None
    sleeve = min(rng.uniform(-0.6, 1.5), 1.0)
    folds, keeps_clothes = rng.uniform(0.1, 0.7), rng.random() < 0.2
    if not inside(xy[NOSE], pixels.shape[1::-1]):
        return pixels
    skin = _skin_mask(pixels, xy[NOSE], width) & mask
    if tone is not None:
        pixels = blended(cv2.transform(pixels, np.diag(tone)), pixels, cv2.blur(skin, (3, 3)))
    if keeps_clothes:
        return pixels
    if sleeve > 0:
        skin &= ~_sleeve_mask(xy, width, sleeve, mask.shape)
    covered = cv2.subtract(mask, skin)
    cv2.circle(covered, _pixel(xy[NOSE] - (0, 0.12 * width)), int(0.42 * width), (0,), -1)
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    mean_grey = cv2.mean(grey, covered)[0]
    dyed = cv2.addWeighted(cloth, 1, cv2.merge([grey] * 3), folds, -folds * mean_grey)
    return blended(dyed, pixels, cv2.blur(covered, (3, 3)))


def _skin_mask(pixels: np.ndarray, nose: np.ndarray, width: float) -> np.ndarray:
    """Found by colour alone: a patch drawn around each hand would leak the wrist's label."""
    colours = cv2.cvtColor(pixels, cv2.COLOR_RGB2YCrCb)
    side = max(int(0.2 * width), 1)
    face = np.array(cv2.mean(cv2.getRectSubPix(colours, (side, side), nose.tolist()))[:3])
    low, high = face - _SKIN_TOLERANCE, face + _SKIN_TOLERANCE
    low[0], high[0], low[1] = 0.35 * face[0], 255, min(low[1], 128 + 0.3 * (face[1] - 128))
    return cv2.medianBlur(cv2.inRange(colours, low, high), 3)


def _sleeve_mask(xy: np.ndarray, width: float, length: float, shape: tuple[int, ...]) -> np.ndarray:
    """Sleeves that cover the fraction `length` of each forearm, and neither hand."""
    sleeves = np.zeros(shape, np.uint8)
    arms = np.stack([xy[SHOULDERS], xy[ELBOWS], xy[WRISTS]], axis=1)
    arms = arms[np.isfinite(arms).all(axis=(1, 2))]
    for shoulder, elbow, wrist in arms:
        bend = np.array([shoulder, elbow, elbow + length * (wrist - elbow)])
        cv2.polylines(
            sleeves, [bend.round().astype(np.int32)], False, (255,), int(0.36 * width) + 1
        )
    for _, elbow, wrist in arms:
        along = (wrist - elbow) / max(float(np.hypot(*(wrist - elbow))), 0.4 * width)
        cv2.circle(sleeves, _pixel(wrist + 0.26 * width * along), int(0.3 * width), (0,), -1)
    return sleeves


def _pixel(point: np.ndarray) -> list[int]:
    return point.round().astype(int).tolist()
