"""A hand at the face, or at the other hand, as the picture shows it: depth does not count."""

from dataclasses import dataclass

import numpy as np

from kinesic.analysis.events import Event, clarity
from kinesic.analysis.excursions import excursions
from kinesic.analysis.motion import BodyMotion, Motion
from kinesic.analysis.windows import bridged, median_of_known
from kinesic.core.blocks import blocks
from kinesic.core.hand import BASE, HANDS, KNUCKLES
from kinesic.core.skeleton import EYES, NOSE, SHOULDERS, WRISTS
from kinesic.io.table import Column

_FACE_HALF_WIDTH, _FACE_HALF_HEIGHT = 0.22, 0.29
"""From cheek to cheek and from hairline to chin, in shoulder widths."""
_NOSE_TO_CENTRE = 0.2
"""The share of the way to the eyes."""
_PARTING_FACTOR, _JOINED_SECONDS = 1.5, 0.1


@dataclass(frozen=True)
class ContactThresholds:
    face_widths: float = 0.04
    """The distance from the face's outline, in shoulder widths, within which a hand is at it."""
    hands_widths: float = 0.08
    """The same between the nearest points of two hands, which lie inside the fingers."""
    least_seconds: float = 0.1
    """A hand that only passes is not there for this long."""


def _has_hands(motion: Motion) -> bool:
    return all(hand.name in motion.tracks.series for hand in HANDS.values())


def contact_tiers(motion: Motion) -> list[str]:
    tiers = [*(f"{side}_at_face" for side in HANDS), "hands_together"]
    return tiers if motion.body and _has_hands(motion) else []


def contact_columns(motion: Motion) -> list[Column]:
    if not (motion.body and _has_hands(motion)):
        return []
    names = [*(f"{side}_face_distance" for side in HANDS), "hands_distance"]
    return [Column(*pair, 3) for pair in zip(names, _distances(motion.body), strict=True)]


def contact_events(motion: Motion, thresholds: ContactThresholds) -> list[Event]:
    if not (motion.body and _has_hands(motion)):
        return []
    speeds = [motion.body.joint(wrist).speed for wrist in WRISTS]
    confidences = [motion.confidence(hand.name) for hand in HANDS.values()]
    kinds = zip(
        contact_tiers(motion),
        _distances(motion.body),
        (*HANDS, "both"),
        (*speeds, np.fmax(*speeds)),
        (*confidences, np.minimum(*confidences)),
        strict=True,
    )
    events = []
    for tier, distance, hand, speed, confidence in kinds:
        within = thresholds.hands_widths if hand == "both" else thresholds.face_widths
        spans = excursions(
            motion,
            -distance,
            reaches=-within,
            stays=-_PARTING_FACTOR * within,
            least_seconds=thresholds.least_seconds,
            joined_seconds=_JOINED_SECONDS,
        )
        events += motion.events(
            tier,
            "together" if hand == "both" else "at face",
            spans,
            speed=np.nan_to_num(speed),
            confidence=confidence,
            clarity=clarity(motion.seconds(spans), thresholds.least_seconds),
            hand=hand,
        )
    return events


def _distances(body: BodyMotion) -> np.ndarray:
    """(3, frames) of shoulder widths: from each hand to the face, and between the hands."""
    motion, (centre, up) = body.motion, _face_of(body)
    distances = np.empty((3, len(motion.time)), np.float32)
    for frames in blocks(len(motion.time)):
        hands = [_outline(motion.measured(hand.name, frames)) for hand in HANDS.values()]
        scale = body.scale[frames]
        on_face = (np.conj(up[frames]) / scale).astype(np.complex64)
        for row, hand in enumerate(hands):
            distances[row, frames] = _from_ellipse((hand - centre[frames]) * on_face)
        distances[2, frames] = _nearest(*hands) / scale
    return distances


def _as_complex(points: np.ndarray) -> np.ndarray:
    return (points[..., 0] + 1j * points[..., 1]).astype(np.complex64)


def _outline(hand: np.ndarray) -> np.ndarray:
    """(points, frames), with one more in the middle of the palm."""
    points = _as_complex(hand).T
    return np.vstack([points, points[[BASE, BASE, *KNUCKLES]].mean(axis=0)])


def _face_of(body: BodyMotion) -> tuple[np.ndarray, np.ndarray]:
    """Its centre in pixels, and its upward direction. Behind a hand, it moves with the neck."""
    time, neck = body.motion.time, _as_complex(body.pixels_of(SHOULDERS).mean(axis=1))
    nose, eyes = body.pixels_of(NOSE), median_of_known(body.pixels_of(EYES), 1)
    centre = _as_complex(nose + _NOSE_TO_CENTRE * np.nan_to_num(eyes - nose))
    from_neck = bridged(time, (centre - neck) / body.scale)
    centre = np.where(np.isnan(centre), neck + from_neck * body.scale, centre)
    up = np.exp(1j * np.nan_to_num(np.angle(from_neck), nan=-np.pi / 2))
    return centre.astype(np.complex64), up


def _from_ellipse(points: np.ndarray) -> np.ndarray:
    """The least distance to the face's outline, towards its centre. Real parts are upwards."""
    radii = np.sqrt((points.real / _FACE_HALF_HEIGHT) ** 2 + (points.imag / _FACE_HALF_WIDTH) ** 2)
    return np.fmin.reduce(np.abs(points) * (1 - 1 / np.maximum(radii, 1)))


def _nearest(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    x, y = second.real.copy(), second.imag.copy()
    squares = [np.fmin.reduce((x - point.real) ** 2 + (y - point.imag) ** 2) for point in first]
    return np.sqrt(np.fmin.reduce(squares))
