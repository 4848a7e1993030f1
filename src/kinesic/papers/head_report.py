"""The head paper's histograms, curves and confusion matrices, from our results."""

from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure
from scipy.cluster.vq import vq

from kinesic.core.rotation import angle_between, from_angle_rows
from kinesic.evaluate.head_score import mean_of
from kinesic.evaluate.plots import new_figure, style
from kinesic.papers.study import Result, Results, format_number

PARTS = {"train": "Training", "test": "Test", "real": "Real"}
_THRESHOLDS_MM = np.arange(0, 301, 4)
_PLOTTED = ("mean", "alexnet", "last-layer", "fine-tuned", "sandwiches-2", "forest", "shipped")


def distances(result: Result, part: str) -> np.ndarray:
    """Position errors (frames,) in mm: NaN for a missed head, and none if `part` was not run."""
    true, found = (result.get(f"{part}_{name}", np.zeros((0, 3))) for name in ("true", "found"))
    return np.linalg.norm(true[:, :3] - found[:, :3], axis=1)


def _degrees(result: Result, part: str) -> float:
    if (found := result.get(f"{part}_found")) is None or found.shape[1] == 3:
        return np.nan
    rotations = (from_angle_rows(poses[:, 3:]) for poses in (found, result[f"{part}_true"]))
    return mean_of(angle_between(*rotations))


def confusion(result: Result, part: str) -> np.ndarray:
    """Counts of frames (bins, bins), by true bin and then predicted bin."""
    counts, bins = np.zeros((len(result["bins"]),) * 2), result["bins"]
    true, found = (vq(result[f"{part}_{name}"][:, :3], bins)[0] for name in ("true", "found"))
    np.add.at(counts, (true, found), 1)
    return counts


def _parts(results: Results) -> list[str]:
    return [part for part in PARTS if any(f"{part}_true" in result for _, result in results)]


def table(results: Results) -> list[list[str]]:
    """Mean errors on each part of the data, beside the report's findings."""
    parts = _parts(results)
    tests = [part for part in parts if part != "train"]
    header = [f"{PARTS[part]}, mm" for part in parts] + [f"{PARTS[t]}, degrees" for t in tests]
    lines = [["Mean error", *header, "Also", "The report"]]
    for row, result in results:
        cells = [format_number(mean_of(distances(result, part))) for part in parts]
        cells += [format_number(_degrees(result, part)) for part in tests]
        missed = [np.isnan(distances(result, part)).sum() for part in tests]
        note = f"missed {' / '.join(map(str, missed))}" if any(missed) else ""
        if len(result["bins"]):
            counts = (confusion(result, part) for part in parts)
            note = "right bin " + " / ".join(f"{c.trace() / c.sum():.0%}" for c in counts)
        lines.append([row.title, *cells, note, row.remark])
    return lines


def figures(results: Results) -> Iterator[tuple[str, Figure]]:
    """The report's figures, each after its caption."""
    parts, figure = _parts(results), new_figure(12, 4.2)
    plotted = [(row, result) for row, result in results if row.name in _PLOTTED] or results
    for axes, part in zip(figure.subplots(1, len(parts), squeeze=False)[0], parts, strict=True):
        for index, (row, result) in enumerate(plotted):
            if len(errors := distances(result, part)):
                shares = [100 * np.mean(errors <= limit) for limit in _THRESHOLDS_MM]
                axes.plot(_THRESHOLDS_MM, shares, f"C{index}", label=row.title)
        axes.set(xlim=(0, _THRESHOLDS_MM[-1]), ylim=(0, 100.5), title=PARTS[part])
        style(axes, "Threshold, mm", "Heads within it, %")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    yield "Accuracy against threshold, as in Figures 5 and 6.", figure
    if regressors := [(row, result) for row, result in results if not len(result["bins"])]:
        yield "The errors' lengths, as in Figures 7 to 16, 19 and 20.", _histograms(regressors)
    if classifiers := [(row, result) for row, result in results if len(result["bins"])]:
        yield "Confusion matrices, as in Figures 17 and 18.", _confusions(classifiers)


def _histograms(results: Results) -> Figure:
    lines = -(-len(results) // 4)
    figure = new_figure(12, 0.4 + 1.7 * lines)
    for index, (row, result) in enumerate(results):
        axes = figure.add_subplot(lines, 4, index + 1, xlim=(0, _THRESHOLDS_MM[-1]))
        for colour, (part, label) in enumerate(PARTS.items()):
            if len(errors := distances(result, part)):
                counts, _ = np.histogram(errors.clip(0, _THRESHOLDS_MM[-1]), _THRESHOLDS_MM)
                shares = 100 * counts / len(errors)
                axes.stairs(shares, _THRESHOLDS_MM, color=f"C{colour}", label=label)
        axes.set_title(row.name, fontsize=10)
        at_bottom, at_left = index >= len(results) - 4, index % 4 == 0
        style(axes, "Error, mm" if at_bottom else "", "Frames, %" if at_left else "")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


def _confusions(results: Results) -> Figure:
    figure = new_figure(3 * len(results), 5.8)
    columns = figure.subplots(2, len(results), squeeze=False).T
    for column, (row, result) in zip(columns, results, strict=True):
        for axes, part in zip(column, ("train", "test"), strict=True):
            axes.imshow(confusion(result, part), cmap="Blues", vmin=0)
            axes.set(title=f"{row.name}: {PARTS[part].lower()}", xlabel="Answer", ylabel="True bin")
            axes.locator_params(integer=True)
    return figure
