"""Tiers that people have coded, whichever tool they used."""

import unicodedata
from dataclasses import dataclass, field
from typing import NamedTuple


def plain_label(text: str) -> str:
    """Without outer spaces, and with accents stored one way, so that equal labels are equal."""
    return unicodedata.normalize("NFC", text).strip()


class Annotation(NamedTuple):
    label: str
    start: float
    end: float
    """A point ends where it starts."""


@dataclass(frozen=True)
class OwnTier:
    name: str
    annotations: list[Annotation]
    """In order, with the seconds that their tool shows."""
    origin: float = 0.0
    """What to add for the media's clock."""
    participant: str = ""
    related: dict[str, list[str]] = field(default_factory=dict)
    """By each tier above or below this one: its text at each annotation."""
