"""Catching depth that was saved as 8-bit or coloured pictures, and would pass for footage."""

import functools
import re
from pathlib import Path

import cv2
import numpy as np

from kinesic.core.picture import Picture
from kinesic.core.recording import Recording, Span
from kinesic.head.face_estimate import FaceEstimator
from kinesic.io.depth.calibration import not_depth
from kinesic.tracking.follow import Follower

_COLOUR_MAPS = (
    cv2.COLORMAP_JET, cv2.COLORMAP_TURBO, cv2.COLORMAP_RAINBOW, cv2.COLORMAP_VIRIDIS,
    cv2.COLORMAP_PLASMA, cv2.COLORMAP_MAGMA, cv2.COLORMAP_INFERNO,
)  # fmt: skip
_NAMES_DEPTH = re.compile(r"(?<![a-z])depth", re.IGNORECASE)
_SURE_FACE = 0.8
"""The face network sees something of a face in a picture of depth too."""
_SAMPLE_SIDE = 40
_BLACK_LEVEL, _GREY_LEVELS, _ON_MAP_LEVELS = 8, 12, 16
_LEAST_SHARE, _LEAST_MAP_SPAN = 0.9, 12
_GENTLE_STEP, _CLIFF_STEP, _LEAST_CLIFF_SHARE = 3, 30, 0.003
"""In grey levels between neighbours. Depth has more cliffs than middling steps; footage fewer."""


def refuse_shown_depth(recording: Recording[Picture], estimator: FaceEstimator) -> None:
    """Raise a KinesicError if the first, middle and last frames are all pictures of depth."""
    chunks, samples = recording.chunks(Span()), []
    for chunk in dict.fromkeys([chunks[0], chunks[len(chunks) // 2], chunks[-1]]):
        images = (frame.image for frame in recording.frames(chunk, []))
        if (image := next(filter(None, images), None)) is not None:
            if not _looks_like_depth(image.rgb(), _is_named_depth(recording.path)):
                return
            samples.append(image)
    if samples and shows_depth(samples, estimator, _is_named_depth(recording.path)):
        raise not_depth(recording.path)


def shows_depth(images: list[Picture], estimator: FaceEstimator, is_named: bool = False) -> bool:
    """Unless their name says so too, pictures in which a face is clearly seen are footage."""
    if not all(_looks_like_depth(image.rgb(), is_named) for image in images):
        return False
    return is_named or not any(_shows_a_face(image, estimator) for image in images)


def _is_named_depth(path: Path) -> bool:
    return bool(_NAMES_DEPTH.search(path.name))


def _shows_a_face(image: Picture, estimator: FaceEstimator) -> bool:
    follower = Follower(estimator)
    follower.search(image, cut=True)
    return any(subject.first_quality > _SURE_FACE for subject in follower.subjects)


def _looks_like_depth(rgb: np.ndarray, is_named: bool) -> bool:
    step = -(-max(rgb.shape) // _SAMPLE_SIDE)
    colours = rgb[::step, ::step].reshape(-1, 3).astype(np.int16)
    colours = colours[colours.max(axis=1) > _BLACK_LEVEL]
    if not len(colours):
        return is_named
    if np.mean(np.ptp(colours, axis=1) < _GREY_LEVELS) > _LEAST_SHARE:
        return is_named or _is_cliffs_and_slopes(rgb[::2, :, 1].astype(np.int16))
    return any(_follows(colours, table) for table in _colour_tables())


def _is_cliffs_and_slopes(grey: np.ndarray) -> bool:
    steps = np.abs(np.diff(grey, axis=1))[np.maximum(grey[:, 1:], grey[:, :-1]) > _BLACK_LEVEL]
    cliffs = np.count_nonzero(steps > _CLIFF_STEP)
    middling = np.count_nonzero(steps > _GENTLE_STEP) - cliffs
    return bool(cliffs > middling and cliffs > _LEAST_CLIFF_SHARE * len(steps))


def _follows(colours: np.ndarray, table: np.ndarray) -> bool:
    distances = np.abs(colours[:, None] - table).max(axis=2)
    on_map = distances.min(axis=1) < _ON_MAP_LEVELS
    return on_map.mean() > _LEAST_SHARE and np.ptp(distances[on_map].argmin(1)) > _LEAST_MAP_SPAN


@functools.cache
def _colour_tables() -> list[np.ndarray]:
    """Every second colour of each map, as RGB and as BGR, which is a common slip."""
    levels = np.arange(0, 256, 2, dtype=np.uint8)[None]
    tables = [cv2.applyColorMap(levels, name)[0].astype(np.int16) for name in _COLOUR_MAPS]
    return [*tables, *(table[:, ::-1] for table in tables)]
