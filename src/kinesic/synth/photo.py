"""Augmentation that imitates cameras, light and compression. Pictures are RGB bytes."""

import functools

import cv2
import numpy as np

_LEVELS = np.linspace(0, 1, 256)[:, None]
_GREY = np.tile([0.299, 0.587, 0.114], (3, 1))


def recoloured(rng: np.random.Generator, picture: np.ndarray) -> np.ndarray:
    """Change saturation, tint, gamma and exposure at random. Sometimes grey, or very dark."""
    saturation = 0.0 if rng.random() < 0.07 else rng.uniform(0.55, 1.4)
    mix = saturation * np.eye(3) + (1 - saturation) * _GREY
    if saturation:
        tint = rng.normal(0, 0.25 if rng.random() < 0.15 else 0.05, (3, 3))
        mix = (mix + tint - tint.mean(axis=1, keepdims=True)) * np.exp(rng.normal(0, 0.07, (3, 1)))
    gain = 0.7 * 0.2 ** rng.random() if rng.random() < 0.12 else rng.uniform(0.7, 1.3)
    curve = (_LEVELS ** np.exp(rng.normal(0, 0.25)) + rng.uniform(-0.06, 0.1)) * gain
    return cv2.LUT(cv2.transform(picture, mix), (curve * 255).clip(0, 255).astype(np.uint8))


def degraded(rng: np.random.Generator, picture: np.ndarray) -> np.ndarray:
    """Perhaps add blur, noise and JPEG artefacts."""
    height, width = picture.shape[:2]
    kind = rng.random()
    if kind < 0.15:
        zoom = rng.uniform(0.24, 0.8)
        picture = cv2.resize(cv2.resize(picture, None, fx=zoom, fy=zoom), (width, height))
    elif kind < 0.22:
        picture = streaked(rng, picture, 7)
    if rng.random() < 0.3:
        x, y = rng.integers(0, 64, 2)
        grain = _grain(height + 64, width + 64)[y : y + height, x : x + width]
        strength = rng.uniform(0.05, 0.6)
        picture = cv2.addWeighted(picture, 1, grain, strength, -128 * strength)
    if rng.random() < 0.12:
        _, packed = cv2.imencode(
            ".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(15, 70))]
        )
        picture = np.asarray(cv2.imdecode(packed, cv2.IMREAD_COLOR))
    return picture


def streaked(rng: np.random.Generator, picture: np.ndarray, length: int) -> np.ndarray:
    """Motion blur of `length` pixels in a random direction, centred so that labels stay true."""
    kernel = np.zeros((length, length), np.float32)
    angle, middle = rng.uniform(0, np.pi), length // 2
    x, y = round(middle * np.cos(angle)), round(middle * np.sin(angle))
    cv2.line(kernel, (middle - x, middle - y), (middle + x, middle + y), (1.0,))
    return cv2.filter2D(picture, -1, kernel / kernel.sum())


def blended(front: np.ndarray, back: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Alpha-blend two pictures. `mask` is (height, width) bytes, 255 for `front`."""
    alpha = cv2.merge([mask] * 3)
    return cv2.add(
        cv2.multiply(front, alpha, scale=1 / 255),
        cv2.multiply(back, cv2.bitwise_not(alpha), scale=1 / 255),
    )


@functools.cache
def _grain(height: int, width: int) -> np.ndarray:
    noise = np.random.default_rng(0).normal(128, 20, (height, width, 3))
    return noise.clip(0, 255).astype(np.uint8)
