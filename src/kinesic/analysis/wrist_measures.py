"""What a wrist does in each of many spans. Lengths are in shoulder widths."""

import numpy as np

from kinesic.analysis.gesture_space import zones_at
from kinesic.analysis.hands import Hand
from kinesic.analysis.motion import Motion
from kinesic.analysis.spans import Spans, at_frames

_PEAKS_APART_SECONDS, _LEAST_DIP_SHARE = 0.2, 0.2
_DIRECTIONS = np.linspace(0, np.pi, 24, endpoint=False, dtype=np.float32)


def speed_measures(motion: Motion, spans: Spans, speed: np.ndarray) -> dict[str, np.ndarray]:
    """Of a wrist or a head."""
    travel = speed[spans.frames] * _seconds_shown(motion, spans)
    return {"peak_speed": spans.max(speed), "path_length": spans.packed.sum(travel)}


def _seconds_shown(motion: Motion, spans: Spans) -> np.ndarray:
    return motion.ends[spans.frames] - motion.time[spans.frames]


def extent_measures(hand: Hand, spans: Spans) -> dict[str, np.ndarray]:
    """How fast and how far it goes."""
    measures = speed_measures(hand.wrist.body.motion, spans, hand.wrist.speed)
    seen = spans.frames[np.isfinite(hand.wrist.speed[spans.frames])]
    counts = spans.count(hand.wrist.speed).astype(int)
    firsts, (x, y) = (np.cumsum(counts) - counts)[counts > 0], hand.wrist.position.T
    x, y, widest = x[seen], y[seen], np.zeros(len(firsts))
    for direction in _DIRECTIONS:
        along = x * np.cos(direction) + y * np.sin(direction)
        width = np.maximum.reduceat(along, firsts) - np.minimum.reduceat(along, firsts)
        widest = np.maximum(widest, width)
    measures["size"] = np.full(len(spans), np.nan)
    measures["size"][counts > 0] = widest
    return measures


def form_measures(
    hand: Hand, other: Hand, spans: Spans, is_hold: np.ndarray, least_speed: float
) -> dict[str, np.ndarray]:
    """Where and how it moves. A hold has a place, but no movement."""
    wrist, body, frames, packed = hand.wrist, hand.wrist.body, spans.frames, spans.packed
    is_seen = np.isfinite(wrist.speed[frames])
    height = np.where(is_seen & body.has_neck[frames], -wrist.position[frames, 1], np.nan)
    from_middle = np.abs(frames - spans.repeated((spans.starts + spans.stops) // 2))
    chosen = packed.argmax(np.where(spans.repeated(is_hold), 0 * height - from_middle, height))
    zones = np.full(len(spans), "", object)
    zones[chosen >= 0] = zones_at(body, wrist.index, frames[chosen[chosen >= 0]])

    (vx, vy), (wx, wy) = (h.wrist.velocity[frames].T for h in (hand, other))
    product, squares = vy * wy - vx * wx, vx**2 + vy**2 + wx**2 + wy**2
    seen, energy = packed.count(wrist.speed[frames]), packed.sum(squares)
    moves = spans.max(hand.moving) > 0
    is_shared = moves & (2 * packed.count(product) > seen) & (energy > 0)
    symmetry = 2 * packed.sum(product) / np.where(is_shared, energy, np.nan)

    speed = np.where(hand.moving[frames] & is_seen, wrist.speed[frames], 0)
    peaks = np.maximum(_count_peaks(body.motion.time[frames], speed, packed, least_speed), moves)
    held = packed.sum(hand.holding[frames] * _seconds_shown(body.motion, spans))
    return {
        "sub_movements": np.where(is_hold | (seen == 0), np.nan, peaks),
        "symmetry": symmetry,
        "zone": zones,
        "height": at_frames(np.append(height, np.nan), chosen),
        "hold_time": np.where(seen > 0, held, np.nan),
    }


def _count_peaks(time: np.ndarray, speed: np.ndarray, spans: Spans, least: float) -> np.ndarray:
    """Peaks of speed that are 0.2 s apart, with a clear dip between them. `spans` are packed."""
    owner = spans.repeated(np.arange(len(spans)))
    goes_on = np.diff(owner) == 0
    before, after = np.append(0, speed[:-1] * goes_on), np.append(speed[1:] * goes_on, 0)
    tops = np.flatnonzero((speed >= before) & (speed > after) & (speed >= least))
    dips = np.append(0, np.minimum.reduceat(speed, tops))[:-1]
    counts, last_owner, last_time, last_speed, lowest = [0] * len(spans), -1, 0.0, 0.0, 0.0
    rows = zip(
        *(values.tolist() for values in (owner[tops], time[tops], speed[tops], dips)), strict=True
    )
    for span, top_time, top_speed, dip in rows:
        lowest = min(lowest, dip)
        is_new = span != last_owner or (
            lowest < (1 - _LEAST_DIP_SHARE) * min(last_speed, top_speed)
            and top_time - last_time >= _PEAKS_APART_SECONDS - 1e-3
        )
        counts[span] += is_new
        if is_new or top_speed > last_speed:
            last_owner, last_time, last_speed, lowest = span, top_time, top_speed, top_speed
    return np.array(counts, int)
