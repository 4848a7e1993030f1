"""A measure by condition: every value as a point, over its median and quartiles."""

import os
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from kinesic.analysis.gestures import GESTURES
from kinesic.core.errors import KinesicError, naming_keywords
from kinesic.io.pictures import natural_key
from kinesic.plots.figure import (
    GREY,
    INK,
    LETTER_MM,
    PALE,
    SIDE_COLOURS,
    Width,
    journal_style,
    millimetres_of,
    new_figure,
)
from kinesic.plots.names import listed, plain, shortened, unit_of, with_unit, words_of
from kinesic.plots.rows import Rows

_MOST_CONDITIONS = 40
_MOST_VECTOR_POINTS = 5000
_LEAST_FOR_A_BOX = 5
_MARGIN_MM = 16
_NARROWEST_LABEL_LETTERS = 8
_HEAD_TIERS = {"nods", "shakes", "tilts"}


@naming_keywords()
@journal_style()
def measure(
    table: str | os.PathLike[str] | Mapping[str, Any],
    measure: str,
    *,
    by: str,
    per: str | None = None,
    where: Mapping[str, Any] | None = None,
    order: Sequence[str] = (),
    axis_label: str | None = None,
    width: Width = "single",
    title: str | None = None,
) -> Figure:
    """Draw a measure by condition, as points over a box of their median and quartiles.

    Args:
        table: A CSV file, such as the events of `kinesic measure`, or a DataFrame.
        measure: The column of numbers. Empty cells are left out.
        by: The column of conditions.
        per: A column such as "participant". Each point is then one's mean in a condition, and a
            line joins their points.
        where: By column, the value that rows must have. Of several tiers, the default is
            `{"tier": "gestures"}`.
        order: The conditions to show, in their order. By default all, sorted.
        axis_label: For the measure's axis, in place of its name and unit.
        width: "single" for 85 mm, "double" for 175 mm, or millimetres.
        title: Text above the figure.

    Returns:
        The figure, for `save`.

    Raises:
        KinesicError: If a column is missing, or no row is left.

    Example:
        >>> figure = plots.measure("events.csv", "size", by="condition", per="participant")
    """
    width_mm, where = millimetres_of(width), dict(where or {})
    rows = Rows(table, [measure, by, *where])
    measure, by = rows.column(measure), rows.column(by)
    values = rows.numbers(measure)
    chosen = _chosen(rows, np.isfinite(values), where, by)
    if not chosen.any():
        raise KinesicError(f"no row that is chosen has a number for {measure}")
    conditions = _conditions(rows.texts(by)[chosen], listed(order), by)
    owners = rows.texts(rows.column(per))[chosen] if per else None
    groups = [_Group.of(name, own, values[chosen], owners) for name, own in conditions.items()]

    letters = int((width_mm - _MARGIN_MM) / len(groups) / LETTER_MM)
    longest_word = max(len(word) for group in groups for word in group.name.split())
    is_upright = letters >= max(_NARROWEST_LABEL_LETTERS, longest_word)
    height_mm = min(0.75 * width_mm, 80) if is_upright else 16 + 7.5 * len(groups)
    figure = new_figure(width_mm, height_mm, title)
    axes = figure.subplots()
    _draw_groups(axes, groups, is_upright)
    across, along = (axes.xaxis, axes.yaxis) if is_upright else (axes.yaxis, axes.xaxis)
    across.set_ticks(range(len(groups)), [g.label(letters if is_upright else None) for g in groups])
    across.set_tick_params(length=0)
    across.set_label_text(plain(words_of(by)))
    tiers = set(rows.texts("tier")[chosen]) if "tier" in rows.names else set()
    along.set_label_text(plain(axis_label) if axis_label else _label(measure, per, tiers))
    return figure


def _chosen(rows: Rows, chosen: np.ndarray, where: dict[str, Any], by: str) -> np.ndarray:
    for name, value in where.items():
        chosen = chosen & rows.having(rows.column(name), str(value))
    if "tier" not in rows.names or by == "tier":
        return chosen
    # A gesture and the movements within it would count twice, and a nod is in other units.
    if len(tiers := sorted(set(rows.texts("tier")[chosen]))) > 1:
        if GESTURES not in tiers:
            raise KinesicError(f"the rows are of the tiers {', '.join(tiers)}: choose with --where")
        return chosen & rows.having("tier", GESTURES)
    return chosen


def _conditions(cells: np.ndarray, order: Sequence[str], by: str) -> dict[str, np.ndarray]:
    """A flag for each row, by the first spelling of each condition."""
    keys = np.array([cell.casefold() for cell in cells])
    spellings: dict[str, str] = {}
    for key, cell in zip(keys.tolist(), cells, strict=True):
        spellings.setdefault(key, cell)
    shown = [str(name).strip().casefold() for name in order] or sorted(spellings, key=natural_key)
    if absent := [key for key in shown if key not in spellings]:
        known = ", ".join(list(spellings.values())[:_MOST_CONDITIONS])
        raise KinesicError(f"no row has the {by} {absent[0]!r}: there are {known}")
    if len(shown) > _MOST_CONDITIONS:
        raise KinesicError(
            f"{by} has {len(shown):,} values, and a figure holds {_MOST_CONDITIONS}: pass --order"
        )
    return {spellings[key]: keys == key for key in shown}


@dataclass(frozen=True)
class _Group:
    name: str
    values: np.ndarray
    owners: np.ndarray | None

    @classmethod
    def of(
        cls, name: str, rows: np.ndarray, values: np.ndarray, owners: np.ndarray | None
    ) -> "_Group":
        name = plain(name) or "(empty)"
        if owners is None:
            return cls(name, values[rows], None)
        names, index = np.unique([own.casefold() for own in owners[rows]], return_inverse=True)
        return cls(name, np.bincount(index, values[rows]) / np.bincount(index), names)

    def label(self, letters: int | None) -> str:
        name, count = shortened(self.name), f"n = {len(self.values):,}"
        return (
            f"{textwrap.fill(name, letters)}\n{count}"
            if letters
            else f"{shortened(name, 24)}\n{count}"
        )


def _draw_groups(axes: Axes, groups: list[_Group], is_upright: bool) -> None:
    def placed(across: Any, along: Any) -> tuple[Any, Any]:
        return (across, along) if is_upright else (along, across)

    rng, count = np.random.default_rng(0), sum(len(group.values) for group in groups)
    everybody = sorted({owner for g in groups if g.owners is not None for owner in g.owners})
    offsets = np.linspace(-0.14, 0.14, len(everybody) + 2)[1:-1]
    means = np.full((len(groups), len(everybody)), np.nan)
    for place, group in enumerate(groups):
        low, median, high = np.percentile(group.values, (25, 50, 75))
        sides = place + np.array([-0.28, 0.28])
        if len(group.values) >= _LEAST_FOR_A_BOX:
            corners = placed(np.repeat(sides, 2), (low, high, high, low))
            axes.fill(*corners, facecolor=PALE, edgecolor=GREY, linewidth=0.6, gid="quartiles")
        axes.plot(
            *placed(sides, (median, median)), color=INK, linewidth=1.4, zorder=4, gid="median"
        )
        jitter = rng.uniform(-0.18, 0.18, len(group.values))
        if group.owners is not None:
            index = np.searchsorted(everybody, group.owners)
            means[place, index], jitter = group.values, offsets[index]
        axes.scatter(
            *placed(place + jitter, group.values),
            s=float(np.clip(1500 / count, 2, 11)),
            color=SIDE_COLOURS["right"],
            alpha=float(np.clip(300 / count, 0.2, 0.8)),
            linewidths=0,
            zorder=3,
            clip_on=False,
            rasterized=count > _MOST_VECTOR_POINTS,
        )
    if everybody:
        places = np.arange(len(groups))[:, None] + offsets
        axes.plot(*placed(places, means), color=GREY, linewidth=0.5, alpha=0.7, zorder=2)
    set_across, set_along = placed(axes.set_xlim, axes.set_ylim)
    set_across(*(-0.55, len(groups) - 0.45)[:: 1 if is_upright else -1])
    if min(group.values.min() for group in groups) >= 0:
        set_along(0, 1.06 * max(group.values.max() for group in groups) or 1)


def _label(measure: str, per: str | None, tiers: set[str]) -> str:
    # A head's speed is in degrees or in shoulder widths, and the table does not say which.
    is_of_head = measure in ("peak_speed", "path_length") and tiers & _HEAD_TIERS
    words = words_of(measure) + (f", mean of each {per}" if per else "")
    return with_unit(plain(words), "" if is_of_head else unit_of(measure), "\n" if per else " ")
