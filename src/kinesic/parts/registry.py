"""The parts that can be asked for by name."""

from collections.abc import Iterable

from kinesic.core.channels import Channel
from kinesic.core.errors import KinesicError
from kinesic.parts.face.part import FacePart
from kinesic.parts.hands.part import Hands
from kinesic.parts.part import Part

PARTS: list[type[Part]] = [Hands, FacePart]


def parts_named(names: Iterable[str]) -> tuple[type[Part], ...]:
    """In the order of `PARTS`, so that the order of the names does not change the result."""
    wanted, known = set(names), [part.name for part in PARTS]
    if unknown := wanted - set(known):
        raise KinesicError(f"there is no part {min(unknown)!r}: the parts are {known}")
    return tuple(part for part in PARTS if part.name in wanted)


def channels_of(parts: Iterable[type[Part]]) -> tuple[Channel, ...]:
    return tuple(channel for part in parts for channel in part.channels)
