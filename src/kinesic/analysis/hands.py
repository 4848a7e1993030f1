"""When each hand moves, holds and rests."""

from dataclasses import dataclass

import numpy as np

from kinesic.analysis.events import Event, clarity
from kinesic.analysis.motion import BodyMotion, JointMotion
from kinesic.analysis.movements import MovementThresholds, moving_and_still, reach_of
from kinesic.analysis.rest import RestThresholds, lowest_seen, out_of_sight, resting
from kinesic.analysis.spans import Spans
from kinesic.core.channels import BODY
from kinesic.core.skeleton import WRISTS

SIDES = ("left", "right")
HAND_TIERS = {f"{side}_hand": wrist for side, wrist in zip(SIDES, WRISTS, strict=True)}


@dataclass(frozen=True)
class Hand:
    """One hand's phases, as flags for each frame. At most one of them is set."""

    side: str
    wrist: JointMotion
    moving: np.ndarray
    holding: np.ndarray
    resting: np.ndarray
    below: np.ndarray
    """It rests out of sight, below the picture or a table."""
    lost: np.ndarray
    """For too long to say what it does."""

    @property
    def confidence(self) -> np.ndarray:
        return self.wrist.body.motion.confidence(BODY.name, self.wrist.index)


def hands_of(body: BodyMotion, movements: MovementThresholds, rest: RestThresholds) -> list[Hand]:
    """The left and the right."""
    hands, motion, lowest = [], body.motion, lowest_seen(body)
    for side, wrist in zip(SIDES, map(body.joint, WRISTS), strict=True):
        moving, still = moving_and_still(wrist, movements)
        below, lost = out_of_sight(wrist, moving | still, lowest, rest)
        rests = resting(wrist, still, below, rest)
        holds = Spans.of_runs(still & ~rests & body.has_neck, motion.breaks)
        padded = np.pad(moving, 1)
        is_between = padded[holds.starts] & padded[holds.stops + 1]
        holds = holds[is_between | (motion.seconds(holds) >= movements.shortest_hold_seconds)]
        hands.append(Hand(side, wrist, moving, holds.mask(len(still)), rests, below, lost))
    return hands


def hand_events(hands: list[Hand], thresholds: MovementThresholds) -> list[Event]:
    motion, shortest = hands[0].wrist.body.motion, thresholds.shortest_hold_seconds
    events, confidences = [], [hand.confidence for hand in hands]
    for hand, confidence in zip(hands, confidences, strict=True):
        moves, holds = (Spans.of_runs(f, motion.breaks) for f in (hand.moving, hand.holding))
        clear_moves = np.minimum(
            clarity(reach_of(moves, hand.wrist.position), thresholds.least_reach_widths),
            clarity(moves.max(hand.wrist.speed), thresholds.least_speed),
        )
        for label, runs, clear in (
            ("movement", moves, clear_moves),
            ("hold", holds, clarity(motion.seconds(holds), shortest)),
        ):
            events += motion.events(
                f"{hand.side}_hand",
                label,
                runs,
                speed=hand.wrist.speed,
                confidence=confidence,
                clarity=clear,
                hand=hand.side,
            )
    left, right = hands
    rests = Spans.of_runs(left.resting & right.resting, motion.breaks)
    rests = rests[motion.seconds(rests) >= shortest - 1e-3]
    return events + motion.events(
        "rest",
        "rest",
        rests,
        speed=np.fmax(left.wrist.speed, right.wrist.speed),
        confidence=np.minimum(*confidences),
        clarity=clarity(motion.seconds(rests), shortest),
        hand="both",
    )
