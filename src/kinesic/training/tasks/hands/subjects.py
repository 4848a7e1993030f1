"""The hands of a labelled set, and the places in a body set that show one or none."""

import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from kinesic.core.hand import BASE, HAND_POINTS
from kinesic.core.skeleton import ELBOWS, NOSE, WRISTS, box_of
from kinesic.datasets.labelled import LabelledPicture
from kinesic.datasets.landmarks import LabelledLandmarks
from kinesic.parts.hands.framing import framing_at_wrist, framing_of_labels
from kinesic.parts.landmarks import Framing
from kinesic.training.tasks.parts.pool import Subject

_LEAST_WIDTH_PIXELS = 30
_CLEAR_OF_WRISTS_WIDTHS, _PLACES_AROUND = 0.75, 3
UNLABELLED = np.full((len(HAND_POINTS), 3), np.nan, np.float32)


def of_hand(hand: LabelledLandmarks) -> Iterator[Subject]:
    xy = hand.points[:, :2]
    if np.isfinite(xy[BASE, 0]) and np.isfinite(xy[:, 0]).mean() > 0.6:
        flip = str(hand.fields.get("side")).lower() == "left"
        yield Subject(hand.source, hand.group, framing_of_labels(xy, flip), hand.points)


def of_bodies(picture: LabelledPicture) -> Iterator[Subject]:
    """People label wrists that a teacher finds no hand at. Only the base has a label there."""
    file, all_wrists = Path(str(picture.source)), picture.xy[:, WRISTS].reshape(-1, 2)
    rng = np.random.default_rng(zlib.crc32(picture.xy.tobytes()))
    for xy, hidden in zip(picture.xy, picture.hidden, strict=True):
        if not (width := float(box_of(xy)[2])) >= _LEAST_WIDTH_PIXELS:
            continue
        for wrist, elbow, flip in zip(WRISTS, ELBOWS, (True, False), strict=True):
            if np.isfinite(xy[[wrist, elbow]]).all():
                framing, points = framing_at_wrist(xy[wrist], xy[elbow], width, flip), UNLABELLED
                if not hidden[wrist]:
                    points = points.copy()
                    points[BASE, :2] = xy[wrist]
                elif _wrists_near(all_wrists, xy[wrist], width) > 1:
                    continue
                yield Subject(file, picture.group, framing, points, present=not hidden[wrist])
        # Mining needs to know where every hand is.
        is_complete = picture.other_people is not None or np.isfinite(all_wrists).all()
        fields = {"wrists": all_wrists, "width": width, "nose": xy[NOSE]} if is_complete else {}
        for x, y in _other_places(rng, xy, width).tolist():
            if not _wrists_near(all_wrists, np.array((x, y)), width):
                framing = Framing(x, y, 0.5 * width)
                yield Subject(file, picture.group, framing, UNLABELLED, False, fields)


def _other_places(rng: np.random.Generator, xy: np.ndarray, width: float) -> np.ndarray:
    """Where a wrong wrist may lie: on the face, an arm or a leg, or on what is near them."""
    below_neck = np.add(box_of(xy)[:2], (0, 0.9 * width))
    around = below_neck + width * rng.normal(0, 0.9, (_PLACES_AROUND, 2))
    places = np.vstack([xy[[NOSE, *ELBOWS]], around])
    return places[places.min(axis=1) > 0]


def _wrists_near(wrists: np.ndarray, place: np.ndarray, width: float) -> int:
    return int(np.sum(np.linalg.norm(wrists - place, axis=1) < _CLEAR_OF_WRISTS_WIDTHS * width))
