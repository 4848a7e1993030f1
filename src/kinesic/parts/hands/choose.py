"""Which of the hands that were found belongs to which arm. Evidence is in log odds."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from kinesic.core.hand import BASE
from kinesic.core.warp import Size, inside
from kinesic.parts.hands.arms import Arm
from kinesic.parts.landmarks import Landmarks

LEAST_SIZE_PIXELS = 4.0
_LEAST_PRESENCE, _LEAST_SHARE_INSIDE = 0.1, 0.4
_SIZES_IN_WIDTHS = (0.1, 1.8)
_MOST_PRESENCE_EVIDENCE, _MOST_SIDE_EVIDENCE = 7.0, 2.0
_USUAL_WRIST_LOG_ODDS, _MOST_WRIST_LOG_ODDS = 2.5, 5.0
_FOLLOWED_ELSEWHERE_EVIDENCE, _FOUND_ELSEWHERE_EVIDENCE = -3.0, -11.5
"""Away from the body's wrist, or without one. A search also turns up ears and elbows."""
_POINTS_WEIGHT, _USUAL_POINTS_LOG_ODDS, _MOST_POINTS_LOG_ODDS = 1.5, 1.0, 4.0
_ON_FACE_WIDTHS, _NEW_ON_FACE_EVIDENCE = 0.3, -4.0
"""A face in profile between dark hair and a dark collar looks like a flat hand."""
_AT_WRIST_WIDTHS = 0.35
_SETTLED_EVIDENCE = 4.0
_SURE_CONFIDENCE = 0.9
"""A followed hand with less is also looked for at the body's wrist."""
_SAME_HAND_SIZES = 0.27


class Candidate(NamedTuple):
    hand: Landmarks
    evidence: float
    confidence: float
    """The mean of its points."""
    is_off_wrist: bool


def candidate_of(hand: Landmarks, arm: Arm, size: Size, followed: bool) -> Candidate | None:
    """None unless the evidence is for its being this arm's hand."""
    least, most = _SIZES_IN_WIDTHS
    if (
        hand.presence < _LEAST_PRESENCE
        or not max(least * arm.width, LEAST_SIZE_PIXELS) < hand.fitted.size < most * arm.width
        or inside(hand.points, size).mean() < _LEAST_SHARE_INSIDE
    ):
        return None
    base, is_right = hand.points[BASE, :2], float(hand.outputs["is_right"])
    confidence, nearness = float(hand.outputs["confidence"].mean()), 0.0
    if arm.has_wrist:
        nearness = 0.5 ** ((math.dist(base, arm.wrist) / arm.width / _AT_WRIST_WIDTHS) ** 4)
    is_off_wrist = arm.has_wrist and nearness < 0.5
    if nearness < 0.5 and not arm.can_reach(base):
        return None
    elsewhere = _FOLLOWED_ELSEWHERE_EVIDENCE if followed else _FOUND_ELSEWHERE_EVIDENCE
    of_wrist = max(_log_odds(arm.wrist_confidence, _MOST_WRIST_LOG_ODDS), 0) if arm.has_wrist else 0
    if followed:
        elsewhere -= of_wrist
    evidence = (
        _log_odds(hand.presence, _MOST_PRESENCE_EVIDENCE)
        + _POINTS_WEIGHT * (_log_odds(confidence, _MOST_POINTS_LOG_ODDS) - _USUAL_POINTS_LOG_ODDS)
        # A hand at its wrist is the arm's own, even if it looks like the other one.
        + _log_odds(is_right, _MOST_SIDE_EVIDENCE) * (1 - 0.7 * nearness)
        + elsewhere
        + nearness * (of_wrist - _USUAL_WRIST_LOG_ODDS - elsewhere)
    )
    if not followed and math.dist(hand.fitted[:2], arm.nose) < _ON_FACE_WIDTHS * arm.width:
        evidence += _NEW_ON_FACE_EVIDENCE
    return Candidate(hand, evidence, confidence, is_off_wrist) if evidence > 0 else None


def is_settled(candidate: Candidate | None) -> bool:
    if candidate is None or candidate.is_off_wrist:
        return False
    return candidate.evidence >= _SETTLED_EVIDENCE


def is_sure(candidate: Candidate | None) -> bool:
    return (
        candidate is not None and is_settled(candidate) and candidate.confidence >= _SURE_CONFIDENCE
    )


def best_pair(candidates: Mapping[str, Sequence[Candidate]]) -> dict[str, Candidate]:
    """At most one for each side, and never one hand for both."""
    pairs = itertools.product(*([*own, None] for own in candidates.values()))
    allowed = ((a, b) for a, b in pairs if not (a and b and _is_same_hand(a.hand, b.hand)))
    best = max(allowed, key=lambda pair: sum(own.evidence for own in pair if own))
    return {side: own for side, own in zip(candidates, best, strict=True) if own}


def _is_same_hand(a: Landmarks, b: Landmarks) -> bool:
    """Seen as a left and as a right one, a hand may get its fingers in opposite orders."""
    limit = _SAME_HAND_SIZES * max(a.fitted.size, b.fitted.size)
    if math.dist(a.fitted[:2], b.fitted[:2]) > 2 * limit:
        return False
    apart = np.linalg.norm(a.points[:, None, :2] - b.points[:, :2], axis=-1)
    nearest = max(apart.min(axis=0).mean(), apart.min(axis=1).mean())
    return bool(apart[BASE, BASE] < limit and nearest < limit / 2)


def _log_odds(chance: float, most: float) -> float:
    return max(-most, min(math.log((chance + 1e-6) / (1 - chance + 1e-6)), most))
