"""Nods and shakes, which are quick turns of the head to and fro, and tilts to one side."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kinesic.analysis.events import Event, clarity
from kinesic.analysis.excursions import (
    excursions,
    follows_within,
    groups,
    joined,
    rate_of_change,
)
from kinesic.analysis.motion import BodyMotion, Motion
from kinesic.analysis.spans import Spans
from kinesic.analysis.trunk import lesser
from kinesic.analysis.windows import frames_in, median_of_known, running_mean
from kinesic.core.blocks import by_blocks
from kinesic.core.channels import BODY, HEAD
from kinesic.core.face import FACE
from kinesic.core.rotation import to_angles
from kinesic.core.skeleton import NOSE, SHOULDERS
from kinesic.head.zero import resting_rotation

_DEGREES_A_WIDTH = 180.0
"""How far the head turns when the nose moves by a shoulder width: it swings on a third of one."""
_CARRIED_SPEED, _CARRIED_SECONDS, _CARRIED_SHARE = 0.1, 2.0, 0.5
_CARRIED_STROKE_FACTOR = 2.0
_CLEAR_FACE_PIXELS = 48
"""From brows to chin. The pitch of a face of half that size wanders about twice as far."""
_CHIN_AND_BROW = [8, 19]
_TILT_STAYS_SHARE = 0.4


@dataclass(frozen=True)
class NodThresholds:
    least_stroke_degrees: float = 4.0
    least_repeated_stroke_degrees: float = 1.5
    """This is enough for a nod of four strokes, or a shake of five."""
    least_degrees_a_second: float = 10.0
    longest_stroke_seconds: float = 0.6
    longest_pause_seconds: float = 0.16
    """Between the strokes of one nod or shake."""
    least_tilt_degrees: float = 8.0
    least_tilt_seconds: float = 0.2


_DEFAULTS = NodThresholds()


class _Gesture(NamedTuple):
    tier: str
    label: str
    axis: int
    fewest_strokes: int


# To one side and back is only a glance, so a shake needs three strokes.
_GESTURES = (_Gesture("nods", "nod", 1, 2), _Gesture("shakes", "shake", 0, 3))


class _Turn(NamedTuple):
    velocity: np.ndarray
    """(frames, 2) of degrees a second: from side to side, and up and down."""
    stroke_factor: np.ndarray
    """(frames, 2): how much larger than usual a stroke must be."""
    confidence: np.ndarray
    is_exact: bool
    """Whether it is good enough for small strokes, which the nose is not."""


def nod_tiers(motion: Motion) -> list[str]:
    tiers = [gesture.tier for gesture in _GESTURES]
    return tiers if motion.head_rotation is None else [*tiers, "tilts"]


def nod_events(motion: Motion, thresholds: NodThresholds = _DEFAULTS) -> list[Event]:
    """From the head's rotation, or from the nose of somebody who has none in any frame."""
    rotation, tilts = motion.head_rotation, []
    if rotation is not None and not np.isnan(rotation[:, 0, 0]).all():
        from_rest = resting_rotation(rotation).T
        angles = by_blocks(lambda block: to_angles(from_rest @ block), rotation)
        velocity = motion.rates(angles[:, :2])[0]
        turn = _Turn(velocity, _for_small_face(motion), motion.confidence(HEAD.name), is_exact=True)
        tilts = _tilts(motion, rotation, angles[:, 2], thresholds)
    elif motion.body:
        turn = _turn_of_nose(motion.body)
    else:
        return []
    found = (_to_and_fro(motion, turn, gesture, thresholds) for gesture in _GESTURES)
    return [event for events in (*found, tilts) for event in events]


def _for_small_face(motion: Motion) -> np.ndarray:
    """A `stroke_factor`. Yaw needs none, since it shows in the face's outline."""
    factor = np.ones((len(motion.time), 2), np.float32)
    if FACE.name in motion.tracks.series:
        chin, brow = motion.measured(FACE.name, points=_CHIN_AND_BROW).swapaxes(0, 1)
        pixels = np.linalg.norm(chin - brow, axis=1).clip(1)
        factor[:, 1] = np.fmax(_CLEAR_FACE_PIXELS / pixels, 1)
    return factor


def _turn_of_nose(body: BodyMotion) -> _Turn:
    motion, nose = body.motion, body.joint(NOSE)
    relative, absolute = nose.velocity, motion.rates(nose.in_picture)[0]
    # The nose must move both on the body and in the picture, or it is a sway or a shrug.
    velocity = lesser(relative, absolute)
    # While the camera carries everything along, only the shoulders tell, and less exactly.
    is_carried = _is_carried(motion, lesser(absolute, absolute - relative))
    velocity[is_carried] = relative[is_carried]
    velocity[is_carried & np.isnan(body.pixels_of(SHOULDERS)[..., 0]).any(axis=1)] = np.nan
    factor = np.where(is_carried[:, None], np.full(2, _CARRIED_STROKE_FACTOR, np.float32), 1)
    return _Turn(
        _DEGREES_A_WIDTH * velocity, factor, motion.confidence(BODY.name, NOSE), is_exact=False
    )


def _is_carried(motion: Motion, shared: np.ndarray) -> np.ndarray:
    """Whether the nose and the neck keep moving together, with the velocity `shared`."""
    width = frames_in(_CARRIED_SECONDS, motion.time)
    return running_mean(np.linalg.norm(shared, axis=1) > _CARRIED_SPEED, width) > _CARRIED_SHARE


def _to_and_fro(
    motion: Motion, turn: _Turn, gesture: _Gesture, thresholds: NodThresholds
) -> list[Event]:
    """A few large strokes, or more that are small: noise has no such rhythm."""
    kinds = [(gesture.fewest_strokes, thresholds.least_stroke_degrees)]
    if turn.is_exact:
        kinds.append((gesture.fewest_strokes + 2, thresholds.least_repeated_stroke_degrees))
    clearness = np.zeros(len(motion.time), np.float32)
    for fewest, least in kinds:
        spans, size = _chains(motion, turn, gesture.axis, fewest, least, thresholds)
        frames = spans.frames
        clearness[frames] = np.maximum(clearness[frames], spans.repeated(clarity(size, least)))
    spans = Spans.of_runs(clearness > 0, motion.breaks)
    return motion.events(
        gesture.tier,
        gesture.label,
        spans,
        speed=np.abs(turn.velocity[:, gesture.axis]),
        confidence=turn.confidence,
        clarity=spans.max(clearness),
    )


def _chains(
    motion: Motion, turn: _Turn, axis: int, fewest: int, least: float, thresholds: NodThresholds
) -> tuple[Spans, np.ndarray]:
    """Of at least `fewest` strokes in alternate directions, with the mean size of their strokes."""
    velocity = turn.velocity[:, axis]
    travel = np.nan_to_num(turn.velocity) * (motion.ends - motion.time)[:, None]
    reverses = np.diff(np.sign(np.nan_to_num(velocity)), prepend=0) != 0
    slowest = thresholds.least_degrees_a_second * least / thresholds.least_stroke_degrees
    strokes = Spans.of_runs(np.abs(velocity) >= slowest, motion.breaks | reverses)
    degrees = strokes.sum(travel[:, axis])
    size = np.abs(degrees) / turn.stroke_factor[strokes.starts, axis]
    kept = (size >= least) & (motion.seconds(strokes) <= thresholds.longest_stroke_seconds)
    strokes, degrees, size = strokes[kept], degrees[kept], size[kept]

    goes_on = follows_within(motion, strokes, thresholds.longest_pause_seconds)
    goes_on &= degrees[1:] * degrees[:-1] < 0
    chains, spans = groups(len(strokes), goes_on), joined(strokes, goes_on)
    distances = spans.sum(np.abs(travel))
    returns = np.abs(chains.sum(degrees)) < 0.6 * chains.max(np.abs(degrees))
    kept = (chains.lengths >= fewest) & (returns | (chains.lengths > 2))
    kept &= distances[:, axis] > 1.5 * distances[:, 1 - axis]
    return spans[kept], chains[kept].mean(size)


def _tilts(
    motion: Motion, rotation: np.ndarray, roll: np.ndarray, thresholds: NodThresholds
) -> list[Event]:
    """`roll` is from the resting head."""
    # A bowed head that turns has a roll against its rest, but its ears stay level in the picture.
    slope = _from_usual(np.degrees(np.arcsin(rotation[:, 1, 0].clip(-1, 1))))
    tilt = lesser(roll, slope)
    if motion.body:
        # The shoulders come along if the trunk leans or the camera rolls.
        x, y = np.subtract(*motion.body.pixels_of(SHOULDERS).swapaxes(0, 1)).T
        lean = _from_usual(np.degrees(np.arctan2(y * np.sign(x), np.abs(x))))
        tilt = lesser(tilt, tilt - np.where(np.abs(x) > motion.body.scale / 2, lean, 0))
    least, events = thresholds.least_tilt_degrees, []
    for sideways in (tilt, -tilt):
        spans = excursions(
            motion,
            sideways,
            reaches=least,
            stays=_TILT_STAYS_SHARE * least,
            least_seconds=thresholds.least_tilt_seconds,
        )
        events += motion.events(
            "tilts",
            "tilt",
            spans,
            speed=rate_of_change(motion, tilt),
            confidence=motion.confidence(HEAD.name),
            clarity=clarity(spans.max(sideways), least),
        )
    return sorted(events, key=lambda event: event.start)


def _from_usual(degrees: np.ndarray) -> np.ndarray:
    return degrees - median_of_known(degrees, 0)
