"""The hands part: follow each hand from the last frame, or look for it where its arm ends."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from kinesic.core.hand import HANDS
from kinesic.core.picture import Picture
from kinesic.core.series import Series
from kinesic.core.skeleton import NOSE
from kinesic.core.warp import inside
from kinesic.models.model import ACCURATE, Model, OpenModel
from kinesic.parts.hands.arms import Arm, arms_of, grid_over
from kinesic.parts.hands.choose import Candidate, best_pair, candidate_of, is_settled, is_sure
from kinesic.parts.hands.framing import framing_of_points
from kinesic.parts.hands.joined import JoinedRunner
from kinesic.parts.hands.mend import mend_wrists
from kinesic.parts.landmarks import Framing, LandmarkReader, Landmarks
from kinesic.parts.part import Body, Memory, Part

_LEAST_CROP_WIDTHS = 0.4
"""Of a hand that points at the camera, the points lie far inside its outline."""
_MOST_MISFIT, _MOST_FIRST_MISFIT = 0.8, 0.25
_FRAMES_BETWEEN_CHECKS = 3
_FRAMES_BETWEEN_SEARCHES, _SEARCH_PARTS = 8, 5
"""For a hand that is not clearly at its wrist. After the first frame, each search covers one part
of the places around the body, so that no live frame is late."""
_HEAD_WIDTHS = 0.7
"""Hair passes for a hand too easily, so one by the head needs the body's wrist."""
_SEARCHES_REFINED, _LEAST_PRESENCE_TO_REFINE = 3, 0.4


@dataclass
class _LastFrame:
    hands: dict[str, Landmarks] = field(default_factory=dict)
    wrists: dict[str, np.ndarray] = field(default_factory=dict)
    answers: list[Landmarks] = field(default_factory=list)
    count: int = 0


class Hands(Part):
    name = "hands"
    channels = tuple(HANDS.values())
    relative_size = 0.5

    def __init__(self, open_model: OpenModel, *, accurate: bool, mirrored: bool) -> None:
        super().__init__(open_model, accurate=accurate, mirrored=mirrored)
        self.large = open_model(self.name, ACCURATE) if accurate else None
        both = self.model.with_runner(JoinedRunner(self.model, self.large)) if self.large else None
        self.reader = hand_reader(both or self.model)

    @property
    def models(self) -> dict[str, Model]:
        return super().models | ({"large hands model": self.large} if self.large else {})

    def estimate(self, image: Picture, body: Body, memory: Memory) -> list[Series]:
        last, arms = memory.get("last", _LastFrame()), arms_of(body, self.mirrored)
        candidates: dict[str, list[Candidate]] = {arm.side: [] for arm in arms}
        answers: list[Landmarks] = []
        most_misfit = _MOST_MISFIT if last.count else _MOST_FIRST_MISFIT

        def look(wanted: Sequence[tuple[Arm, Framing]], followed: Sequence[str] = ()) -> None:
            framings = [
                own if own.least_size else own._replace(least_size=_LEAST_CROP_WIDTHS * body.width)
                for _, own in wanted
            ]
            found = self.reader.settle(image, framings, last.answers, most_misfit)
            answers.extend(found)
            for (arm, _), own in zip(wanted, found, strict=True):
                if candidate := candidate_of(own, arm, image.size, arm.side in followed):
                    candidates[arm.side].append(candidate)

        followed = [arm for arm in arms if arm.side in last.hands]
        fresh = [arm for arm in arms if arm.has_wrist and arm.side not in last.hands]
        starts = [(arm, _followed(arm, last)) for arm in followed]
        look(starts + [(arm, arm.at_wrist()) for arm in fresh], list(last.hands))
        best = best_pair(candidates)
        # Following can get stuck on a hand that is seen the wrong way round.
        is_good = is_settled if last.count % _FRAMES_BETWEEN_CHECKS else is_sure
        if doubted := [a for a in followed if a.has_wrist and not is_good(best.get(a.side))]:
            look([(arm, arm.at_wrist()) for arm in doubted])
            best = best_pair(candidates)
        lost = [arm for arm in arms if not is_settled(best.get(arm.side))]
        if lost and last.count % _FRAMES_BETWEEN_SEARCHES == 0:
            seen = self._search(image, body, last.count // _FRAMES_BETWEEN_SEARCHES)
            look([(arm, own._replace(flip=arm.flip)) for arm in lost for own in seen])
            best = best_pair(candidates)

        hands = {side: candidate.hand for side, candidate in best.items()}
        wrists = {arm.side: arm.wrist for arm in arms}
        memory["last"] = _LastFrame(hands, wrists, answers, last.count + 1)
        if not last.count:  # A still has no neighbours to be smoothed with.
            hands = {side: self.reader.averaged(image, hand) for side, hand in hands.items()}
        return [self._series(side, hand, image) for side, hand in hands.items()]

    def _search(self, image: Picture, body: Body, turn: int) -> list[Framing]:
        """The likeliest places of a hand anywhere around the body, which may be wrong about it."""
        grid = [own for own in grid_over(body) if inside(np.array(own[:2]), image.size)]
        grid = grid[turn % _SEARCH_PARTS :: _SEARCH_PARTS] if turn else grid
        places: list[Framing] = []
        for hand in sorted(self.reader.read(image, grid), key=lambda hand: -hand.presence):
            is_new = all(math.dist(hand.fitted[:2], own[:2]) > own.size / 2 for own in places)
            is_at_head = math.dist(hand.fitted[:2], body.xy[NOSE]) < _HEAD_WIDTHS * body.width
            if hand.presence > _LEAST_PRESENCE_TO_REFINE and is_new and not is_at_head:
                places.append(hand.fitted)
        return places[:_SEARCHES_REFINED]

    def _series(self, side: str, hand: Landmarks, image: Picture) -> Series:
        points, confidence = hand.points.copy(), self.reader.confidence(hand)
        points[:, 2] -= points[0, 2]
        outside = ~inside(points, image.size)
        points[outside] = confidence[outside] = np.nan
        return Series.measured(HANDS[side], points, confidence)

    def mend(self, joints: Series, found: Mapping[str, Series]) -> None:
        mend_wrists(joints, [found[channel.name] for channel in self.channels])


def hand_reader(model: Model) -> LandmarkReader:
    return LandmarkReader(model, _framing_of)


def _framing_of(xy: np.ndarray, crop: Framing) -> Framing:
    return framing_of_points(xy, crop.flip)


def _followed(arm: Arm, last: _LastFrame) -> Framing:
    """Where the hand was, moved as its wrist has moved."""
    hand = last.hands[arm.side]
    across, down = np.nan_to_num(arm.wrist - last.wrists[arm.side]).tolist()
    moved = hand.fitted._replace(x=hand.fitted.x + across, y=hand.fitted.y + down)
    # A wrist that leaps has been mistaken, in one frame or the other.
    is_leap = max(abs(across), abs(down)) > arm.width
    return hand._replace(fitted=hand.fitted if is_leap else moved).next_framing()
