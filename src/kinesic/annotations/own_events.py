"""The user's annotations as events on the tracks' clock, of the person and hand they are about."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from kinesic.analysis.event_table import event_blocks
from kinesic.analysis.events import Event
from kinesic.analysis.gestures import hands_taking_part, leading_hands
from kinesic.analysis.loudness import Loudness
from kinesic.analysis.measures import Analysis
from kinesic.analysis.spans import Spans, at_frames
from kinesic.annotations.coding import OwnTier
from kinesic.io.growing_table import beside
from kinesic.io.table import Column

_SIDE_IN_NAME = {
    "left": re.compile(r"(?<![a-z])(lh|left[\W_]*(hand|arm)s?)(?![a-z])"),
    "right": re.compile(r"(?<![a-z])(rh|right[\W_]*(hand|arm)s?)(?![a-z])"),
}
"""A bare "left" may as well be where the speaker sits."""


def times_of(tier: OwnTier, media_offset: float) -> tuple[np.ndarray, np.ndarray]:
    """The starts and the ends, on the tracks' clock."""
    times = np.array([annotation[1:] for annotation in tier.annotations]).reshape(-1, 2)
    starts, ends = (times + tier.origin - media_offset).round(6).T
    return starts, ends


def named_person(tier: OwnTier) -> int | None:
    """For a tier that is named as ours are."""
    matches = (re.match(r"person(\d{1,7})(_|$)", text) for text in (tier.name, tier.participant))
    return next((int(match[1]) for match in matches if match), None)


def likeliest_person(
    analyses: Sequence[Analysis], starts: np.ndarray, ends: np.ndarray
) -> Analysis:
    """The one who has a hand or a head that moves most during these spans, and least outside."""

    def agreement(analysis: Analysis) -> float:
        motion = analysis.motion
        is_coded = motion.spans_of(starts, ends).mask(len(motion.time))
        speeds = [np.sqrt(np.nan_to_num(speed.values)) for speed in analysis.speeds.values()]
        analysis.forget()
        if not is_coded.any():
            return -np.inf
        # A correlation, which counts for more the more of the spans the person is there for.
        deviation = is_coded - is_coded.mean()
        return max(float(deviation @ speed / (speed.std() + 1e-6)) for speed in speeds)

    return max(analyses, key=agreement)


def own_events(
    analysis: Analysis, tier: OwnTier, media_offset: float, hand: str | None = None
) -> list[Event]:
    """`hand` is left or right. By default it is the one that the tier names, or that is active."""
    motion, (starts, ends) = analysis.motion, times_of(tier, media_offset)
    spans = motion.spans_of(starts, ends)
    sides = np.full(len(spans), "", object)
    if analysis.hands:
        hand = hand or _named_side(tier.name)
        sides[:] = hand or _active_sides(analysis, spans)
        is_left = leading_hands(spans, analysis.hands, sides) == "left"
        peaks = np.where(is_left, *(spans.argmax(h.wrist.speed) for h in analysis.hands))
        confidence = np.where(is_left, *(spans.mean(h.confidence) for h in analysis.hands))
    else:
        peaks = spans.argmax(analysis.speeds["head"].values)
        confidence = spans.mean(motion.confidence(next(iter(motion.tracks.series))))
    fields = (starts, ends, np.nan_to_num(confidence), at_frames(motion.time, peaks), sides)
    rows = zip(tier.annotations, *(values.tolist() for values in fields), strict=True)
    return [Event(motion.person, tier.name, annotation.label, *row) for annotation, *row in rows]


def _named_side(name: str) -> str | None:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()
    sides = [side for side, pattern in _SIDE_IN_NAME.items() if pattern.search(words)]
    return sides[0] if len(sides) == 1 else None


def _active_sides(analysis: Analysis, spans: Spans) -> np.ndarray:
    """Those that are away from rest, or if neither is, those that move."""
    away = hands_taking_part(spans, [excursion > 0 for excursion in analysis.excursions])
    moving = hands_taking_part(spans, [hand.moving for hand in analysis.hands])
    return np.where(away == "", moving, away)


def own_blocks(
    analysis: Analysis, tier: OwnTier, events: list[Event], loudness: Loudness | None
) -> Iterator[list[Column]]:
    """The table of these events, with the times that their tool shows and the related tiers."""
    starts, ends = times_of(tier, tier.origin)
    added = [Column("annotation_start", starts, 3), Column("annotation_end", ends, 3)]
    added += [Column(name, np.array(texts, object)) for name, texts in tier.related.items()]
    first = 0
    for columns in event_blocks(analysis, events, loudness, are_own=True):
        rows = slice(first, first := first + len(columns[0].values))
        own = (Column(column.name, column.values[rows], column.decimals) for column in added)
        yield [*columns, *beside(columns, own, "tier_")]
