"""Where each hand spends its time, over McNeill's gesture space."""

from collections.abc import Iterable, Sequence

import numpy as np
from matplotlib import patheffects
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.patches import Ellipse, Rectangle

from kinesic.analysis.events import Event
from kinesic.analysis.gesture_space import RINGS
from kinesic.analysis.motion import Motion
from kinesic.core.errors import KinesicError, naming_keywords
from kinesic.core.skeleton import NECK_TO_NOSE, SHOULDERS, TORSO, WRISTS
from kinesic.plots.figure import (
    GREY,
    INK,
    SMALL_POINTS,
    Width,
    journal_style,
    millimetres_of,
    new_figure,
)
from kinesic.plots.names import listed, with_unit
from kinesic.plots.subject import Subject
from kinesic.results.tracks import Tracks
from kinesic.sharing.footage import GivenPath

_UNIT, _CELL_WIDTHS = "shoulder widths", 0.1
_EDGES = np.arange(-40, 41) * _CELL_WIDTHS
"""Of the cells, both to the person's left and upwards from the neck."""
_LEAST_SHOWN = (1.3, -1.8, 1.1)
"""To each side, and the bottom and the top."""
_SIDES = dict(zip(("left", "right"), WRISTS, strict=True))


@naming_keywords()
def space(
    tracks: Tracks | Iterable[Tracks],
    *,
    tier: str | None = None,
    labels: Sequence[str] = (),
    all_frames: bool = False,
    person: int | None = None,
    annotations: GivenPath | None = None,
    thresholds: GivenPath | None = None,
    width: Width = "double",
    title: str | None = None,
) -> Figure:
    """Draw a heat map of where each wrist is during gestures, against the trunk.

    Args:
        tracks: Of one recording, or of several, whose seconds are pooled.
        tier: Count the frames within its events. By default "gestures".
        labels: Count only the events with these texts.
        all_frames: Count every frame instead, rest too.
        person: By default the first in each.
        annotations: An ELAN or TextGrid file to take the tier from, for one recording.
        thresholds: A TOML file of thresholds for kinesic's own events.
        width: "single" for 85 mm, "double" for 175 mm, or millimetres.
        title: Text above the figure.

    Returns:
        The figure, for `save`.

    Raises:
        KinesicError: If the tracks have no body, or no wrist is seen in any event.

    Example:
        >>> figure = plots.space(tracks)
    """
    occupancy = Occupancy(tier, listed(labels), all_frames)
    for count, own in enumerate([tracks] if isinstance(tracks, Tracks) else tracks):
        if count and annotations:
            raise KinesicError("--annotations go with one recording")
        occupancy.add(
            Subject(
                own, occupancy.tiers, person=person, annotations=annotations, thresholds=thresholds
            )
        )
    return occupancy.figure(width, title)


class Occupancy:
    """Each wrist's seconds in each cell. Recordings are added in turn, so a study may be large."""

    def __init__(self, tier: str | None, labels: Sequence[str], all_frames: bool) -> None:
        if (tier or labels) and all_frames:
            raise KinesicError("--all-frames goes with no tier and no label")
        self.tiers, self.labels, self.all_frames = [tier] if tier else [], labels, all_frames
        self.seconds = {side: np.zeros((len(_EDGES) - 1,) * 2) for side in ("right", "left")}

    def add(self, subject: Subject) -> None:
        events = None if self.all_frames else subject.labelled(self.labels)
        for side, own in _seconds_in_cells(subject.motion, events).items():
            self.seconds[side] += own

    def figure(self, width: Width, title: str | None) -> Figure:
        if not any(own.any() for own in self.seconds.values()):
            which = f"labelled {' or '.join(self.labels)}" if self.labels else "of the tier"
            hint = "" if self.all_frames else f" in any event {which}: try --all-frames"
            raise KinesicError(f"no wrist is seen{hint}")
        return _heat_maps(self.seconds, millimetres_of(width), title)


@journal_style()
def _heat_maps(seconds: dict[str, np.ndarray], width_mm: float, title: str | None) -> Figure:
    shares = {side: 100 * own / (own.sum() or 1) for side, own in seconds.items()}
    reach, bottom, top = _limits(sum(shares.values(), np.zeros(1)))
    is_wide = width_mm > 120
    panel_mm = (width_mm - (32 if is_wide else 14)) / 2
    height_mm = panel_mm * (top - bottom) / (2 * reach) + (15 if is_wide else 29)
    figure = new_figure(width_mm, height_mm, title)
    panels = figure.subplots(1, 2, sharex=True, sharey=True)
    norm = PowerNorm(0.5, 0, max(own.max() for own in shares.values()))
    for axes, (side, own) in zip(panels, shares.items(), strict=True):
        extent = _EDGES[0], _EDGES[-1], _EDGES[0], _EDGES[-1]
        cells = np.ma.masked_equal(own, 0)
        mesh = axes.imshow(
            cells, "YlGnBu", norm, origin="lower", extent=extent, interpolation="none"
        )
        _draw_person_and_zones(axes, is_wide * (1 if side == "right" else -1))
        axes.set(xlim=(-reach, reach), ylim=(bottom, top))
        axes.set_title(f"{side.capitalize()} wrist, {seconds[side].sum():,.1f} s")
        axes.set_xlabel(with_unit("To the person's left", _UNIT, " " if is_wide else "\n"))
    panels[0].set_ylabel(with_unit("Above the neck", _UNIT, " " if is_wide else "\n"))
    where = {"location": "right", "pad": 0.02} if is_wide else {"location": "bottom"}
    bar = figure.colorbar(mesh, ax=panels, aspect=30, shrink=0.85, **where)
    bar.set_label("Share of that wrist's time (% a cell)")
    return figure


def _seconds_in_cells(motion: Motion, events: list[Event] | None) -> dict[str, np.ndarray]:
    """Within the events in which each hand takes part, or without any, in all frames."""
    if (body := motion.body) is None:
        raise KinesicError("gesture space needs a body, which these tracks lack")
    left, right = body.pixels_of(SHOULDERS)[..., 0].T
    # Somebody who is seen from behind, or in a mirror, is turned to face the reader.
    leftwards, seconds = np.where(left < right, -1, 1), {}
    for side, wrist in _SIDES.items():
        counted = np.full(len(motion.time), events is None)
        for event in events or ():
            if event.hand in (side, "both", ""):
                counted[motion.frames_of(event)] = True
        x, down = body.joint(wrist).position.T
        counted &= body.has_neck & np.isfinite(x)
        up, across = np.array([-down, leftwards * x])[:, counted].clip(_EDGES[0], _EDGES[-1])
        weights = (motion.ends - motion.time)[counted]
        seconds[side] = np.histogram2d(up, across, bins=_EDGES, weights=weights)[0]
    return seconds


def _limits(shares: np.ndarray) -> tuple[float, float, float]:
    """As `_LEAST_SHOWN`, and wider to hold all but a stray thousandth of the time at each side."""
    lows, highs = [], []
    for along in (shares.sum(axis=0), shares.sum(axis=1)):
        first, last = np.searchsorted(along.cumsum() / along.sum(), (0.001, 0.999))
        lows.append(_EDGES[first] - _CELL_WIDTHS)
        highs.append(_EDGES[last + 1] + _CELL_WIDTHS)
    reach, bottom, top = _LEAST_SHOWN
    return max(reach, -lows[0], highs[0]), min(bottom, lows[1]), max(top, highs[1])


def _draw_person_and_zones(axes: Axes, named_side: int) -> None:
    """Zones are named at their right (1), their left (-1), or not at all (0)."""
    axes.add_patch(Ellipse((0, NECK_TO_NOSE), 0.44, 0.62, fill=False, color=GREY, linewidth=0.8))
    trunk = [(-0.36, -TORSO), (-0.5, -0.12), (-0.44, 0), (-0.12, 0.14), (-0.11, 0.29)]
    for side in (-1, 1):
        axes.plot(*(np.array(trunk) * (side, 1)).T, color=GREY, linewidth=0.8)
    halo = [patheffects.withStroke(linewidth=1.3, foreground="white")]
    for name, (half, top, bottom) in RINGS.items():
        box = Rectangle((-half, -bottom), 2 * half, bottom - top, fill=False, color=INK)
        axes.add_patch(box).set(linewidth=0.5, linestyle=(0, (4, 2)), path_effects=halo)
        if named_side:
            corner = named_side * (half - 0.04), -top - 0.04
            align = "right" if named_side > 0 else "left"
            axes.text(*corner, name.replace("-", "-\n"), ha=align, va="top", size=SMALL_POINTS)
