"""Plots of accuracy."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from kinesic.core.errors import KinesicError, needs_extra
from kinesic.core.hand import BASE, KNUCKLES, TIPS
from kinesic.core.skeleton import WRISTS
from kinesic.evaluate.body_score import BodyScore
from kinesic.evaluate.confidence import Reliability
from kinesic.evaluate.hand_score import HandScore
from kinesic.io.atomic import check_output

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

DEFAULT_PLOT_STEM = "accuracy"
_SUFFIXES = (".png", ".svg", ".pdf")


def check_plot(path: Path, overwrite: bool, data: Path) -> None:
    if path.suffix.lower() not in _SUFFIXES:
        raise KinesicError(f"cannot write {path}: its name must end in {', '.join(_SUFFIXES)}")
    with needs_extra("eval"):
        import matplotlib  # noqa: F401
    folder = data if data.is_dir() else data.parent
    in_set = path.resolve().is_relative_to(folder.resolve()) and path.stem != DEFAULT_PLOT_STEM
    check_output(path, overwrite, [path] if in_set else [])


def new_figure(width: float, height: float) -> "Figure":
    from matplotlib.figure import Figure

    return Figure(figsize=(width, height), dpi=130, layout="constrained")


def style(axes: "Axes", x_label: str, y_label: str) -> None:
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.set_axisbelow(True)


def body_plot(score: BodyScore) -> "Figure":
    words = _Words("Joints", "wrists", "shoulder widths")
    return _accuracy_plot(score.accuracy, score.kinds(), score.reliability(WRISTS), words)


def hand_plot(score: HandScore) -> "Figure":
    kinds = {"base": [BASE], "knuckles": KNUCKLES, "tips": TIPS}
    words = _Words("Points", "points", "hand sizes")
    return _accuracy_plot(score.accuracy, kinds, score.reliability(), words)


class _Words(NamedTuple):
    points: str
    judged: str
    """The points whose confidence is shown."""
    unit: str


def _accuracy_plot(
    accuracy: Callable[..., float],
    kinds: Mapping[str, list[int]],
    judged: Reliability,
    words: _Words,
) -> "Figure":
    figure = new_figure(10.4 if judged.is_measurable else 6.4, 4.2)
    if judged.is_measurable:
        axes, beside = figure.subplots(1, 2, width_ratios=(3, 2))
        beside.plot([0, 1], [0, 1], color="grey", linewidth=1, linestyle="--")
        beside.plot(*judged.bins(), "o-", clip_on=False)
        beside.set(xlim=(0, 1), ylim=(0, 1))
        confidence = f"Confidence of {words.judged}, in ten equal groups"
        style(beside, confidence, f"Share within 0.2 {words.unit}")
    else:
        axes = figure.subplots()
    distances = np.linspace(0, 0.4, 81)
    for name, points in kinds.items():
        axes.plot(distances, [accuracy(d, points) for d in distances], label=name)
    axes.plot(distances, [accuracy(d) for d in distances], "k", linewidth=2.2, label="all")
    axes.set(xlim=(0, 0.4), ylim=(0, 100.5))
    style(
        axes, f"Distance from the label, in {words.unit}", f"{words.points} within that distance, %"
    )
    axes.legend(loc="lower right", frameon=False)
    return figure
