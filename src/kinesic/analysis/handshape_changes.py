"""When a hand goes from one shape to another."""

from dataclasses import dataclass

import numpy as np

from kinesic.analysis.events import Event, clarity
from kinesic.analysis.handshape import hand_shapes, sides_in_depth
from kinesic.analysis.motion import Motion
from kinesic.analysis.spans import Spans
from kinesic.core.hand import HANDS

_WEIGHTS = np.array([1, 1, 1, 1, 1, 2, 100], np.float32)
"""For each of `SHAPE`: the degrees of flexion that one unit of it counts as."""
_FINGERS, _GAP = np.s_[1:5], 6
_LEAST_SHARE_OF_PEAK = 0.2


@dataclass(frozen=True)
class HandshapeThresholds:
    least_degrees: float = 60.0
    """How far the finger that changes most must bend or straighten, in a hand that is sure."""
    least_degrees_a_second: float = 100.0
    """A change lasts while some finger is this fast."""


def handshape_tiers(motion: Motion) -> list[str]:
    return [f"{side}_handshape" for side in sides_in_depth(motion)]


def handshape_events(motion: Motion, thresholds: HandshapeThresholds) -> list[Event]:
    events = []
    for side, shape in hand_shapes(motion).items():
        velocity = motion.rates(_without_spikes(shape * _WEIGHTS, motion.breaks))[0]
        speed = np.abs(velocity).max(axis=1)
        spans = _transitions(motion, velocity, speed >= thresholds.least_degrees_a_second)
        change = spans.sum(velocity * (motion.ends - motion.time).astype(np.float32)[:, None])
        size = np.abs(change).max(axis=1)
        confidence = motion.confidence(HANDS[side].name)
        # The fingers of a hand that is edge-on or half hidden flicker between shapes.
        kept = size * spans.mean(confidence) ** 2 >= thresholds.least_degrees
        events += motion.events(
            f"{side}_handshape",
            _labels(change[kept]),
            spans[kept],
            speed=speed,
            confidence=confidence,
            clarity=clarity(size[kept], thresholds.least_degrees),
            hand=side,
        )
    return events


def _without_spikes(shape: np.ndarray, breaks: np.ndarray) -> np.ndarray:
    """In place, the median of each frame and its two neighbours."""
    before, now, after = shape[:-2], shape[1:-1], shape[2:]
    median = now.clip(np.minimum(before, after), np.maximum(before, after))
    np.copyto(now, median, where=np.isfinite(median) & ~(breaks[1:-1] | breaks[2:])[:, None])
    return shape


def _transitions(motion: Motion, velocity: np.ndarray, is_fast: np.ndarray) -> Spans:
    """Runs of fast frames in one direction, less the jitter that would draw their ends out."""
    turns_back = np.append(False, np.einsum("ij,ij->i", velocity[1:], velocity[:-1]) < 0)
    breaks = motion.breaks | turns_back
    runs, progress = Spans.of_runs(is_fast, breaks), np.zeros(len(velocity), np.float32)
    direction = runs.repeated(runs.sum(velocity).astype(np.float32))
    progress[runs.frames] = np.einsum("ij,ij->i", velocity[runs.frames], direction)
    progress[runs.frames] -= runs.repeated(_LEAST_SHARE_OF_PEAK * runs.max(progress))
    return Spans.of_runs(progress > 0, breaks)


def _labels(change: np.ndarray) -> np.ndarray:
    """A hand closes if its fingers mostly bend, or if its thumb and index draw together."""
    closing = np.column_stack([change[:, _FINGERS], -change[:, _GAP]])
    net, whole = closing.sum(axis=1), np.abs(closing).sum(axis=1)
    is_one_way = (np.abs(net) > whole / 2) & (whole > np.abs(change).max(axis=1) * 0.9)
    return np.where(is_one_way, np.where(net > 0, "closing", "opening"), "change")
