"""Pictures with nobody in them: ramps, bars, checks, clouds, shapes and text."""

import cv2
import numpy as np

from kinesic.core.warp import Size


def random_pattern(rng: np.random.Generator, size: Size) -> np.ndarray:
    """A random background: (height, width, 3) RGB bytes."""
    cells = np.exp(rng.uniform(0, np.log(size) - 0.3)).astype(int)
    colours = rng.integers(0, 256, (cells[1], cells[0], 3), np.uint8)
    kind = rng.random()
    if kind < 0.15:
        colours = colours[0, 0] * (np.indices(colours.shape[:2]).sum(axis=0) % 2)[..., None]
    elif kind < 0.3:
        colours = np.where(colours > 127, 255, 0)
    elif kind < 0.6:
        colours = colours * rng.uniform(0, 0.5) + rng.uniform(0, 127, 3)
    interpolation = cv2.INTER_NEAREST if rng.random() < 0.5 else cv2.INTER_LINEAR
    picture = cv2.resize(colours.astype(np.uint8), size, interpolation=interpolation)
    for _ in range(rng.integers(0, 9)):
        _draw_shape(rng, picture, size)
    return picture


def _draw_shape(rng: np.random.Generator, picture: np.ndarray, size: Size) -> None:
    a, b = (rng.random((2, 2)) * size).astype(int).tolist()
    colour = rng.integers(0, 256, 3).tolist()
    stroke = int(rng.choice([-1, -1, 1, 2, 5]))
    kind = rng.integers(4)
    if kind == 0:
        cv2.rectangle(picture, a, b, colour, stroke)
    elif kind == 1:
        axes = (b[0] // 3 + 1, b[1] // 3 + 1)
        cv2.ellipse(picture, a, axes, rng.uniform(0, 180), 0, 360, colour, stroke)
    elif kind == 2:
        cv2.line(picture, a, b, colour, int(rng.integers(1, 12)))
    else:
        _text(rng, picture, [a[0] - 40, a[1]], rng.uniform(0.3, 2), colour, abs(stroke))


def stamp_emblem(
    rng: np.random.Generator, picture: np.ndarray, centre: np.ndarray, radius: float
) -> None:
    """Draw something like a logo or a clock in place, as a hard negative for the finder."""
    ink, paper = rng.integers(0, 256, (2, 3)).tolist()
    if rng.random() < 0.5:
        ink = [int(rng.integers(170, 256))] * 3

    def fill(points: np.ndarray, colour: list[int]) -> None:
        corners = np.round((centre + radius * points) * 8).astype(np.int32)
        cv2.fillPoly(picture, [corners], colour, cv2.LINE_AA, 3)

    corners = int(rng.choice([3, 4, 6, 32, 32, 64]))
    angle = np.arange(corners) * 2 * np.pi / corners + np.pi / corners
    rays = np.where(np.arange(corners) % 2, 1, rng.choice([1, 1, 0.7, 0.35]))
    outline = np.column_stack([np.sin(angle) * rng.uniform(0.7, 1.2), np.cos(angle)])
    fill(outline * rays[:, None], ink)
    for _ in range(rng.integers(0, 5)):
        part = rng.uniform(-0.7, 0.7, (rng.integers(3, 7), 2))
        if rng.random() < 0.5:
            part = outline * rng.uniform(0.1, 0.7) + rng.normal(0, 0.25, 2)
        colour = paper if rng.random() < 0.7 else rng.integers(0, 256, 3).tolist()
        fill(part, colour)
        if rng.random() < 0.6:
            fill(part * (-1, 1), colour)
    if rng.random() < 0.5:
        start = centre + radius * rng.uniform((-1.5, -0.3), (1.2, 2))
        _text(rng, picture, start.astype(int).tolist(), radius * rng.uniform(0.015, 0.04), ink, 1)


def _text(
    rng: np.random.Generator,
    picture: np.ndarray,
    start: list[int],
    scale: float,
    colour: list[int],
    stroke: int,
) -> None:
    text = "".join(map(chr, rng.integers(48, 123, 8)))
    cv2.putText(picture, text, start, cv2.FONT_HERSHEY_SIMPLEX, scale, colour, stroke)


def add_lettering(rng: np.random.Generator, picture: np.ndarray) -> None:
    """Draw a few lines of text in place, as on a poster or a caption."""
    x, y = (rng.uniform(-0.2, 0.9, 2) * picture.shape[1::-1]).astype(int).tolist()
    for _ in range(rng.integers(1, 5)):
        scale, grey = np.exp(rng.uniform(-1, 0.9)), rng.random() < 0.6
        colour = [int(rng.choice([10, 245]))] * 3 if grey else rng.integers(0, 256, 3).tolist()
        _text(rng, picture, [x, y], scale, colour, int(rng.integers(1, 4)))
        y += int(28 * scale)
