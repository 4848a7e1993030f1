"""The table of measures that has a row for each event."""

from collections.abc import Iterator, Sequence
from operator import attrgetter

import numpy as np

from kinesic.analysis.events import Event
from kinesic.analysis.gestures import leading_hands
from kinesic.analysis.hands import HAND_TIERS, SIDES
from kinesic.analysis.handshape import direction_names
from kinesic.analysis.loudness import Loudness
from kinesic.analysis.measures import Analysis
from kinesic.analysis.spans import Spans
from kinesic.analysis.wrist_measures import extent_measures, form_measures, speed_measures
from kinesic.io.table import Column

_HEAD_TIERS, _UNMEASURED_TIERS = ("nods", "shakes", "tilts"), ("rest", "doubtful")
_FIRST_MEASURES = ("peak_speed", "size", "path_length", "sub_movements", "symmetry", "zone")
"""These follow the times, where the first release had them."""
_BATCH_FRAMES = 65_536
UNITS = {
    **dict.fromkeys(("start", "end", "duration", "peak_time", "hold_time", "loudness_lag"), "s"),
    **dict.fromkeys(("size", "path_length", "height", "distance"), "shoulder widths"),
    **dict.fromkeys(("flexion", "spread"), "degrees"),
    "peak_speed": "shoulder widths/s",
    "thumb_index_gap": "palm lengths",
    **dict.fromkeys(("head_peak_speed", "head_path_length", "mouth_spread"), ""),
}
"""By the longest ending of a column's name that is listed. A head's depend on the tracks."""


def event_columns(events: Sequence[Event]) -> list[Column]:
    def column(name: str, kind: type, decimals: int = 0) -> Column:
        return Column(name, np.fromiter(map(attrgetter(name), events), kind, len(events)), decimals)

    texts = [column(name, object) for name in ("tier", "label")]
    numbers = [
        column(name, float, 3) for name in ("start", "end", "duration", "confidence", "peak_time")
    ]
    return [column("person", int), *texts, *numbers, column("hand", object)]


def event_blocks(
    analysis: Analysis,
    events: Sequence[Event],
    loudness: Loudness | None = None,
    are_own: bool = False,
) -> Iterator[list[Column]]:
    """Yield the table's columns over some of a person's events after another.

    An event has the measures that suit its tier, unless they `are_own`: the user's.
    """
    starts, ends = (np.fromiter(map(attrgetter(name), events), float) for name in ("start", "end"))
    spans = analysis.motion.spans_of(starts, ends)
    for batch in spans.batches(_BATCH_FRAMES):
        columns = event_columns(events[batch])
        fields = {column.name: column.values for column in columns}
        measures = _measures(analysis, spans[batch], fields, are_own)
        first = [measures.pop(name) for name in _FIRST_MEASURES]
        after_times = 1 + [column.name for column in columns].index("duration")
        columns[after_times:after_times] = first
        columns += measures.values()
        if loudness:
            columns.append(Column("loudness_lag", loudness.lag_from(fields["peak_time"]), 3))
        yield columns


def _measures(
    analysis: Analysis, spans: Spans, fields: dict[str, np.ndarray], are_own: bool
) -> dict[str, Column]:
    motion, nothing = analysis.motion, np.full(len(spans), np.nan)
    tiers = np.full(len(spans), "", object) if are_own else fields["tier"]
    spans = _only(spans, ~np.isin(tiers, _UNMEASURED_TIERS))
    values = dict.fromkeys(_FIRST_MEASURES, nothing) | {"zone": np.full(len(spans), "", object)}
    head = speed_measures(motion, spans, analysis.speeds["head"].values)
    is_of_head = np.isin(tiers, _HEAD_TIERS) | (are_own and not analysis.hands)
    sides = np.full(len(spans), "", object)
    if analysis.hands:
        of_hands = _only(spans, (fields["hand"] != "") | are_own)
        sides = np.where(
            of_hands.lengths > 0, leading_hands(of_hands, analysis.hands, fields["hand"]), ""
        )
        is_hold = np.isin(tiers, list(HAND_TIERS)) & (fields["label"] == "hold")
        values |= {"measured_hand": sides} | _of_wrists(analysis, of_hands, sides, is_hold)
        values |= {f"head_{name}": measure for name, measure in head.items()}
    values |= {name: np.where(is_of_head, head[name], values[name]) for name in head}
    columns = {
        name: Column(name, measure, 0 if name == "sub_movements" else 3)
        for name, measure in values.items()
    }
    return columns | {column.name: column for column in _of_parts(analysis, spans, sides)}


def _only(spans: Spans, is_kept: np.ndarray) -> Spans:
    """With the others emptied."""
    return Spans(spans.starts, np.where(is_kept, spans.stops, spans.starts))


def _of_wrists(
    analysis: Analysis, spans: Spans, sides: np.ndarray, is_hold: np.ndarray
) -> dict[str, np.ndarray]:
    least_speed, by_side = analysis.thresholds.movements.least_speed, []
    each: dict[str, np.ndarray] = {}
    for hand, other in zip(analysis.hands, analysis.hands[::-1], strict=True):
        extent = extent_measures(hand, spans)
        led = _only(spans, sides == hand.side)
        by_side.append(extent | form_measures(hand, other, led, is_hold, least_speed))
        each |= {f"{hand.side}_{name}": measure for name, measure in extent.items()}
    left, right = by_side
    return {name: _of_side(sides, left[name], right[name]) for name in left} | each


def _of_side(sides: np.ndarray, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    neither = "" if left.dtype == object else np.nan
    return np.where(sides == "", neither, np.where(sides == SIDES[0], left, right))


def _of_parts(analysis: Analysis, spans: Spans, sides: np.ndarray) -> list[Column]:
    """The mean of each curve, or the least of a distance. Those of the measured hand go first."""
    columns: dict[str, Column] = {}
    for curve in analysis.part_columns:
        if curve.name.endswith("_direction"):
            axes = [columns[f"{curve.name.removesuffix('direction')}{axis}"] for axis in "xyz"]
            values = direction_names(np.column_stack([axis.values for axis in axes]))
        else:
            values = (spans.min if curve.name.endswith("_distance") else spans.mean)(curve.values)
        columns[curve.name] = Column(curve.name, values, curve.decimals)
    measured = []
    for name, left in columns.items():
        if (bare := name.removeprefix("left_")) != name and (right := columns.get(f"right_{bare}")):
            measured.append(Column(bare, _of_side(sides, left.values, right.values), left.decimals))
    return [*measured, *columns.values()]
