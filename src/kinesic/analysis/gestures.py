"""Gesture units: from when a hand leaves rest until both hands are back.

This is Kendon's gesture unit, with the ends that Kita, van Gijn and van der Hulst give their
movement unit: it begins with the departure, and ends on arrival, before the hand has settled.
"""

from dataclasses import dataclass

import numpy as np

from kinesic.analysis.events import Event, clarity
from kinesic.analysis.hands import SIDES, Hand
from kinesic.analysis.kinematics import norms
from kinesic.analysis.movements import reach_of
from kinesic.analysis.rest import is_slack
from kinesic.analysis.spans import Spans

GESTURES = "gestures"
_DIP_SHARE = 0.5
"""Of an excursion's peak speed. Near its rest, a hand whose speed dips below this has arrived."""
_BATCH_FRAMES = 65_536
_LESSER_HAND_SHARE = 0.25
"""A hand takes part if it is active for this share of the time that the other is."""
_CUT_OFF_CLARITY = 0.5
"""Of a unit that is not seen to leave rest, or not to return."""


@dataclass(frozen=True)
class GestureThresholds:
    least_excursion_widths: float = 0.2
    """A hand that stays nearer to its rest only fidgets, or changes its resting place."""
    shortest_rest_seconds: float = 0.25
    """A shorter return to rest does not end the unit."""


def excursions_of(hand: Hand, thresholds: GestureThresholds) -> np.ndarray:
    """(frames,): 0 unless the hand is on an excursion from rest, and then how clear that is."""
    motion, at_rest = hand.wrist.body.motion, hand.resting | hand.below
    away = Spans.of_runs(~at_rest & ~hand.lost, motion.breaks)
    away = away[away.max(hand.moving) > 0]
    # What the hand does before each time away, and after it.
    has_before, has_after = ~motion.breaks[away.starts], ~np.append(motion.breaks, True)[away.stops]
    before, after = away.starts - has_before, away.stops - 1 + has_after
    seen = away.trimmed(np.isfinite(hand.wrist.speed))
    excursions = np.zeros(len(at_rest), np.float32)
    for batch in seen.batches(_BATCH_FRAMES):
        spans, clear = _excursions(hand, seen[batch], before[batch], after[batch], thresholds)
        excursions[spans.frames] = spans.repeated(clear)
    return excursions


def _excursions(
    hand: Hand, spans: Spans, before: np.ndarray, after: np.ndarray, thresholds: GestureThresholds
) -> tuple[Spans, np.ndarray]:
    """Those of these times away from rest that go far enough, and how clearly they do."""
    position, least = hand.wrist.position, thresholds.least_excursion_widths
    leaves, returns = (hand.resting[frames] | hand.below[frames] for frames in (before, after))
    first, last = position[spans.starts], position[spans.stops - 1]
    home_before = np.where((leaves | ~returns)[:, None], first, last)
    home_after = np.where(returns[:, None], last, home_before)
    path, packed = position[spans.frames], spans.packed
    homes = spans.repeated(home_before), spans.repeated(home_after)
    excursion = packed.max(_from_segment(path - homes[0], path - homes[1]))
    has_no_rest = ~leaves & ~returns
    excursion[has_no_rest] = reach_of(spans[has_no_rest], position)

    # Fidgeting, unclasping and settling are no part of it, and a dip in speed parts them from it.
    speed, is_held = hand.wrist.speed[spans.frames], hand.holding[spans.frames]
    is_dip = (speed <= np.roll(speed, 1)) & (speed <= np.roll(speed, -1))
    is_dip &= speed < _DIP_SHARE * spans.repeated(packed.max(speed))
    dips = np.r_[-1, spans.frames[is_dip], len(position)]
    is_whole, outs = leaves & returns, []
    for home in homes:
        is_far = (norms(path - home) >= least) | spans.repeated(has_no_rest)
        is_out = is_far & (is_held | ~is_slack(path, home, least))
        never_lifted = is_whole & (packed.max(is_out) == 0)
        outs.append(np.where(is_out | is_far & spans.repeated(never_lifted), spans.frames, np.nan))
    out, back = packed.min(outs[0]), packed.max(outs[1])
    departure, arrival = (
        dips[np.searchsorted(dips[:-1], out) - 1],
        dips[np.searchsorted(dips[:-1], back)],
    )
    trimmed = Spans(
        np.where(hand.resting[before], np.maximum(spans.starts, departure), spans.starts),
        np.where(hand.resting[after], np.minimum(spans.stops, arrival + 1), spans.stops),
    )
    is_kept = (excursion >= least) & np.isfinite(out + back)
    clear = clarity(excursion, least) * np.where(is_whole, 1, _CUT_OFF_CLARITY)
    return trimmed[is_kept], clear[is_kept]


def _from_segment(from_start: np.ndarray, from_end: np.ndarray) -> np.ndarray:
    """How far points are from line segments, given their offsets from both ends."""
    line = from_start - from_end
    along = np.einsum("ij,ij->i", from_start, line) / np.maximum(norms(line) ** 2, 1e-12)
    return norms(from_start - along.clip(0, 1)[:, None] * line)


def gesture_events(
    hands: list[Hand], excursions: list[np.ndarray], thresholds: GestureThresholds
) -> list[Event]:
    motion = hands[0].wrist.body.motion
    active = [excursion > 0 for excursion in excursions]
    either = active[0] | active[1]
    rests = Spans.of_runs(~either)
    rests = rests[(rests.starts > 0) & (rests.stops < len(either))]
    brief = rests[motion.seconds(rests) < thresholds.shortest_rest_seconds - 1e-3]
    units = Spans.of_runs(either | brief.mask(len(either)), motion.breaks).trimmed(either)

    taking_part = hands_taking_part(units, active)
    is_left = units[leading_hands(units, hands, taking_part) == SIDES[0]].mask(len(either))
    left, right = hands
    return motion.events(
        GESTURES,
        "gesture",
        units,
        speed=np.where(is_left, left.wrist.speed, right.wrist.speed),
        confidence=np.where(is_left, left.confidence, right.confidence),
        clarity=units.max(np.maximum(*excursions)),
        hand=taking_part,
    )


def hands_taking_part(spans: Spans, active: list[np.ndarray]) -> np.ndarray:
    """For each span: left, right, both or "", from where each hand is `active`."""
    left, right = (np.nan_to_num(spans.sum(flags)) for flags in active)
    least = np.maximum(_LESSER_HAND_SHARE * np.maximum(left, right), 1)
    return np.array(["", *SIDES, "both"], object)[(left >= least) + 2 * (right >= least)]


def leading_hands(spans: Spans, hands: list[Hand], taking_part: np.ndarray) -> np.ndarray:
    """The side that takes part, or else the one that goes further. It is "" if neither is seen."""
    is_open = ~np.isin(taking_part, SIDES)
    undecided, leading = spans[is_open], taking_part.copy()
    left, right = (np.nan_to_num(undecided.sum(hand.wrist.speed), nan=-1) for hand in hands)
    sides = np.array([*SIDES, ""], object)
    leading[is_open] = sides[np.where(np.maximum(left, right) < 0, -1, right >= left)]
    return leading
