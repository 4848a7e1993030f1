"""All that is found in one person's motion: events, and curves over their frames."""

from collections.abc import Callable
from functools import cached_property, partial
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from kinesic.analysis.contact import contact_columns, contact_events, contact_tiers
from kinesic.analysis.doubt import doubt_events
from kinesic.analysis.events import Event
from kinesic.analysis.expression import expression_columns, expression_events, expression_tiers
from kinesic.analysis.gestures import GESTURES, excursions_of, gesture_events
from kinesic.analysis.hands import HAND_TIERS, Hand, hand_events, hands_of
from kinesic.analysis.handshape import handshape_columns
from kinesic.analysis.handshape_changes import handshape_events, handshape_tiers
from kinesic.analysis.kinematics import norms
from kinesic.analysis.motion import Motion
from kinesic.analysis.nods import nod_events, nod_tiers
from kinesic.analysis.thresholds import DEFAULTS, Thresholds
from kinesic.core.memory import release_free_memory
from kinesic.core.skeleton import NOSE
from kinesic.io.table import Column
from kinesic.results.tracks import Tracks


class Speed(NamedTuple):
    values: np.ndarray
    unit: str


class Analysis:
    """Each thing is worked out when it is first asked for."""

    def __init__(
        self, motion: Motion | Callable[[], Motion], thresholds: Thresholds = DEFAULTS
    ) -> None:
        self._make_motion = (lambda: motion) if isinstance(motion, Motion) else motion
        self.thresholds = thresholds

    @cached_property
    def motion(self) -> Motion:
        release_free_memory()
        motion = self._make_motion()
        release_free_memory()
        return motion

    @cached_property
    def hands(self) -> list[Hand]:
        """The left and the right, or none without a body."""
        body, thresholds = self.motion.body, self.thresholds
        return hands_of(body, thresholds.movements, thresholds.rest) if body else []

    @cached_property
    def excursions(self) -> list[np.ndarray]:
        return [excursions_of(hand, self.thresholds.gestures) for hand in self.hands]

    @cached_property
    def speeds(self) -> dict[str, Speed]:
        return speed_curves(self.motion)

    @cached_property
    def part_columns(self) -> list[Column]:
        """What the hands and the face show in each frame."""
        motion = self.motion
        return [*handshape_columns(motion), *contact_columns(motion), *expression_columns(motion)]

    def events(self) -> list[Event]:
        """In the order in which they begin."""
        motion, thresholds = self.motion, self.thresholds
        events = nod_events(motion, thresholds.nods)
        speeds = [speed.values for speed in self.speeds.values()]
        if motion.body:
            motion.body.forget(NOSE)
            gestures = gesture_events(self.hands, self.excursions, thresholds.gestures)
            events = gestures + hand_events(self.hands, thresholds.movements) + events
        events += handshape_events(motion, thresholds.handshape)
        events += contact_events(motion, thresholds.contact)
        events += expression_events(motion, thresholds.expression)
        events += doubt_events(motion, np.fmax(*speeds[:2]) if motion.body else speeds[0])
        return sorted(events, key=attrgetter("start"))

    def forget(self, motion_too: bool = False) -> None:
        """Free all that the table of frames does not need, and perhaps what it can make again."""
        for name in ("hands", "excursions", "speeds"):
            vars(self).pop(name, None)
        self.motion.forget()
        if motion_too:
            # The body refers back to its motion, which would keep both until a collection.
            vars(vars(self).pop("motion")).pop("body")
        release_free_memory()


def analyses_of(tracks: Tracks, thresholds: Thresholds = DEFAULTS) -> list[Analysis]:
    """One for each person. None takes memory until it is used."""
    people = tracks.people.tolist()
    return [Analysis(partial(Motion, tracks, person), thresholds) for person in people]


def events_of(motion: Motion, thresholds: Thresholds = DEFAULTS) -> list[Event]:
    return Analysis(motion, thresholds).events()


def tiers_of(motion: Motion) -> list[str]:
    hands = [GESTURES, *HAND_TIERS, "rest"] if motion.body else []
    parts = [*handshape_tiers(motion), *contact_tiers(motion)]
    return [*hands, *parts, *nod_tiers(motion), *expression_tiers(motion), "doubtful"]


def speed_curves(motion: Motion) -> dict[str, Speed]:
    """The curves to watch beside the video. The head's is the nose's, unless it has a rotation."""
    curves, rotation = {}, motion.head_rotation
    if motion.body:
        for name, joint in (HAND_TIERS | {"head": NOSE}).items():
            curves[name] = Speed(motion.body.joint(joint).speed, "shoulder widths/s")
    if rotation is not None:
        # Scaled like this, two matrices are as far apart as the small angle between them.
        speed = norms(motion.rates(rotation.reshape(-1, 9))[0]) * np.float32(180 / np.pi / 2**0.5)
        curves["head"] = Speed(speed, "degrees/s")
    return curves or {"head": Speed(np.full(len(motion.time), np.nan), "degrees/s")}
