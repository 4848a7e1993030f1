"""The gesture paper's Table 1 and Figures 6 and 7, from our results."""

from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure

from kinesic.evaluate.plots import new_figure, style
from kinesic.papers.study import Results, format_number

KINDS = {"Head": [0], "Wrists": [5, 6], "Elbows": [3, 4], "Shoulders": [1, 2]}
"""Columns of a result's errors, which are in the order of `SEVEN`."""
WITHIN_PIXELS = 6
_PLOTTED = ("mean", "fine-tuned", "scratch", "combination", "multi-frame-foreground", "shipped")
_TIMED = ("cnn-m", "scratch", "multi-frame", "combination", "ten-crop", "foreground", "shipped")


def accuracy(errors: np.ndarray, within: float = WITHIN_PIXELS) -> float:
    """The percentage of labelled joints whose error is at most `within` pixels."""
    errors = errors[~np.isnan(errors)]
    return 100 * float(np.mean(errors <= within)) if len(errors) else np.nan


def _accuracies(errors: np.ndarray) -> dict[str, float]:
    """By kind of joint. As in the paper, the average is over the four kinds."""
    by_kind = {kind.lower(): accuracy(errors[:, joints]) for kind, joints in KINDS.items()}
    return by_kind | {"average": sum(by_kind.values()) / len(by_kind)}


def table(results: Results) -> list[list[str]]:
    """Table 1 of the paper, with its own figures in brackets."""
    columns = [*KINDS, "Average", "Validation average", "Mean error, pixels"]
    lines = [[f"Within {WITHIN_PIXELS} pixels, % (the paper's)", *columns]]
    for row, result in results:
        cells = [
            format_number(ours) + (f" ({row.paper[kind]})" if kind in row.paper else "")
            for kind, ours in _accuracies(result["errors"]).items()
        ]
        validation = _accuracies(result["validation_errors"])["average"]
        mean_error = float(np.ma.masked_invalid(result["errors"]).mean())
        lines.append([row.title, *cells, format_number(validation), format_number(mean_error)])
    return lines


def figures(results: Results) -> Iterator[tuple[str, Figure]]:
    """Figures 6 and 7 of the paper, each after its caption."""
    figure, distances = new_figure(12, 3.9), np.linspace(0, 20, 81)
    plotted = [(row, result) for row, result in results if row.name in _PLOTTED] or results
    for axes, (kind, joints) in zip(figure.subplots(1, 4), KINDS.items(), strict=True):
        for row, result in plotted:
            errors = result["errors"][:, joints]
            axes.plot(distances, [accuracy(errors, d) for d in distances], label=row.title)
        axes.set(xlim=(0, 20), ylim=(0, 100.5), title=kind)
        y_label = "Within that distance, %" if kind == "Head" else ""
        style(axes, "Distance from the label, pixels", y_label)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    yield "Accuracy for each kind of joint, as in Figure 6.", figure

    timed = [(row, result) for row, result in results if row.name in _TIMED] or results
    figure, elapsed = new_figure(12, 1.3 + 0.32 * len(timed)), np.zeros(len(timed))
    axes = figure.subplots()
    for part, label in (("network", "Crop and network"), ("finder", "Finder"), ("masks", "Masks")):
        milliseconds = [1000 * float(result[part]) for _, result in timed]
        axes.barh([row.title for row, _ in timed], milliseconds, left=elapsed, label=label)
        elapsed += milliseconds
    axes.invert_yaxis()
    axes.legend(frameon=False)
    style(axes, "Milliseconds a frame, on one core", "")
    caption = (
        "Time, as in Figure 7. On a GPU the paper takes 10 ms a frame, 10 more for the face, and "
        "about 200 with foreground masks. On four cores it takes about ten times as long."
    )
    yield caption, figure
