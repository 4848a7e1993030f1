"""Places without a hand that a trained model settles on, as the tracker would let it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from kinesic.core.hand import BASE
from kinesic.core.picture import Picture
from kinesic.io.pictures import read_picture
from kinesic.models.model import Model
from kinesic.parts.hands.part import hand_reader
from kinesic.parts.landmarks import Framing, LandmarkReader, Landmarks
from kinesic.training.tasks.hands.subjects import UNLABELLED
from kinesic.training.tasks.parts.augment import jittered
from kinesic.training.tasks.parts.pool import Subject

_MOST_PICTURES_OF_PEOPLE, _MOST_EMPTY_PICTURES, _STARTS_A_PICTURE = 12000, 1000, 8
_LEAST_PRESENCE, _CLEAR_OF_WRISTS_WIDTHS, _AT_HEAD_WIDTHS = 0.3, 0.65, 0.7
_SURELY_A_HAND = 0.93
"""The mean confidence above which it is more likely a bystander's hand that has no label."""


def false_hands(model: Path, subjects: Sequence[Subject], empty: Sequence[Path]) -> list[Subject]:
    """`empty` are pictures without people."""
    reader, rng = hand_reader(Model.open("hands", model)), np.random.default_rng(0)
    places = defaultdict(list)
    for subject in subjects:
        if "wrists" in subject.fields:
            places[subject.picture].append(subject)
    found: list[Subject] = []
    for file in _some(rng, list(places), _MOST_PICTURES_OF_PEOPLE):
        found += _among_people(reader, rng, _some(rng, places[file] * 2, _STARTS_A_PICTURE))
    for file in _some(rng, empty, _MOST_EMPTY_PICTURES):
        size = np.array((pixels := read_picture(file)).shape[1::-1])
        centres = size * rng.uniform(0.1, 0.9, (_STARTS_A_PICTURE, 2))
        starts = [
            Framing(x, y, size.min() * rng.uniform(0.08, 0.3), rng.uniform(0, 7))
            for x, y in centres
        ]
        hands = _settled(reader, rng, pixels, starts)
        found += [Subject(file, "", hand.framing, UNLABELLED, False) for hand in hands]
    return found


def _among_people(
    reader: LandmarkReader, rng: np.random.Generator, places: Sequence[Subject]
) -> Iterator[Subject]:
    """Half of the starts are beside the head, where hair and ears look most like a raised hand."""
    file, person = places[0].picture, places[0].fields
    wrists, width, nose = person["wrists"], person["width"], person["nose"]
    starts = [jittered(rng, own.framing, 0.3, 0.25, 3.0) for own in places]
    for index in range(0, len(starts), 2) if np.isfinite(nose).all() else ():
        across, down = rng.choice((-1, 1)) * rng.uniform(0.15, 0.5), rng.uniform(-0.1, 0.6)
        x, y = nose + width * np.array([across, down])
        starts[index] = Framing(x, y, 0.5 * width, rng.normal(0, 0.4), least_size=0.4 * width)
    for hand in _settled(reader, rng, read_picture(file), starts):
        own = np.array([hand.points[BASE, :2], hand.framing[:2]])
        is_near = np.linalg.norm(own[:, None] - wrists, axis=-1) < _CLEAR_OF_WRISTS_WIDTHS * width
        is_at_head = np.linalg.norm(own[1] - nose) < _AT_HEAD_WIDTHS * width
        if not is_near.any() and (is_at_head or hand.outputs["confidence"].mean() < _SURELY_A_HAND):
            yield Subject(file, "", hand.framing, UNLABELLED, False)


def _some(rng: np.random.Generator, items: Sequence, most: int) -> list:
    return [items[index] for index in rng.permutation(len(items))[:most]]


def _settled(
    reader: LandmarkReader, rng: np.random.Generator, pixels: np.ndarray, starts: list[Framing]
) -> Iterator[Landmarks]:
    either_side = [own._replace(flip=bool(rng.random() < 0.5)) for own in starts]
    hands = reader.settle(Picture.from_rgb(pixels), either_side)
    return (hand for hand in hands if hand.presence > _LEAST_PRESENCE)
