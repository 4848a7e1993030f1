"""The head paper's histograms, curves and confusion matrices, from our results."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
from scipy.cluster.vq import vq

from kinesic.core.rotation import angle_between, from_angle_rows
from kinesic.evaluate.head_score import mean_of
from kinesic.evaluate.plots import new_figure, style
from kinesic.papers.study import Result, Results, shown

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PARTS = {"train": "Training", "test": "Test", "real": "Real"}
_LIMITS = np.arange(0, 301, 4)
_PLOTTED = ("mean", "alexnet", "last-layer", "fine-tuned", "sandwiches-2", "forest", "shipped")


def distances(result: Result, part: str) -> np.ndarray:
    """NaN where the head was missed. Empty if the row was not run on this part."""
    true, found = (result.get(f"{part}_{name}", np.zeros((0, 3))) for name in ("true", "found"))
    return np.linalg.norm(true[:, :3] - found[:, :3], axis=1)


def _degrees(result: Result, part: str) -> float:
    if (found := result.get(f"{part}_found")) is None or found.shape[1] == 3:
        return np.nan
    turns = (from_angle_rows(poses[:, 3:]) for poses in (found, result[f"{part}_true"]))
    return mean_of(angle_between(*turns))


def confusion(result: Result, part: str) -> np.ndarray:
    """Frames, by their true bin and the one that was answered."""
    counts, bins = np.zeros((len(result["bins"]),) * 2), result["bins"]
    true, found = (vq(result[f"{part}_{name}"][:, :3], bins)[0] for name in ("true", "found"))
    np.add.at(counts, (true, found), 1)
    return counts


def _parts(results: Results) -> list[str]:
    return [part for part in PARTS if any(f"{part}_true" in result for _, result in results)]


def table(results: Results) -> list[list[str]]:
    parts = _parts(results)
    tests = [part for part in parts if part != "train"]
    header = [f"{PARTS[part]}, mm" for part in parts] + [f"{PARTS[t]}, degrees" for t in tests]
    lines = [["Mean error", *header, "Also", "The report"]]
    for row, result in results:
        cells = [shown(mean_of(distances(result, part))) for part in parts]
        cells += [shown(_degrees(result, part)) for part in tests]
        missed = [np.isnan(distances(result, part)).sum() for part in tests]
        also = f"missed {' / '.join(map(str, missed))}" if any(missed) else ""
        if len(result["bins"]):
            counts = (confusion(result, part) for part in parts)
            also = "right bin " + " / ".join(f"{c.trace() / c.sum():.0%}" for c in counts)
        lines.append([row.title, *cells, also, row.remark])
    return lines


def figures(results: Results) -> Iterator[tuple[str, "Figure"]]:
    parts, figure = _parts(results), new_figure(12, 4.2)
    plotted = [(row, result) for row, result in results if row.name in _PLOTTED] or results
    for axes, part in zip(figure.subplots(1, len(parts), squeeze=False)[0], parts, strict=True):
        for at, (row, result) in enumerate(plotted):
            if len(errors := distances(result, part)):
                shares = [100 * np.mean(errors <= limit) for limit in _LIMITS]
                axes.plot(_LIMITS, shares, f"C{at}", label=row.title)
        axes.set(xlim=(0, _LIMITS[-1]), ylim=(0, 100.5), title=PARTS[part])
        style(axes, "Threshold, mm", "Heads within it, %")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    yield "Accuracy against threshold, as in Figures 5 and 6.", figure
    if regressors := [(row, result) for row, result in results if not len(result["bins"])]:
        yield "The errors' lengths, as in Figures 7 to 16, 19 and 20.", _histograms(regressors)
    if classifiers := [(row, result) for row, result in results if len(result["bins"])]:
        yield "Confusion matrices, as in Figures 17 and 18.", _confusions(classifiers)


def _histograms(results: Results) -> "Figure":
    lines = -(-len(results) // 4)
    figure = new_figure(12, 0.4 + 1.7 * lines)
    for at, (row, result) in enumerate(results):
        axes = figure.add_subplot(lines, 4, at + 1, xlim=(0, _LIMITS[-1]))
        for colour, (part, label) in enumerate(PARTS.items()):
            if len(errors := distances(result, part)):
                shares = 100 * np.histogram(errors.clip(0, _LIMITS[-1]), _LIMITS)[0] / len(errors)
                axes.stairs(shares, _LIMITS, color=f"C{colour}", label=label)
        axes.set_title(row.name, fontsize=10)
        style(axes, "Error, mm" * (at >= len(results) - 4), "Frames, %" * (at % 4 == 0))
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


def _confusions(results: Results) -> "Figure":
    figure = new_figure(3 * len(results), 5.8)
    columns = figure.subplots(2, len(results), squeeze=False).T
    for column, (row, result) in zip(columns, results, strict=True):
        for axes, part in zip(column, ("train", "test"), strict=True):
            axes.imshow(confusion(result, part), cmap="Blues", vmin=0)
            axes.set(title=f"{row.name}: {PARTS[part].lower()}", xlabel="Answer", ylabel="True bin")
            axes.locator_params(integer=True)
    return figure
