"""The large network's look at the mirror image of the people that a first network is unsure of."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kinesic.body.reader import PoseReader, Poses
from kinesic.body.visibility import doubt_of
from kinesic.core.picture import Picture
from kinesic.models.model import Model

_LEAST_PRESENCE = 0.003
_AGREEMENT_WIDTHS = 0.25


@dataclass(frozen=True)
class _Policy:
    least_doubt: float
    weight: float
    """Of the second opinion, against one for both."""


_POLICIES = {"body-pose": _Policy(0.12, 0.75), "body-accurate": _Policy(0.0, 0.5)}
"""By the first network's name. Users' own recipes may be for other footage, and run alone."""


class SecondOpinion:
    def __init__(self, model: Model, policy: _Policy) -> None:
        self.reader, self.policy = PoseReader(model), policy

    @classmethod
    def of(cls, first: Model, large: Model) -> "SecondOpinion | None":
        if (policy := _POLICIES.get(first.card.adapted_from or first.card.name)) is None:
            return None
        return cls(large if policy.least_doubt else first, policy)

    def zoom(self, first: PoseReader) -> float:
        """What a box must be scaled by, for this network's crop to span as much as the first's."""
        return first.crop.span / self.reader.crop.span

    def amend(
        self, poses: Poses, images: Sequence[Picture], boxes: np.ndarray, angle: float, flip: bool
    ) -> None:
        is_doubtful = doubt_of(poses, images[0].size) >= self.policy.least_doubt
        rows = np.flatnonzero(is_doubtful & (poses.presence > _LEAST_PRESENCE))
        if len(rows):
            asked = [images[row] for row in rows.tolist()]
            second = self.reader.read(asked, boxes[rows], angle, not flip).with_sides_exchanged()
            poses.put(rows, combined(poses[rows], second, self.policy.weight))


def combined(first: Poses, second: Poses, weight: float) -> Poses:
    """A joint on which they agree gets their mean. Of two distant ones, the surer stays."""

    def mean(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return a + weight * (b - a)

    widths = mean(first.widths, second.widths)
    own, other = (1 - weight) * first.confidence, weight * second.confidence
    agree = np.linalg.norm(second.xy - first.xy, axis=-1) < _AGREEMENT_WIDTHS * widths[:, None]
    share = np.where(agree, other / (own + other), other > own)
    return Poses(
        xy=first.xy + share[..., None] * (second.xy - first.xy),
        confidence=np.where(agree, own + other, np.maximum(own, other)),
        visible=mean(first.visible, second.visible),
        presence=mean(first.presence, second.presence),
        widths=widths,
        reach=second.reach,
    )
