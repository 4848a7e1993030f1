"""Curves over time, above a lane for each tier of events."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

from kinesic.analysis.events import Event
from kinesic.analysis.loudness import loudness_of
from kinesic.core.channels import Channel, Points, Position, Rotation
from kinesic.core.errors import KinesicError, naming_keywords
from kinesic.plots.figure import (
    GREY,
    INK,
    SIDE_COLOURS,
    SMALL_POINTS,
    Width,
    fits,
    journal_style,
    millimetres_of,
    new_figure,
)
from kinesic.plots.names import listed, one_of, plain, shortened, unit_of, with_unit, words_of
from kinesic.plots.subject import Subject
from kinesic.results.tracks import Tracks
from kinesic.sharing.footage import GivenPath, span_within

_UNITS: dict[type[Channel], str] = {Points: "pixels", Rotation: "degrees", Position: "mm"}
_QUANTITIES = {
    "pixels": "Position",
    "mm": "Position",
    "degrees": "Angle",
    "shoulder widths": "Distance",
}
_OTHER_COLOURS = (INK, "#009E73", "#CC79A7", "#D55E00")
_DASHES = ("-", (0, (4, 1.5)), (0, (1, 1)), (0, (5, 1.5, 1, 1.5)))
_PANEL_MM, _LANE_MM, _MARGIN_MM = 29, 4.6, 26
_MOST_CURVES, _MOST_TIERS, _LONGEST_NAME = 12, 20, 24
_LEGEND_INCHES = 1.3
_LOUDNESS = "loudness"


class _Curve(NamedTuple):
    name: str
    values: np.ndarray
    """One for each of the person's true frames."""
    unit: str
    quantity: str = ""
    """What it shares with the other curves on its axis."""


@naming_keywords()
@journal_style()
def curves(
    tracks: Tracks,
    *,
    curves: Sequence[str] = (),
    tiers: Sequence[str] = (),
    labels: Sequence[str] = (),
    start: float | None = None,
    end: float | None = None,
    person: int | None = None,
    annotations: GivenPath | None = None,
    thresholds: GivenPath | None = None,
    zones: GivenPath | None = None,
    recording: GivenPath | None = None,
    width: Width = "double",
    title: str | None = None,
) -> Figure:
    """Draw curves over time, with their events in lanes below. The first tier shades the curves.

    Args:
        tracks: Of a body or a head.
        curves: "left_hand", "right_hand" or "head" for a speed; "loudness"; or a column of the
            tracks, or of the hands' and the face's measures. By default, the hands' speeds.
        tiers: By default the gestures and each hand's phases, or a head's nods and shakes.
        labels: Shade only those of the first tier's events that have these texts.
        start: Begin at this second.
        end: Stop before this second.
        person: By default the first.
        annotations: An ELAN or TextGrid file to take tiers from, as well as kinesic's own.
        thresholds: A TOML file of thresholds for kinesic's own events.
        zones: A TOML file of where a head may point, for the tiers of attention.
        recording: For the loudness. By default, the one that the tracks name.
        width: "single" for 85 mm, "double" for 175 mm, or millimetres.
        title: Text above the figure.

    Returns:
        The figure, for `save`.

    Raises:
        KinesicError: If there is no such curve or tier, or no frame in the span.

    Example:
        >>> figure = plots.curves(tracks, curves=["right_hand", "right_wrist_y"], end=5)
    """
    width_mm, span = millimetres_of(width), span_within(tracks, start, end)
    if len(names := listed(curves)) > _MOST_CURVES or len(tiers := listed(tiers)) > _MOST_TIERS:
        raise KinesicError(f"a figure holds {_MOST_CURVES} curves and {_MOST_TIERS} tiers")
    subject = Subject(
        tracks, tiers, person=person, annotations=annotations, thresholds=thresholds, zones=zones,
        recording=recording,
    )  # fmt: skip
    names = names or (["right_hand", "left_hand"] if subject.motion.body else ["head"])
    panels: dict[str, list[_Curve]] = {}
    for curve in (_curve_named(subject, name) for name in names):
        panels.setdefault(curve.unit, []).append(curve)
    lanes, limits = subject.events, (span.start, span.end + 1 / tracks.timeline.rate)

    heights = [*[_PANEL_MM] * len(panels), _LANE_MM * len(lanes)]
    figure = new_figure(width_mm, sum(heights) + 10 + 2 * len(panels), title)
    *above, below = figure.subplots(len(heights), sharex=True, height_ratios=heights)
    motion = subject.motion
    frames = np.flatnonzero(span.holds(motion.time))
    shaded = [(e.start, e.duration) for _, e in _within(subject.labelled(listed(labels)), limits)]
    for axes, own in zip(above, panels.values(), strict=True):
        _draw_curves(axes, own, motion.time[frames], frames, np.flatnonzero(motion.breaks[frames]))
        axes.broken_barh(
            shaded,
            (0, 1),
            transform=axes.get_xaxis_transform(),
            color="#F0F0F0",
            linewidth=0,
            zorder=0,
        )
    _draw_lanes(below, subject, limits, (width_mm - _MARGIN_MM) / np.ptp(limits))
    below.set(xlim=limits, xlabel="Time (s)")
    figure.align_ylabels(above)
    return figure


def _curve_named(subject: Subject, name: str) -> _Curve:
    known: dict[str, Callable[[], _Curve]] = {
        own: partial(_Curve, own, speed.values, speed.unit, "Speed")
        for own, speed in subject.analysis.speeds.items()
    }
    known[_LOUDNESS] = partial(_loudness, subject)
    for channel in subject.tracks.channels:
        for group, columns in enumerate(channel.column_groups()):
            for at, own in enumerate(columns.values):
                known[own] = partial(_tracked, subject, channel, group, at)
    # These take long to work out.
    for column in subject.analysis.part_columns if name not in known else ():
        if column.values.dtype != object:
            known[column.name] = partial(_Curve, column.name, column.values, unit_of(column.name))
    return known[one_of(name, known, "curve")]()


def _tracked(subject: Subject, channel: Channel, group: int, at: int) -> _Curve:
    values = channel.to_cells(subject.motion.measured(channel.name))[:, group, at]
    return _Curve(channel.column_groups()[group].values[at], values, _UNITS.get(type(channel), ""))


def _loudness(subject: Subject) -> _Curve:
    if (loudness := loudness_of(subject.recording, subject.analysis.thresholds.loudness)) is None:
        raise KinesicError("the loudness needs a recording with sound: pass --recording")
    return _Curve(_LOUDNESS, loudness.at(subject.motion.time), "relative")


def _draw_curves(
    axes: Axes, curves: list[_Curve], time: np.ndarray, frames: np.ndarray, breaks: np.ndarray
) -> None:
    """No line is drawn across a cut or a gap."""
    used: list[str] = []
    for curve in curves:
        others = _OTHER_COLOURS[sum(c not in SIDE_COLOURS.values() for c in used) % 4]
        colour = SIDE_COLOURS.get(curve.name.partition("_")[0], others)
        dashes = _DASHES[used.count(colour) % len(_DASHES)]
        x, y = (np.insert(own, breaks, np.nan) for own in (time, curve.values[frames]))
        axes.plot(x, y, color=colour, linestyle=dashes, label=words_of(curve.name), gid=curve.name)
        used.append(colour)
    first, is_speed = curves[0], all(curve.quantity for curve in curves)
    if len(curves) == 1:
        words = f"{words_of(first.name)} {first.quantity.lower()}".strip()
    else:
        words = first.quantity if is_speed else _QUANTITIES.get(first.unit, "Value")
        columns = min(len(curves), int(axes.figure.bbox.width / axes.figure.dpi / _LEGEND_INCHES))
        axes.legend(ncols=columns, loc="lower right", bbox_to_anchor=(1, 1), borderaxespad=0)
    axes.set_ylabel(with_unit(words, first.unit, "\n"))
    if is_speed:
        axes.set_ylim(bottom=0)
    elif all(curve.name.endswith("_y") for curve in curves) and first.unit == "pixels":
        axes.invert_yaxis()


def _within(events: list[Event], limits: tuple[float, float]) -> list[tuple[int, Event]]:
    """With their numbers in the whole tier, by which `path` takes them."""
    numbered = enumerate(events, start=1)
    return [
        (n, event) for n, event in numbered if event.end > limits[0] and event.start < limits[1]
    ]


def _draw_lanes(
    axes: Axes, subject: Subject, limits: tuple[float, float], mm_a_second: float
) -> None:
    lanes = subject.events
    for lane, (name, events) in enumerate(lanes.items()):
        colour, shown = SIDE_COLOURS.get(name.partition("_")[0], GREY), _within(events, limits)
        # A hold is hollow, so that it can be told from a movement where no label fits.
        fills = ["white" if event.label == "hold" else to_rgba(colour, 0.3) for _, event in shown]
        bars = [(event.start, event.duration) for _, event in shown]
        axes.broken_barh(
            bars,
            (lane - 0.4, 0.8),
            facecolors=fills,
            edgecolor=colour,
            linewidth=0.5,
            gid=f"lane-{lane}",
        )
        for number, event in shown:
            first, last = max(event.start, limits[0]), min(event.end, limits[1])
            room_mm = (last - first) * mm_a_second
            label = plain(event.label)
            texts = (
                [f"{number}: {label}" if label else "", label, str(number)]
                if lane == 0
                else [label]
            )
            if fitting := [text for text in texts if text and fits(text, room_mm)]:
                axes.text(
                    (first + last) / 2,
                    lane + 0.03,
                    fitting[0],
                    ha="center",
                    va="center",
                    size=SMALL_POINTS,
                )
    names = [
        shortened(plain(name) if subject.is_own(name) else words_of(name), _LONGEST_NAME)
        for name in lanes
    ]
    axes.set_yticks(range(len(lanes)), names)
    axes.set_ylim(len(lanes) - 0.4, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
