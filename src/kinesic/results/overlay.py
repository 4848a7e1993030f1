"""A recording with its tracks drawn on it."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np

from kinesic.core.errors import KinesicError
from kinesic.core.recording import Image, Recording
from kinesic.io.atomic import atomic_output
from kinesic.io.video_writer import Sound, write_video
from kinesic.results.base import Tracks
from kinesic.results.replay import replay

ImageT = TypeVar("ImageT", bound=Image)
Colour = tuple[int, int, int]
FRACTION_BITS = 4


def write_overlay(
    path: Path,
    recording: Recording[ImageT],
    tracks: Tracks,
    draw: Callable[[ImageT, range], np.ndarray],
    overwrite: bool,
    progress: Callable[[int, int], None] | None = None,
) -> None:
    """`draw` gives an image as RGB, with the given rows of the tracks drawn on it."""
    time = tracks.time
    if np.isnan(time[0]):
        raise KinesicError("an overlay needs frames that have times: pass --fps")
    pictures = (
        (time[at] - time[0], draw(image, tracks.rows_at(at)))
        for at, image in replay(recording, tracks, progress)
    )
    origin = recording.sound_origin
    sound = None if origin is None else Sound(recording.path, origin + time[0])
    with atomic_output(path, overwrite, recording.input_files()) as partial:
        write_video(partial, pictures, recording.size, tracks.timeline.rate, sound)


def stroke_for(canvas: np.ndarray) -> int:
    return max(2, round(min(canvas.shape[:2]) / 220))


def fixed_point(point: np.ndarray) -> list[int]:
    return np.round(point * 2**FRACTION_BITS).astype(int).tolist()


def draw_line(canvas: np.ndarray, a: np.ndarray, b: np.ndarray, colour: Colour) -> None:
    stroke = stroke_for(canvas)
    cv2.line(canvas, fixed_point(a), fixed_point(b), colour, stroke, cv2.LINE_AA, FRACTION_BITS)


def draw_badge(canvas: np.ndarray, centre: np.ndarray, person: int) -> None:
    """The person's number, kept inside the picture."""
    stroke = stroke_for(canvas)
    scale, radius = stroke / 4.2, 5 * stroke
    x, y = np.clip(centre, radius, np.array(canvas.shape[1::-1]) - radius).astype(int).tolist()
    (width, height), _ = cv2.getTextSize(str(person), cv2.FONT_HERSHEY_SIMPLEX, scale, 1)
    cv2.circle(canvas, (x, y), radius, (24, 24, 28), -1, cv2.LINE_AA)
    corner = (x - width // 2, y + int(0.42 * height))
    cv2.putText(canvas, str(person), corner, cv2.FONT_HERSHEY_SIMPLEX, scale, (255, 255, 255), 1)
