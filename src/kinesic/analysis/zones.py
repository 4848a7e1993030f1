"""Where a head may point, by name. Angles are degrees from its resting direction."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from kinesic.core.errors import KinesicError
from kinesic.core.rotation import from_angles
from kinesic.core.version import check_version

VERSION = 1
UNKNOWN, AWAY = "unknown", "away"
_KEYS = {"name", "yaw", "pitch", "centre", "radius", "attentive"}


@dataclass(frozen=True)
class Zone:
    """A box of yaw and pitch, or a cone if it has a radius."""

    name: str
    attentive: bool
    yaw: tuple[float, float] = (-180, 180)
    pitch: tuple[float, float] = (-90, 90)
    centre: tuple[float, float] = (0, 0)
    radius: float = 180

    def holds(self, ahead: np.ndarray) -> np.ndarray:
        """`ahead` is the third column of each rotation."""
        yaw = np.degrees(np.arctan2(ahead[:, 0], ahead[:, 2]))
        pitch = np.degrees(np.arcsin(-ahead[:, 1].clip(-1, 1)))
        inside = (
            ahead @ from_angles(*self.centre, 0)[:, 2] >= np.cos(np.radians(self.radius)) - 1e-6
        )
        for angle, (low, high) in ((yaw, self.yaw), (pitch, self.pitch)):
            inside &= (angle >= low) & (angle <= high)
        return inside


@dataclass(frozen=True)
class Zones:
    zones: tuple[Zone, ...] = (Zone("road", attentive=True, radius=20),)
    look_away_seconds: float = 2.0

    @property
    def attentive(self) -> set[str]:
        return {zone.name for zone in self.zones if zone.attentive}

    def names_of(self, rotation: np.ndarray) -> np.ndarray:
        """The first zone that each head points into, or AWAY, or UNKNOWN for NaN."""
        ahead = rotation[:, :, 2]
        names = np.where(np.isnan(ahead[:, 0]), UNKNOWN, AWAY).astype(object)
        for zone in reversed(self.zones):
            names[zone.holds(ahead)] = zone.name
        return names

    @classmethod
    def read(cls, path: Path | None) -> "Zones":
        if path is None:
            return cls()
        try:
            fields = _lowered(tomllib.loads(path.read_text(encoding="utf-8-sig")))
            if not fields:
                raise ValueError("it is empty")
            check_version(fields.pop("version", VERSION), VERSION, path)
            seconds = float(fields.pop("look_away_seconds", cls.look_away_seconds))
            listed = fields.pop("zone", [])
            if fields or not 0 < seconds < np.inf or not isinstance(listed, list):
                raise ValueError("expected [[zone]] tables, and look_away_seconds above 0")
            zones = cls(tuple(_zone(_lowered(table)) for table in listed) or cls.zones, seconds)
        except (ValueError, TypeError, AttributeError, RecursionError) as error:
            raise KinesicError(f"cannot read the zones in {path}: {error}") from error
        if not zones.attentive:
            raise KinesicError(f"{path} has no zone with attentive = true")
        if zones.attentive & {zone.name for zone in zones.zones if not zone.attentive}:
            raise KinesicError(f"{path} has two zones of one name, and only one is attentive")
        return zones


def _lowered(table: dict[str, Any]) -> dict[str, Any]:
    return {re.sub("^center$", "centre", key.strip().lower()): v for key, v in table.items()}


def _zone(fields: dict[str, Any]) -> Zone:
    name = str(fields.get("name", "")).strip()
    if (
        not name
        or re.search(r"[\x00-\x1f\x7f-\x9f\ufffe\uffff]", name)
        or name.lower() in (UNKNOWN, AWAY)
    ):
        raise ValueError(f"each zone needs a name on one line, other than {UNKNOWN} and {AWAY}")
    if stray := fields.keys() - _KEYS:
        raise ValueError(f"{name} has the unknown key {min(stray)}")
    if not fields.keys() & {"yaw", "pitch", "radius"} or ("centre" in fields) > (
        "radius" in fields
    ):
        raise ValueError(f"{name} needs yaw and pitch, or a radius")
    attentive = fields.get("attentive", name.lower() == "road")
    pairs: dict[str, Any] = {k: fields[k] for k in ("yaw", "pitch", "centre") if k in fields}
    for key, pair in pairs.items():
        if not (isinstance(pair, list) and len(pair) == 2 and all(map(_is_angle, pair))):
            raise ValueError(f"{name}: {key} takes two angles in degrees, such as [-20, 20]")
        pairs[key] = tuple(pair if key == "centre" else sorted(pair))
    if not isinstance(attentive, bool):
        raise ValueError(f"{name}: attentive takes true or false, without quotes")
    if not (_is_angle(radius := fields.get("radius", 180)) and radius > 0):
        raise ValueError(f"{name}: radius takes up to 180 degrees, without quotes")
    return Zone(name, attentive, radius=radius, **pairs)


def _is_angle(value: object) -> bool:
    return isinstance(value, int | float) and abs(value) <= 180
