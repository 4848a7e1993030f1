"""A gesture's path over one of its frames."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib import patheffects
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from kinesic.analysis.events import Event
from kinesic.core.errors import KinesicError, naming_keywords
from kinesic.core.recording import Span
from kinesic.core.series import points_among
from kinesic.core.warp import Size
from kinesic.plots.figure import (
    GREY,
    INK,
    SIDE_COLOURS,
    SMALL_POINTS,
    Width,
    journal_style,
    millimetres_of,
    new_figure,
)
from kinesic.plots.names import listed, one_of, words_of
from kinesic.plots.subject import Subject
from kinesic.results.canvas import Canvas
from kinesic.results.draw import LEFT, RIGHT, Strokes, is_outline, strokes_of
from kinesic.results.tracks import Tracks
from kinesic.sharing.footage import GivenPath, frames_beside, open_recording, span_within, widened
from kinesic.sharing.hide import Hider, covered_strokes

SHOWN, HIDDEN, NONE = FRAMES = ("shown", "hidden", "none")
_OTHER_COLOURS = ("#009E73", "#CC79A7", "#D55E00", "#56B4E9")
_MARKERS = "osD^vP"
_HALO = [patheffects.withStroke(linewidth=2.8, foreground="white")]
_MOST_FRAMES_MARKED = 300
_FLATTEST, _TALLEST = 0.6, 1.15
"""The picture's height over its width."""
_ARROW_SPACING = 0.3
"""Of the picture's width, along the path."""


@naming_keywords()
@journal_style()
def path(
    tracks: Tracks,
    *,
    event: int | None = None,
    tier: str | None = None,
    start: float | None = None,
    end: float | None = None,
    points: Sequence[str] = (),
    at: float | None = None,
    frame: str = SHOWN,
    person: int | None = None,
    annotations: GivenPath | None = None,
    thresholds: GivenPath | None = None,
    recording: GivenPath | None = None,
    width: Width = "single",
    title: str | None = None,
) -> Figure:
    """Draw a gesture's path over one of its frames, with a dot for each frame.

    Args:
        tracks: Of a body.
        event: Which of the tier's events, counted from 1.
        tier: By default "gestures".
        start: In place of an event, the second at which to begin.
        end: And that before which to stop.
        points: Names such as "right_index_tip". By default, the wrists that make the gesture.
        at: The second of the frame. By default, when the path is furthest from its beginning.
        frame: "shown"; "hidden" for faces covered; or "none" for the skeleton in its place.
        person: By default the first.
        annotations: An ELAN or TextGrid file to take the tier from.
        thresholds: A TOML file of thresholds for kinesic's own events.
        recording: By default, the one that the tracks name.
        width: "single" for 85 mm, "double" for 175 mm, or millimetres.
        title: Text above the figure.

    Returns:
        The figure, for `save`.

    Raises:
        KinesicError: If there is no such event, nothing is seen in it, or the recording is missing.

    Example:
        >>> figure = plots.path(tracks, start=1, end=2.5, points=["right_wrist"])
    """
    width_mm, frame = millimetres_of(width), one_of(frame, FRAMES, "kind of frame")
    check_choice(event, start, end, bool(tier or annotations))
    subject = Subject(
        tracks, [tier] if tier else [], person=person, annotations=annotations,
        thresholds=thresholds, recording=recording,
    )  # fmt: skip
    chosen = _chosen_event(subject, event, start, end)
    sides = [chosen.hand] if chosen.hand in SIDE_COLOURS else list(SIDE_COLOURS)
    rows = tracks.rows_of(subject.motion.person)
    rows = rows[Span(chosen.start, chosen.end).holds(tracks.time[tracks.row_frame[rows]])]
    paths = _paths(tracks, rows, listed(points) or [f"{side}_wrist" for side in sides])
    row = _row_to_show(subject, rows, paths, at)
    index = int(tracks.row_frame[row])
    for xy in paths.values():
        xy[tracks.shot[tracks.row_frame[rows]] != tracks.shot[index]] = np.nan

    picture, strokes = _picture(subject, row, frame)
    body = subject.motion.body
    scale = float(body.scale[subject.motion.shown_at(np.array([index]))[0]]) if body else np.nan
    skeletons = [series.values[row, :, :2] for _, series in points_among(tracks.series.values())]
    size = None if picture is None else picture.shape[1::-1]
    left, top, right, bottom = _window(np.vstack([*skeletons, *paths.values()]), scale, size)
    legend_mm = 7 + 4 * -(-(len(paths) + 1) // 3)
    figure = new_figure(
        width_mm, (width_mm - 2) * (bottom - top) / (right - left) + legend_mm, title
    )
    axes = figure.subplots()
    if picture is not None:
        # What is cut off must not be in the file: a PDF would only hide it.
        extent = left - 0.5, right - 0.5, bottom - 0.5, top - 0.5
        axes.imshow(picture[top:bottom, left:right], extent=extent, interpolation="none")
    _draw_skeletons(axes, strokes, picture is None)
    handles = _draw_paths(axes, paths, right - left)
    axes.set(xlim=(left - 0.5, right - 0.5), ylim=(bottom - 0.5, top - 0.5), aspect="equal")
    axes.set_axis_off()
    times = f"{chosen.start:.2f}\N{EN DASH}{chosen.end:.2f} s, frame at {tracks.time[index]:.2f} s"
    axes.set_title(times, size=SMALL_POINTS, pad=3)
    if scale > 0:
        _draw_scale(axes, scale / (right - left))
    figure.legend(handles=handles, loc="outside lower center", ncols=3, borderpad=0)
    return figure


def check_choice(event: int | None, start: float | None, end: float | None, has_tier: bool) -> None:
    if event is None and (has_tier or (start, end) == (None, None)):
        raise KinesicError("say which gesture to draw, with --event or else with --start and --end")
    if event is not None and (start, end) != (None, None):
        raise KinesicError("--event and a span with --start or --end exclude each other")


def _chosen_event(
    subject: Subject, number: int | None, start: float | None, end: float | None
) -> Event:
    if number is None:
        span = span_within(subject.tracks, start, end)
        return Event(subject.motion.person, "", "", span.start, span.end)
    name, events = subject.first_tier
    if not 1 <= number <= len(events):
        raise KinesicError(f"there is no event {number}: the tier {name} has {len(events)}, from 1")
    return events[number - 1]


def _paths(tracks: Tracks, rows: np.ndarray, names: Iterable[str]) -> dict[str, np.ndarray]:
    """(rows + gaps, 2) for each point that is seen at all. What was filled in is left out."""
    known = {
        name: (series, at)
        for channel, series in points_among(tracks.series.values())
        for at, name in enumerate(channel.skeleton.names)
    }
    if not known:
        raise KinesicError("a path needs points in the picture, which these tracks lack")
    paths = {}
    for name in [one_of(name, known, "point") for name in names]:
        series, at = known[name]
        paths[name] = np.where(series.filled[rows, at, None], np.nan, series.values[rows, at, :2])
    if not (seen := {name: xy for name, xy in paths.items() if np.isfinite(xy).any()}):
        raise KinesicError(f"{' and '.join(paths)} cannot be seen in that span")
    return seen


def _row_to_show(
    subject: Subject, rows: np.ndarray, paths: dict[str, np.ndarray], at: float | None
) -> int:
    time = subject.tracks.time[subject.tracks.row_frame[rows]]
    if at is None:
        reach = [np.hypot(*(xy - xy[np.isfinite(xy[:, 0]).argmax()]).T) for xy in paths.values()]
        return int(rows[np.nanargmax(np.fmax.reduce(reach))])
    step = 1 / subject.tracks.timeline.rate
    if not time[0] - step <= at <= time[-1] + step:
        raise KinesicError(f"--at must lie in the gesture, from {time[0]:.2f} to {time[-1]:.2f} s")
    return int(rows[np.abs(time - at).argmin()])


def _picture(subject: Subject, row: int, frame: str) -> tuple[np.ndarray | None, list[Strokes]]:
    """The frame as RGB, and the skeletons to draw on it or in its place."""
    tracks, index = subject.tracks, int(subject.tracks.row_frame[row])
    if frame == NONE:
        return None, strokes_of(tracks, row, tracks.metadata.size)
    span = span_within(tracks, tracks.time[index], tracks.time[index] + 1e-4)
    with open_recording(tracks, subject.recording) as recording:
        hider = Hider(recording, [tracks], widened(span, tracks)) if frame == HIDDEN else None
        time, image, _ = next(frames_beside(recording, tracks, span))
        rgb = image.rgb()
    outlines = hider.hide(Canvas(rgb), time) if hider else []
    covered = covered_strokes(tracks, index, outlines, image.size)
    return rgb, [strokes for strokes in covered if not is_outline(strokes.channel)]


def _window(xy: np.ndarray, scale: float, size: Size | None) -> list[int]:
    """Left, top, right and bottom around these points, with room for the head and the fingers."""
    low, high = np.nanmin(xy, axis=0), np.nanmax(xy, axis=0)
    margin = 0.55 * scale if scale > 0 else 0.25 * max((high - low).max(), 40)
    low = low - (0, margin / 3)
    sides = high - low + 2 * margin
    sides = np.array([max(sides[0], sides[1] / _TALLEST), max(sides[1], sides[0] * _FLATTEST)])
    corner = (low + high - sides) / 2
    if size:
        sides = np.minimum(sides, size)
        corner = corner.clip(0, size - sides)
    return np.concatenate([corner, corner + sides]).round().astype(int).tolist()


def _draw_skeletons(axes: Axes, skeletons: list[Strokes], is_alone: bool) -> None:
    side_colours = {LEFT: SIDE_COLOURS["left"], RIGHT: SIDE_COLOURS["right"]}
    for strokes in skeletons:
        is_hand, is_face = bool(strokes.channel.anchor), is_outline(strokes.channel)
        colour = side_colours.get(strokes.colour, GREY)
        if not is_alone:
            colour = "white"
        elif not is_hand:
            colour = INK if is_face else "#B4B4B4"
        weight = 0.6 if is_face else 0.9 if is_hand else 2.0
        axes.add_collection(
            LineCollection(list(strokes.lines), colors=colour, linewidths=weight, capstyle="round")
        )
        x, y = strokes.small_dots.T
        axes.scatter(x, y, s=(1.8 * weight) ** 2, color=colour, linewidths=0)


def _draw_paths(axes: Axes, paths: dict[str, np.ndarray], width_pixels: int) -> list[Line2D]:
    free, handles = dict(SIDE_COLOURS), []
    for count, (name, xy) in enumerate(paths.items()):
        colour = free.pop(name.partition("_")[0], _OTHER_COLOURS[count % len(_OTHER_COLOURS)])
        marker = _MARKERS[count % len(_MARKERS)] if len(xy) <= _MOST_FRAMES_MARKED else ""
        axes.plot(*xy.T, color=colour, linewidth=1.1, path_effects=_HALO, zorder=3)
        handles += axes.plot(
            *xy.T, color=colour, linewidth=1.1, marker=marker, markersize=2.2, markeredgewidth=0,
            label=words_of(name), gid=name, zorder=4,
        )  # fmt: skip
        seen = np.flatnonzero(np.isfinite(xy[:, 0]))
        axes.plot(
            *xy[seen[:1]].T, "o", color=colour, markerfacecolor="white", markersize=5, zorder=6
        )
        _draw_arrows(axes, xy, colour, _ARROW_SPACING * width_pixels)
    ring = Line2D(
        [], [], linestyle="", marker="o", color=INK, markerfacecolor="white", markersize=5
    )
    ring.set_label("Start")
    return [*handles, ring]


def _draw_arrows(axes: Axes, xy: np.ndarray, colour: str, spacing: float) -> None:
    travelled = np.nancumsum(np.hypot(*np.diff(xy, axis=0).T))
    if not len(travelled) or travelled[-1] < spacing / 4:
        return
    count = int(np.clip(travelled[-1] / spacing, 1, 12))
    for step in np.searchsorted(travelled, (np.arange(count) + 0.5) * travelled[-1] / count):
        way = xy[step + 1] - xy[step]
        style = {"arrowstyle": "-|>", "facecolor": colour, "edgecolor": "white", "linewidth": 0.5}
        style |= {"mutation_scale": 13, "shrinkA": 0, "shrinkB": 0}
        tail = xy[step + 1] - way / np.hypot(*way) * spacing / 30
        axes.annotate("", tuple(xy[step + 1]), tuple(tail), arrowprops=style, zorder=5)


def _draw_scale(axes: Axes, shoulder_share: float) -> None:
    """`shoulder_share` is a shoulder width over the picture's width."""
    in_corner: dict[str, Any] = {"transform": axes.transAxes, "zorder": 7}
    ends, ground = (0.025, 0.025 + shoulder_share / 2), {"color": "white", "pad": 1}
    (bar,) = axes.plot(ends, (0.02, 0.02), color=INK, linewidth=1.4, gid="scale", **in_corner)
    bar.set(solid_capstyle="butt", path_effects=_HALO)
    axes.text(0.025, 0.045, "0.5 shoulder widths", size=SMALL_POINTS, bbox=ground, **in_corner)
