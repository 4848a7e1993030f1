"""Blinks, and what brows and mouth do, against each person's own neutral face."""

from dataclasses import dataclass

import numpy as np

from kinesic.analysis.events import Event, clarity
from kinesic.analysis.excursions import excursions, rate_of_change
from kinesic.analysis.motion import Motion
from kinesic.analysis.spans import Spans
from kinesic.core.face import EXPRESSION
from kinesic.io.table import Column

BLINK, LONG_CLOSURE = "blink", "long closure"
_ONE_SIDED, _NEUTRAL_PERCENTILE = ("left_eye_closure", "right_eye_closure", "mouth_opening"), 25
"""These mostly rise from the neutral face. The others also fall, so theirs is the median."""
_HIGHEST_NEUTRAL = 0.5
"""Eyes that are shut throughout are not somebody's way of having them open."""
_BROWS_UNSURE_CLOSURE = 0.4
_STAYS_SHARE, _SHUT_STAYS_SHARE = 0.6, 0.8
"""An event lasts while its signal is above this share of the threshold."""


@dataclass(frozen=True)
class ExpressionThresholds:
    """Levels are on the scale of the signals, from the neutral face."""

    blink_closure: float = 0.5
    """The share of the way from open to shut that both eyes must go."""
    shut_closure: float = 0.8
    """The same for PERCLOS, and for a long closure."""
    long_closure_seconds: float = 0.5
    brow_raise: float = 0.15
    frown: float = 0.2
    mouth_opening: float = 0.15
    mouth_width: float = 0.12
    least_seconds: float = 0.12
    """For brows and mouth."""


def expression_tiers(motion: Motion) -> list[str]:
    return ["blinks", "brows", "mouth"] if EXPRESSION.name in motion.tracks.series else []


def expression_columns(motion: Motion) -> list[Column]:
    return [Column(name, values, 3) for name, values in from_neutral(motion).items()]


def from_neutral(motion: Motion) -> dict[str, np.ndarray]:
    """Signals that are 0 in the neutral face. Eyes are 1 when both are shut, so a wink is 0."""
    if EXPRESSION.name not in motion.tracks.series:
        return {}
    raw = dict(zip(EXPRESSION.labels, motion.measured(EXPRESSION.name).T, strict=True))
    neutral = {name: _neutral(name, values) for name, values in raw.items()}
    rise = {name: raw[name] - neutral[name] for name in raw}
    eyes = [rise[eye] / (1 - neutral[eye]) for eye in ("left_eye_closure", "right_eye_closure")]
    closure = np.minimum(*eyes).clip(0, 1)
    raised = (rise["left_brow_raise"] + rise["right_brow_raise"]) / 2
    # Closed eyes lift the network's brows a little, so those are bridged from either side.
    closed = closure > _BROWS_UNSURE_CLOSURE
    if len(sure := np.flatnonzero(~closed & np.isfinite(raised))):
        raised[closed] = np.interp(np.flatnonzero(closed), sure, raised[sure])
    return {
        "eye_closure": closure,
        "brow_raise": raised,
        "brow_frown": rise["frown"],
        "mouth_open": rise["mouth_opening"],
        "mouth_spread": rise["mouth_width"],
    }


def _neutral(name: str, values: np.ndarray) -> float:
    if not len(seen := values[np.isfinite(values)]):
        return np.nan
    if name not in _ONE_SIDED:
        return float(np.median(seen))
    return min(float(np.percentile(seen, _NEUTRAL_PERCENTILE)), _HIGHEST_NEUTRAL)


def expression_events(motion: Motion, thresholds: ExpressionThresholds) -> list[Event]:
    if not (signals := from_neutral(motion)):
        return []
    raised, frown, opening, width = (
        signals[name] for name in ("brow_raise", "brow_frown", "mouth_open", "mouth_spread")
    )
    brows = {"raise": raised / thresholds.brow_raise, "frown": frown / thresholds.frown}
    width = width / thresholds.mouth_width
    mouth = {"open": opening / thresholds.mouth_opening, "spread": width, "rounded": -width}
    return [
        *blink_events(motion, signals["eye_closure"], thresholds),
        *_strongest(motion, "brows", brows, thresholds.least_seconds),
        *_strongest(motion, "mouth", mouth, thresholds.least_seconds),
    ]


def blink_events(
    motion: Motion, closure: np.ndarray, thresholds: ExpressionThresholds
) -> list[Event]:
    least, longest = thresholds.blink_closure, thresholds.long_closure_seconds + 1e-6
    spans = excursions(motion, closure, reaches=least, stays=_STAYS_SHARE * least)
    is_brief = motion.seconds(spans) <= longest
    # Lids that stay half down are a squint or a look down. Then only shut eyes count.
    lowered = closure * spans[~is_brief].mask(len(closure))
    reaches = thresholds.shut_closure
    shut = excursions(motion, lowered, reaches=reaches, stays=_SHUT_STAYS_SHARE * reaches)
    spans = Spans.of_runs(
        spans[is_brief].mask(len(closure)) | shut.mask(len(closure)), motion.breaks
    )
    is_long = motion.seconds(spans) > longest
    return motion.events(
        "blinks",
        np.where(is_long, LONG_CLOSURE, BLINK),
        spans,
        speed=rate_of_change(motion, closure),
        confidence=motion.confidence(EXPRESSION.name),
        clarity=clarity(spans.max(closure), least),
    )


def _strongest(
    motion: Motion, tier: str, levels: dict[str, np.ndarray], least_seconds: float
) -> list[Event]:
    """`levels` are in units of their thresholds. A tier has no overlaps: the highest counts."""
    highest, confidence = (
        np.argmax(list(levels.values()), axis=0),
        motion.confidence(EXPRESSION.name),
    )
    events = []
    for index, (label, own) in enumerate(levels.items()):
        spans = excursions(
            motion,
            own * (highest == index),
            reaches=1,
            stays=_STAYS_SHARE,
            least_seconds=least_seconds,
        )
        events += motion.events(
            tier,
            label,
            spans,
            speed=rate_of_change(motion, own),
            confidence=confidence,
            clarity=clarity(spans.max(own), 1),
        )
    return sorted(events, key=lambda event: event.start)
