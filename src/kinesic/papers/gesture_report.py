"""The gesture paper's Table 1 and Figures 6 and 7, from our results."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from kinesic.evaluate.plots import new_figure, style
from kinesic.papers.study import Results, shown

if TYPE_CHECKING:
    from matplotlib.figure import Figure

KINDS = {"Head": [0], "Wrists": [5, 6], "Elbows": [3, 4], "Shoulders": [1, 2]}
WITHIN = 6
_PLOTTED = ("mean", "fine-tuned", "scratch", "combination", "multi-frame-foreground", "shipped")
_TIMED = ("cnn-m", "scratch", "multi-frame", "combination", "ten-crop", "foreground", "shipped")


def accuracy(errors: np.ndarray, within: float = WITHIN) -> float:
    errors = errors[~np.isnan(errors)]
    return 100 * float(np.mean(errors <= within)) if len(errors) else np.nan


def table(results: Results) -> list[list[str]]:
    lines = [["Within 6 pixels, % (the paper's)", *KINDS, "Average", "Mean error", "Validation"]]
    for row, result in results:
        errors = result["errors"]
        ours = [accuracy(errors[:, joints]) for joints in KINDS.values()]
        # The paper's average is over the four kinds of joint.
        pairs = zip([*ours, sum(ours) / len(ours)], row.paper or [np.nan] * 5, strict=True)
        cells = [shown(own) + (f" ({paper})" if paper >= 0 else "") for own, paper in pairs]
        error = np.ma.masked_invalid(errors).mean()
        lines.append([row.title, *cells, shown(float(error)), shown(float(result["validation"]))])
    return lines


def figures(results: Results) -> Iterator[tuple[str, "Figure"]]:
    figure, distances = new_figure(12, 3.9), np.linspace(0, 20, 81)
    plotted = [(row, result) for row, result in results if row.name in _PLOTTED] or results
    for axes, (kind, joints) in zip(figure.subplots(1, 4), KINDS.items(), strict=True):
        for row, result in plotted:
            errors = result["errors"][:, joints]
            axes.plot(distances, [accuracy(errors, d) for d in distances], label=row.title)
        axes.set(xlim=(0, 20), ylim=(0, 100.5), title=kind)
        style(axes, "Distance from the label, pixels", "Within that distance, %" * (kind == "Head"))
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    yield "Accuracy for each kind of joint, as in Figure 6.", figure

    timed = [(row, result) for row, result in results if row.name in _TIMED] or results
    figure, done = new_figure(12, 1.3 + 0.32 * len(timed)), np.zeros(len(timed))
    axes = figure.subplots()
    for part, label in (("network", "Crop and network"), ("finder", "Finder"), ("masks", "Masks")):
        own = [1000 * float(result[part]) for _, result in timed]
        axes.barh([row.title for row, _ in timed], own, left=done, label=label)
        done += own
    axes.invert_yaxis()
    axes.legend(frameon=False)
    style(axes, "Milliseconds a frame, on one core", "")
    caption = (
        "Time, as in Figure 7. On a GPU the paper takes 10 ms a frame, 10 more for the face, and "
        "about 200 with foreground masks. On four cores it takes about ten times as long."
    )
    yield caption, figure
