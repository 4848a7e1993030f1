"""Each person's attention in a few figures, as a table and as text."""

from collections.abc import Iterator, Mapping

import numpy as np

from kinesic.analysis.attention import Attention
from kinesic.analysis.zones import UNKNOWN, Zones
from kinesic.io.table import Column

_EYE_DECIMALS = {"blinks": 0, "blinks_a_minute": 2, "long_closures": 0, "perclos": 4}


def summary_columns(people: Mapping[int, Attention], zones: Zones) -> list[Column]:
    """Those about the eyes are empty where the eyes were not measured."""
    everyone = list(people.values())
    looks = [_durations(one, "look_away") for one in everyone]
    figures = [
        ("duration", [sum(_durations(one, "glances")) for one in everyone], 3),
        ("share_away", [one.share_away for one in everyone], 4),
        ("share_unknown", [one.shares.get(UNKNOWN, 0) for one in everyone], 4),
        ("looks_away", list(map(len, looks)), 0),
        ("longest_look_away", [max(own, default=np.nan) for own in looks], 3),
    ]
    for name, decimals in _EYE_DECIMALS.items():
        figures.append((name, [getattr(one.eyes, name, np.nan) for one in everyone], decimals))
    seen = [one.eyes.share_seen if one.eyes else np.nan for one in everyone]
    figures.append(("share_eyes_seen", seen, 4))
    for zone in dict.fromkeys(zone.name for zone in zones.zones):
        glances = [len(_durations(one, "glances", zone)) for one in everyone]
        figures.append((f"share_at_{zone}", [one.shares.get(zone, 0) for one in everyone], 4))
        figures.append((f"glances_at_{zone}", glances, 0))
    columns = [Column(name, np.array(values, float), digits) for name, values, digits in figures]
    return [Column("person", np.array(list(people))), *columns]


def summary_lines(people: Mapping[int, Attention], zones: Zones) -> Iterator[str]:
    for person, attention in people.items():
        yield (
            f"Person {person}: away {attention.share_away:.1%} of the time, "
            f"unknown {attention.shares.get(UNKNOWN, 0):.1%}, looks away of over "
            f"{zones.look_away_seconds:g} s: {len(_durations(attention, 'look_away'))}"
        )
        if eyes := attention.eyes:
            yield (
                f"  Eyes closed {eyes.perclos:.1%} of the time that they were seen "
                f"({eyes.share_seen:.1%}), blinks: {eyes.blinks} "
                f"({eyes.blinks_a_minute:.1f} a minute), long closures: {eyes.long_closures}"
            )
        yield f"  {'zone':<20}{'share':>8}{'glances':>9}{'mean':>9}{'longest':>10}"
        for name, share in sorted(attention.shares.items(), key=lambda item: -item[1]):
            durations = _durations(attention, "glances", name)
            lengths = f"{sum(durations) / len(durations):>7.2f} s{max(durations):>8.2f} s"
            yield f"  {name:<20}{share:>8.1%}{len(durations):>9}{lengths}"


def _durations(attention: Attention, tier: str, label: str | None = None) -> list[float]:
    return [e.duration for e in attention.events if e.tier == tier and label in (None, e.label)]
